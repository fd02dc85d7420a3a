"""A finished run's predictions, for comparing."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from gaitav.evaluation.predictions import Key, Predictions
from gaitav.io.paths import AnyPath, as_path
from gaitav.io.predictions import rows_by_key, stored_predictions
from gaitav.io.runs import read_results
from gaitav.io.splits import SPLIT_COLUMNS
from gaitav.io.tables import read_table, whole_number
from gaitav.targets import AGE, AGE_GROUP, GENDER, Target

__all__ = ["StoredRun", "read_run"]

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


def _target(name: str, experiments: Mapping) -> Target:
    if stored := experiments.get(name, {}).get("target"):
        return Target(stored[0], stored[1], tuple(stored[2]), *stored[3:])
    return AGE if name == "years" else AGE_GROUP if name.startswith("age_") else GENDER  # in the papers' runs
