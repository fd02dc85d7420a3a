"""`predictions.csv`: the table of predictions on disk, ours or another tool's."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from gaitav.errors import GaitavError
from gaitav.evaluation.metrics import decide, two_classes
from gaitav.evaluation.predictions import Key, Predictions
from gaitav.io.paths import AnyPath
from gaitav.io.recordings import Subject
from gaitav.io.tables import Row, number, whole_number, write_table
from gaitav.targets import Target

__all__ = ["read_answers", "rows_by_key", "stored_predictions", "write_predictions"]


def write_predictions(
    path: AnyPath, table: Mapping[Key, Predictions], renamed: Mapping[str, str] | None = None
) -> None:
    """`renamed` gives columns other names, or with "" leaves them out. An empty table leaves no file."""
    if not table:  # an earlier winner of a sweep may have written one
        return path.unlink(missing_ok=True)
    parts = [_columns(key, predictions) for key, predictions in table.items()]
    names = {name: (renamed or {}).get(name, name) for part in parts for name in part}
    names = {name: title for name, title in names.items() if title}

    def rows() -> Iterator[tuple]:
        for part in parts:
            yield from zip(*(part.get(name, [""] * len(part["split"])) for name in names), strict=True)

    write_table(path, list(names.values()), rows())


def rows_by_key(rows: Sequence[Row]) -> dict[Key, list[Row]]:
    grouped = defaultdict(list)
    for row in rows:
        key = tuple(row.cells[name] for name in ("experiment", "system", "condition") if name in row.cells)
        if "known" in row.cells:
            key += ("known" if whole_number(row, "known") else "unknown",)
        grouped[key].append(row)
    return dict(grouped)


def stored_predictions(rows: Sequence[Row], target: Target, test_to_train: float) -> Predictions:
    """From the rows of one key."""
    first = rows[0].cells
    split = np.array([whole_number(row, "split") for row in rows])
    repeat = np.array([whole_number(row, "repeat") for row in rows]) if "repeat" in first else split
    subject, recording = (np.array([row.cells[name] for row in rows]) for name in ("subject", "recording"))
    truth = _numbers(rows, "label" if target.classes else "truth" if "truth" in first else target.column)
    answers = read_answers(rows, target)
    return Predictions(
        target, test_to_train, split, repeat, subject, recording, truth, answers, _numbers(rows, "baseline")
    )


def read_answers(rows: Sequence[Row], target: Target) -> np.ndarray:
    """From each class's probability, or that of the positive class, or else the predicted class or number."""
    if not target.classes:
        return np.column_stack([_numbers(rows, name) for name in ("predicted", "low", "high")])
    answers = np.column_stack([_numbers(rows, _class_column(name)) for name in target.classes])
    if len(target.classes) == 2:
        positive = _numbers(
            rows, "probability" if "probability" in rows[0].cells else _class_column(target.classes[1])
        )
        answers = two_classes(positive)
    elif 0 < len(found := {*map(_class_column, target.classes)} & rows[0].cells.keys()) < target.width:
        raise GaitavError(
            f"{rows[0].place}: {min(found)} needs its like for each of {', '.join(target.classes)}"
        )
    if (wrong := ((answers < 0) | (answers > 1)).any(axis=1)).any():
        raise GaitavError(f"{rows[int(wrong.argmax())].place}: a probability must lie from 0 to 1")
    for place in np.flatnonzero(np.isnan(answers).any(axis=1)).tolist():
        named = Subject(rows[place].place, labels={"predicted": rows[place].cells.get("predicted")})
        label = Target("predicted", "predicted", target.classes).values([named])[0]
        answers[place] = np.nan if np.isnan(label) else np.arange(target.width) == label
    return answers


def _class_column(name: str) -> str:
    """A header's brackets would be read as a remark."""
    return "p_" + re.sub(r"[()\[\]\s]", "_", name.lower())


def _numbers(rows: Sequence[Row], column: str) -> np.ndarray:
    return np.array([number(row, column) if row.cells.get(column) else np.nan for row in rows])


def _columns(key: Key, predictions: Predictions) -> dict[str, list[Any]]:
    target, _, split, repeat, subject, recording, truth, answers, baseline, extra = predictions
    columns: dict[str, Any] = (
        {"experiment": key[0]} if len(key) == 1 else {"system": key[0], "condition": key[1]}
    )
    columns |= {"split": split, "subject": subject, "recording": recording, **extra}
    if len(key) > 2:
        columns["known"] = int(key[2] == "known")
    if target.classes:
        names, binary = np.array([*target.classes, ""]), len(target.classes) == 2
        columns |= {"label": truth.astype(int), **({"probability": answers[:, 1]} if binary else {})}
        columns |= {"truth": names[truth.astype(int)], "predicted": names[decide(answers)]}
        columns |= (
            {} if binary else {_class_column(name): p for name, p in zip(names, answers.T, strict=False)}
        )
    else:
        columns |= {"truth": truth, **dict(zip(("predicted", "low", "high"), answers.T, strict=True))}
        columns["baseline"] = baseline
    return {
        name: [cell if cell == cell else "" for cell in np.broadcast_to(column, len(split)).tolist()]
        for name, column in (columns | {"repeat": repeat}).items()
    }
