"""What is asked of a recording: one of some classes, or a number."""

import contextlib
import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from gaitav.errors import GaitavError
from gaitav.io.recordings import ADULT_AGE, AgeBand, Corpus, Subject, ends_of

__all__ = [
    "AGE",
    "AGE_GROUP",
    "DEFAULT_TARGETS",
    "GENDER",
    "Target",
    "find_targets",
    "lack",
    "lack_among",
    "strata",
]

_FEWEST = 3  # subjects of a class: two to train on while one is held out
_MOST_CLASSES, _MOST_CODES = 100, 5
_BUILT_IN = [("gender", ""), ("gender", "classes"), ("age", ""), ("age", "number")]
_RESERVED = ("file", "status", "subject", "used", "note")  # the other columns of an answer


class Target(NamedTuple):
    """An answer is a row of `width` values: each class's probability, or a number and its 90% interval.

    A row of NaN is no answer. Of two classes, the second is the positive one.
    """

    name: str
    column: str  # the label that it is made from
    classes: tuple[str, ...] = ()  # none for a number
    cut: float | None = None  # where a number is cut into two classes
    under: int = 0  # the class of the numbers under the cut

    @classmethod
    def from_json(cls, fields: Sequence[Any]) -> "Target":
        name, column, classes, *cut = fields
        return cls(name, column, tuple(classes), *cut)

    @property
    def width(self) -> int:
        return len(self.classes) or 3

    def values(self, subjects: Iterable[Subject]) -> np.ndarray:
        """Each one's class, by its place in `classes`, or number. NaN where it is unknown.

        A band of ages gives its middle, and has no class if it straddles the cut.
        """
        return self._labels(subjects) if self.cut is None else self.bounds(subjects)[:, 0]

    def bounds(self, subjects: Iterable[Subject]) -> np.ndarray:
        """`[subjects, 2]`: the lowest and highest year of a band of ages, and any other of `values` twice."""
        subjects = list(subjects)
        ends = np.repeat(self._labels(subjects)[:, None], 2, axis=1)
        if self.classes and self.cut is None:
            return ends
        for place, subject in enumerate(subjects):
            if isinstance(cell := subject.labels.get(self.column), AgeBand):
                ends[place] = ends_of(cell)
        if self.cut is None:
            return ends
        sides = [ends[:, 1:] < self.cut, ends[:, :1] >= self.cut]
        return np.select(sides, [self.under, 1 - self.under], np.nan).repeat(2, axis=1)

    def _labels(self, subjects: Iterable[Subject]) -> np.ndarray:
        """Before any cut."""
        places = {_spelling(name): place for place, name in enumerate(self.classes)}
        cells = [(subject.id, subject.labels.get(self.column)) for subject in subjects]
        if self.classes and self.cut is None:
            values = np.array([None if c is None else places.get(_spelling(c)) for _, c in cells], float)
        else:
            _refuse_thousands(self.column, cells)
            values = np.array([_number(cell) for _, cell in cells], float)
        for (id, cell), value in zip(cells, values.tolist(), strict=True):
            if cell is not None and math.isnan(value):
                wanted = (
                    f"one of {', '.join(self.classes)}" if self.classes and self.cut is None else "a number"
                )
                raise GaitavError(f"subject {id}: {self.column} is {cell!r}, not {wanted}")
        return values


GENDER = Target("gender", "gender", ("female", "male"))
AGE_GROUP = Target("age_group", "age", ("adult", "teen"), float(ADULT_AGE), under=1)
AGE = Target("age", "age")
DEFAULT_TARGETS = (GENDER, AGE_GROUP, AGE)


def find_targets(corpus: Corpus, names: str | Sequence[str | Target] = ()) -> tuple[Target, ...]:
    """The named targets, each with enough subjects; by default, those of gender and age that have.

    A name is a label, such as `height` or `group`, or a number and a cut, such as `age@65`. A few whole numbers may
    be codes or amounts: `stage:classes` and `stage:number` tell which.
    """
    subjects, names = corpus.subjects, names.split(",") if isinstance(names, str) else names
    if not names:
        if not (possible := tuple(target for target in DEFAULT_TARGETS if not lack(target, subjects))):
            others = sorted({name for each in subjects for name in each.labels} - {"gender", "age"})
            raise GaitavError(
                f"{corpus.description}: too few subjects: {lack(GENDER, subjects)}; {lack(AGE, subjects)}"
                + f". Or name --targets among {', '.join(others)}" * bool(others)
            )
        return possible
    found = [name if isinstance(name, Target) else _target(corpus, subjects, name) for name in names]
    for target in found:
        if reason := lack(target, subjects):
            raise GaitavError(f"{corpus.description}: too few subjects: {reason}")
    return tuple({target.name: target for target in found}.values())


def lack(target: Target, subjects: Sequence[Subject]) -> str:
    """Why these subjects are too few to learn the target from, or ""."""
    return lack_among(target, target.values(subjects))


