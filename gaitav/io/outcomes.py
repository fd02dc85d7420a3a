"""A finished run's predictions, for comparing."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from gaitav.errors import GaitavError
from gaitav.evaluation.predictions import Key, Predictions
from gaitav.io.paths import AnyPath, as_path
from gaitav.io.predictions import read_answers, rows_by_key, stored_predictions
from gaitav.io.runs import read_results
from gaitav.io.splits import SPLIT_COLUMNS
from gaitav.io.tables import read_table, whole_number
from gaitav.targets import AGE, AGE_GROUP, GENDER, Target

__all__ = ["StoredRun", "read_foreign", "read_run"]

_COLUMNS = ("split", "subject", "recording")


class StoredRun(NamedTuple):
    folder: AnyPath
    source: str
    # By experiment: (split, subject, role). Holding out validation subjects is part of a method, so they are "train".
    roles: Mapping[str, set[tuple[int, str, str]]]
    table: Mapping[Key, Predictions]
    method: str = ""


def read_run(folder: AnyPath | str) -> StoredRun:
    folder = as_path(folder)
    results, roles = read_results(folder), defaultdict(set)
    for row in read_table(folder / "splits.csv", SPLIT_COLUMNS):
        role = row.cells["role"].replace("validation", "train")
        roles[row.cells["experiment"]].add((whole_number(row, "split"), row.cells["subject"], role))
    rows = rows_by_key(read_table(folder / "predictions.csv", _COLUMNS))
    if (folder / "ages.csv").exists():
        rows["years",] = read_table(folder / "ages.csv", _COLUMNS)
    trained = Counter(name for name, each in roles.items() for *_, role in each if role == "train")
    table = {}
    for key, own in rows.items():
        name = key[0] if key[0] in results.get("experiments", {}) else key[0].rpartition(" (")[0] or key[0]
        tested = len({(row.cells["split"], row.cells["subject"]) for row in own})
        others = trained[name] or max(trained.values(), default=tested)
        table[key] = stored_predictions(own, _target(name, results.get("experiments", {})), tested / others)
    method = results.get("training", {}).get("model", "")
    return StoredRun(folder, results["data"]["source"], dict(roles), table, method)


def read_foreign(path: AnyPath | str, like: StoredRun) -> StoredRun:
    """Another tool's predictions on the splits of a run, which also gives the labels.

    It needs the columns `recording`, and `predicted` or `probability`. It needs `split`, `subject` and `experiment`
    only where the run has several for one recording.
    """
    path, table = as_path(path), {}
    by_key = rows_by_key(read_table(path, ["recording"], ["predicted", "probability"]))
    if () in by_key and len(like.table) > 1:
        raise GaitavError(
            f"{path}: add a column experiment, with one of {', '.join(key[0] for key in like.table)}"
        )
    for written, rows in by_key.items():
        if (key := written or next(iter(like.table))) not in like.table:
            raise GaitavError(f"{rows[0].place}: {like.folder} has no experiment {', '.join(key)}")
        columns, own = [name for name in _COLUMNS if name in rows[0].cells], like.table[key]
        cases = [
            tuple(map(_as_id, case))
            for case in zip(*(getattr(own, n).tolist() for n in columns), strict=True)
        ]
        found = {tuple(_as_id(row.cells[name]) for name in columns): row for row in rows}
        if len(set(cases)) < len(cases) or len(found) < len(rows):
            raise GaitavError(
                f"{path}: a recording stands twice: tell its rows apart by columns split and subject"
            )
        if lacking := [case for case in cases if case not in found]:
            raise GaitavError(
                f"{path}: no row for {dict(zip(columns, lacking[0], strict=True))}, which {like.folder} tests"
            )
        table[key] = own._replace(answers=read_answers([found[case] for case in cases], own.target))
    return StoredRun(
        path, "Another tool's predictions, whose training is unchecked.", like.roles, table, path.stem
    )


def _as_id(cell: object) -> str:
    """A spreadsheet drops leading zeros."""
    return str(cell).removesuffix(".0").lstrip("0")


def _target(name: str, experiments: Mapping) -> Target:
    if stored := experiments.get(name, {}).get("target"):
        return Target.from_json(stored)
    return AGE if name == "years" else AGE_GROUP if name.startswith("age_") else GENDER  # in the papers' runs
