"""A run's `splits.csv`."""

from collections.abc import Collection, Iterable

from gaitav.errors import GaitavError
from gaitav.evaluation.splits import ROLES, Split
from gaitav.io.paths import AnyPath, as_path
from gaitav.io.tables import read_table, whole_number

__all__ = ["SPLIT_COLUMNS", "read_splits", "replayed_splits"]

SPLIT_COLUMNS = ("experiment", "split", "subject", "role")


def read_splits(path: AnyPath, subjects: Collection[str]) -> dict[int, Split]:
    """Each seed's split of `subjects`, also where a spreadsheet has dropped their ids' leading zeros."""
    by_digits: dict[str, list[str]] = {}
    for subject in subjects:
        by_digits.setdefault(subject.lstrip("0"), []).append(subject)
    splits: dict[int, Split] = {}
    for row in read_table(path, SPLIT_COLUMNS[1:]):
        seed, written, role = whole_number(row, "split"), row.cells["subject"], row.cells["role"].lower()
        matches = by_digits.get(written.lstrip("0"), [])
        if written not in matches and (len(matches) != 1 or not written):
            raise GaitavError(f"{row.place}: the data has no subject {written!r}")
        subject = written if written in matches else matches[0]
        if role not in ROLES:
            raise GaitavError(f"{row.place}: the role is {role!r}, not one of {', '.join(ROLES)}")
        if (earlier := splits.setdefault(seed, {}).setdefault(subject, role)) != role:
            raise GaitavError(f"{row.place}: subject {subject} is both {earlier} and {role} in split {seed}")
    if not splits:
        raise GaitavError(f"{path}: no rows under the header")
    return {seed: dict(sorted(splits[seed].items())) for seed in sorted(splits)}


def replayed_splits(
    path: AnyPath | str, subjects: Collection[str], seeds: Iterable[int] | None
) -> dict[int, Split]:
    """Those of the seeds, or by default all."""
    splits = read_splits(as_path(path), subjects)
    try:
        return splits if seeds is None else {seed: splits[seed] for seed in seeds}
    except KeyError as error:
        raise GaitavError(f"{path} has no split {error}, only {list(splits)}") from None
