"""A gait run's `splits.csv`."""

from collections.abc import Collection

from gaitav.errors import GaitavError
from gaitav.evaluation.splits import ROLES, Split
from gaitav.io.paths import AnyPath
from gaitav.io.tables import read_table, whole_number

__all__ = ["SPLIT_COLUMNS", "read_splits"]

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