def lack_among(target: Target, values: np.ndarray) -> str:
    """The same, from each subject's value."""
    known = values[~np.isnan(values)]
    if not target.classes:
        enough = len(known) >= 2 * _FEWEST and np.ptp(known) > 0
        return (
            ""
            if enough
            else f"{target.name} needs {2 * _FEWEST} subjects, not all alike, and has {len(known)}"
        )
    counts = np.bincount(known.astype(int), minlength=len(target.classes))
    listed = " and ".join(f"{count} {name}" for count, name in zip(counts, target.classes, strict=True))
    needs = f"{target.name} needs at least {_FEWEST} subjects of each class, and has {listed}"
    return needs if counts.min() < _FEWEST else ""


def strata(targets: Sequence[Target], subjects: Sequence[Subject]) -> dict[str, str]:
    """By id, what splits and folds keep in proportion: the classes, or else the quarters of the first number."""
    columns = [
        [target.classes[int(value)] if value >= 0 else "" for value in target.values(subjects)]
        for target in targets
        if target.classes
    ]
    if not columns:
        values = targets[0].values(subjects)
        quarters = np.searchsorted(np.nanquantile(values, [0.25, 0.5, 0.75]), values)
        columns = [np.where(np.isnan(values), -1, quarters).astype(str).tolist()]
    return {subject.id: " ".join(row) for subject, *row in zip(subjects, *columns, strict=True)}


def _target(corpus: Corpus, subjects: Sequence[Subject], text: str) -> Target:
    name, _, kind = re.sub(r"\s*[(\[].*?[)\]]", "", text).strip().lower().partition(":")  # as in a header
    column, is_cut, cut = name.partition("@")
    if column in corpus.faults:
        raise GaitavError(corpus.faults[column])
    cells = [subject.labels[column] for subject in subjects if column in subject.labels]
    if (name, kind) in _BUILT_IN or (name == "age_group" and not cells):
        return next(target for target in DEFAULT_TARGETS if target.name == name)
    if not cells:
        labels = sorted({label for subject in subjects for label in subject.labels})
        raise GaitavError(
            f"{corpus.description}: no label {column!r}; there are {', '.join(labels) or 'none'}"
        )
    if name in _RESERVED:
        raise GaitavError(f"a target cannot be named {name}, as every answer has that column: rename it")
    if kind not in ("", "classes", "number") or (is_cut and (kind or math.isnan(_number(cut)))):
        raise GaitavError(f"the target {text!r} is none of NAME, NAME@NUMBER, NAME:classes and NAME:number")
    if is_cut:
        return Target(name, column, (f"under_{cut}", f"{cut}_or_over"), _number(cut))
    spellings = {_spelling(cell): _shown(cell) for cell, _ in Counter(cells).most_common()[::-1]}
    amounts = [value for value in spellings if isinstance(value, float)]
    if not kind and len(spellings) > 2 and 2 * len(amounts) > len(spellings):
        if len(amounts) <= min(_MOST_CODES, len(cells) / _FEWEST) and all(map(float.is_integer, amounts)):
            raise GaitavError(
                f"{column} holds {len(amounts)} whole numbers, which may be codes or amounts: "
                f"name the target {column}:classes or {column}:number"
            )
        kind = "number"
    if kind != "number" and not 2 <= len(spellings) <= _MOST_CLASSES:
        raise GaitavError(f"{column} has {len(spellings)} classes, and a target takes 2 to {_MOST_CLASSES}")
    ranks = {value: value for value in spellings} | {str(c): c for c in cells if isinstance(c, AgeBand)}
    order = sorted(spellings, key=lambda value: (isinstance(ranks[value], str), ranks[value]))
    return Target(name, column, () if kind == "number" else tuple(spellings[value] for value in order))


def _refuse_thousands(column: str, cells: Sequence[tuple[str, Any]]) -> None:
    commas = [(id, cell) for id, cell in cells if isinstance(cell, str) and "," in cell]
    if commas and all(re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", cell) for _, cell in commas):
        id, cell = commas[0]
        raise GaitavError(
            f"subject {id}: {column} is {cell}, whose comma may mark thousands or decimals: "
            "write it without, or with a point"
        )


def _number(cell: Any) -> float:
    with contextlib.suppress(TypeError, ValueError):
        if math.isfinite(value := float(cell.replace(",", ".") if isinstance(cell, str) else cell)):
            return value
    return math.nan


def _spelling(cell: Any) -> Any:
    """What `1` and `1.0`, or `Patient` and `patient`, have in common."""
    value = math.nan if isinstance(cell, bool | np.bool_ | AgeBand) else _number(cell)
    return str(cell).strip().casefold() if math.isnan(value) else value


def _shown(cell: Any) -> str:
    return f"{value:.15g}" if isinstance(value := _spelling(cell), float) else str(cell).strip()
