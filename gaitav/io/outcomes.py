"""A finished run's test recordings, each with how well it was judged."""

from collections import defaultdict
from typing import NamedTuple

from gaitav.evaluation.metrics import decide
from gaitav.io.paths import AnyPath, as_path
from gaitav.io.runs import read_results
from gaitav.io.splits import SPLIT_COLUMNS
from gaitav.io.tables import Row, number, read_table, whole_number

__all__ = ["AGE_ERROR", "Case", "Judged", "StoredRun", "read_run"]

AGE_ERROR = ("age error, years",)


class Case(NamedTuple):
    split: int
    subject: str
    recording: str


class Judged(NamedTuple):
    truth: float  # the label, or the age
    score: float  # 1 for a right decision and 0 for a wrong one, or the age's absolute error


class StoredRun(NamedTuple):
    folder: AnyPath
    source: str
    roles: dict[str, set[tuple[int, str, str]]]  # by experiment: (split, subject, role)
    # By (experiment,) or AGE_ERROR for a walk, and by (system, condition, "known" or "unknown") otherwise.
    judged: dict[tuple[str, ...], dict[Case, Judged]]


def read_run(folder: AnyPath | str) -> StoredRun:
    folder = as_path(folder)
    source = read_results(folder)["data"]["source"]
    roles = defaultdict(set)
    for row in read_table(folder / "splits.csv", SPLIT_COLUMNS):
        roles[row.cells["experiment"]].add((*_split_and_subject(row), row.cells["role"]))
    judged: dict[tuple[str, ...], dict[Case, Judged]] = defaultdict(dict)
    named_by = ("system", "condition", "known") if "audio_visual" in roles else ("experiment",)
    rows = read_table(folder / "predictions.csv", (*named_by, *Case._fields, "label", "probability"))
    decisions = decide([number(row, "probability") for row in rows]).tolist()
    for row, decision in zip(rows, decisions, strict=True):
        name = tuple(row.cells[column] for column in named_by[:2])
        if "known" in named_by:
            name += ("known" if whole_number(row, "known") else "unknown",)
        label = whole_number(row, "label")
        judged[name][_case(row)] = Judged(label, float(decision == label))
    if (folder / "ages.csv").exists():
        for row in read_table(folder / "ages.csv", (*Case._fields, "age", "predicted")):
            age = number(row, "age")
            judged[AGE_ERROR][_case(row)] = Judged(age, abs(number(row, "predicted") - age))
    return StoredRun(folder, source, dict(roles), dict(judged))


def _split_and_subject(row: Row) -> tuple[int, str]:
    return whole_number(row, "split"), row.cells["subject"]


def _case(row: Row) -> Case:
    return Case(*_split_and_subject(row), row.cells["recording"])
