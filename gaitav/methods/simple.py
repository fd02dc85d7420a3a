"""Methods that learn one target of one split at a time. They get intervals, held-out answers and resumption here."""

import functools
from collections.abc import Callable, Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from gaitav.cluster import process_number
from gaitav.errors import GaitavError
from gaitav.evaluation.platt import fit_width, widened
from gaitav.evaluation.splits import stratified_folds
from gaitav.io.models import read_model, write_model
from gaitav.io.paths import AnyPath, remove_folder
from gaitav.methods.allowed_classes import Classes
from gaitav.methods.base import Answers, Examples, Fit, Method, Task, Trainer, no_answers
from gaitav.targets import Target, strata

__all__ = ["PerTarget", "SimpleMethod"]

_FOLDS = 4


class SimpleMethod(Method):
    """A subclass gives `learn` and `predict`, and usually `prepare`."""

    def learn(self, features: Sequence[Any], values: np.ndarray, subjects: np.ndarray, target: Target) -> Any:
        """Anything that `predict` takes. `values` are the recordings' classes, by their places, or numbers."""
        raise NotImplementedError

    def predict(self, learned: Any, features: Sequence[Any], target: Target) -> np.ndarray:
        """A row of each class's probability, or one number, for each recording. NaN is no answer."""
        raise NotImplementedError

    def for_prediction(self) -> "SimpleMethod":
        """The method, without what only training needs of `prepare`."""
        return self

    def fit(self, examples: Examples, tasks: Sequence[Task], trainer: Trainer) -> list[Fit]:
        fits: list[Fit] = []
        with trainer.progress(f"Fitting {self.name}", "split") as on_progress:
            for task in tasks:
                on_progress(len(fits), len(tasks))
                folder = trainer.folder / "fits" / self.modality / task.name
                fits.append(_remembered(folder, self.storable, functools.partial(_fit, self, examples, task)))
            on_progress(len(tasks), len(tasks))
        return fits


class PerTarget(NamedTuple):
    """A `SimpleMethod`'s system."""

    method: SimpleMethod
    targets: tuple[Target, ...]
    learned: tuple[Any, ...]
    widths: tuple[float, ...]  # half of a number's interval

    def answer(self, inputs: Sequence[Any]) -> Answers:
        answers, features = no_answers(self.targets, len(inputs)), {}
        for row, content in enumerate(inputs):
            try:
                features[row] = self.method.prepare(content)
            except GaitavError:
                continue
        for target, learned, width in zip(self.targets, self.learned, self.widths, strict=True):
            found = _answers(self.method, learned, list(features.values()), target)
            answers[target.name][list(features)] = found if target.classes else widened(found, width)
        return answers


def _remembered(folder: AnyPath, storable: bool, fit: Callable[[], tuple[Any, Answers]]) -> Fit:
    """A fit, kept in `folder` so that a killed run resumes. A damaged one is made again."""
    try:
        _, stored, _ = read_model(folder)
    except GaitavError:
        system, answers = fit()
        if not process_number():
            remove_folder(folder)
            write_model(folder, {}, "", {"system": system if storable else None, "answers": answers})
        return Fit(lambda: system, answers)
    return Fit(lambda: stored["system"](Classes()) or fit()[0], stored["answers"]({}))


def _fit(method: SimpleMethod, examples: Examples, task: Task) -> tuple[PerTarget, Answers]:
    answers = no_answers(task.targets, len(examples.features))
    learned, widths = zip(
        *(_fit_target(method, examples, task, target, answers[target.name]) for target in task.targets),
        strict=True,
    )
    return PerTarget(method.for_prediction(), task.targets, learned, widths), answers


def _fit_target(
    method: SimpleMethod, examples: Examples, task: Task, target: Target, answers: np.ndarray
) -> tuple[Any, float]:
    """Fills `answers`, and returns what was learned, with a number's width."""
    values, ids = target.values(examples.subjects), examples.ids
    train = task.train & ~np.isnan(values)

    def learn_and_answer(rows: np.ndarray, scored: np.ndarray) -> Any:
        given, asked = (list(compress(examples.features, mask)) for mask in (rows, scored))
        learned = method.learn(
            given, values[rows].astype(int if target.classes else float), ids[rows], target
        )
        answers[scored] = _answers(method, learned, asked, target)
        return learned

    learned = learn_and_answer(train, task.scored)
    if task.hold_out or not target.classes:
        people = list(set(compress(examples.subjects, train & examples.judged)))
        for fold in stratified_folds(strata([target], people), _FOLDS, task.name):
            learn_and_answer(train & ~np.isin(ids, fold), examples.judged & np.isin(ids, fold))
    if target.classes:
        return learned, 1.0
    held_out = train & ~np.isnan(answers[:, 0])
    width = fit_width(answers[held_out], values[held_out], ids[held_out]) if held_out.any() else np.nan
    answers[:] = widened(answers, width)
    return learned, width


def _answers(method: SimpleMethod, learned: Any, features: Sequence[Any], target: Target) -> np.ndarray:
    if not features:
        return np.zeros((0, target.width))
    given = np.asarray(method.predict(learned, features, target), float)
    wanted = (len(features), target.width) if target.classes else (len(features),)
    if given.shape != wanted:
        raise GaitavError(
            f"{method.name} must predict {target.name} in the shape {wanted}, not {given.shape}"
        )
    return given if target.classes else given[:, None] + np.array([[0, -1, 1]])
