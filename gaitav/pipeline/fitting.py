"""Fits one modality's system, and answers for each of its files as if that file's subject were unseen."""

import dataclasses
import functools
import math
import tempfile
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gaitav.errors import GaitavError
from gaitav.evaluation.splits import stratified_folds
from gaitav.io.recordings import Corpus, Recording, Subject
from gaitav.pipeline.settings import Training
from gaitav.progress import OnProgress

__all__ = ["Fitted", "TooFewLabelsError", "fit_gait", "fit_robust", "prepared"]

_FEWEST = 3  # subjects of a class: two to train on while one is held out
_FOLDS = 4


class TooFewLabelsError(GaitavError):
    """A modality's subjects cannot train any of its tasks."""


class Fitted(NamedTuple):
    system: Any
    held_out: np.ndarray  # [files, 3]: P(male), P(teen) and age; NaN where there is no such answer


def prepared(modality: str, selection: Any, rows: int, seed: int) -> Any:
    """What training needs of one of `rows` files. For a voice or a face, that is far smaller than the file."""
    if modality == "gait":
        return selection
    from gaitav.audio_visual import robust_training

    views = robust_training.voice_views if modality == "voice" else robust_training.face_views
    return views(selection, _copies(rows), seed)


@functools.cache
def _copies(files: int) -> int:
    from gaitav.audio_visual.robust_training import choose_files

    return choose_files(np.zeros(files), np.arange(files))[1]


def fit_robust(
    modality: str,
    subjects: Sequence[Subject],
    views: Sequence[Any],
    training: Training,
    on_progress: OnProgress,
) -> Fitted:
    """`robust` on a voice's or a face's views, with four-fold cross-validation over subjects."""
    from gaitav.audio_visual.robust import probability
    from gaitav.audio_visual.robust_training import FACE, VOICE, choose_files, fit_views

    genders = {subject.id: subject.gender for subject in subjects if subject.gender}
    if lack := _lack(list(genders.values()), ("female", "male")):
        raise TooFewLabelsError(f"{modality} gives gender alone, which {lack}")
    fold_of = {id: n for n, ids in enumerate(stratified_folds(genders, _FOLDS, training.seed)) for id in ids}
    folds = np.array([fold_of.get(subject.id, -1) for subject in subjects])
    ids, male = (
        np.array([each.id for each in subjects]),
        np.array([each.gender == "male" for each in subjects]),
    )

    def fit(rows: np.ndarray) -> Any:
        rows = rows[choose_files(male[rows], ids[rows], training.seed)[0]]
        recipe = VOICE if modality == "voice" else FACE
        return fit_views([views[row] for row in rows], male[rows], ids[rows], recipe, training.seed)

    held_out = np.full((len(subjects), 3), np.nan)
    for fold in range(_FOLDS):
        on_progress(fold, _FOLDS + 1)
        system = fit(np.flatnonzero((folds >= 0) & (folds != fold)))
        for row in np.flatnonzero(folds == fold).tolist():
            held_out[row, 0] = probability(system, views[row][0])
    system = fit(np.flatnonzero(folds >= 0))
    on_progress(_FOLDS + 1, _FOLDS + 1)
    return Fitted(system, held_out)


def fit_gait(
    subjects: Sequence[Subject],
    files: Sequence[Sequence[np.ndarray]],
    training_only: Sequence[Recording],
    training: Training,
    on_progress: OnProgress,
) -> Fitted:
    """An ensemble whose members each hold other subjects out. A label that too few subjects have is not learned."""
    from gaitav.gait.joint import PRESETS, fit_walker
    from gaitav.pipeline.gait import GaitSystem, pooled

    people = list({subject.id: subject for subject in subjects}.values())
    aged = [each for each in people if not math.isnan(each.age)]
    lacks = (
        _lack([each.gender for each in people], ("female", "male")),
        _lack([each.age_group for each in people], ("teen", "adult")),
        "" if len(aged) >= 2 * _FEWEST else f"needs {2 * _FEWEST} subjects with an age, and has {len(aged)}",
    )
    if all(lacks):
        raise TooFewLabelsError(f"gender from gait {lacks[0]}; age {lacks[2]}")
    owners = np.repeat(np.arange(len(files)), list(map(len, files)))
    walks = [walk for file in files for walk in file]
    recordings = [Recording(str(n), subjects[owner], walks[n]) for n, owner in enumerate(owners.tolist())]

    method = PRESETS[training.gait_model]
    recipe = dataclasses.replace(method.recipe, steps=training.gait_steps or method.recipe.steps)
    with tempfile.TemporaryDirectory(prefix="gaitav-") as folder:
        corpus = Corpus("", recordings, training_only=training_only)
        walker, scored, answers = fit_walker(
            corpus, dataclasses.replace(method, recipe=recipe), folder, on_progress
        )
    system = GaitSystem(walker, tuple(not lack for lack in lacks))
    held_out = np.full((len(files), 3), np.nan)
    judged, means = pooled(system, answers, [walks[number] for number in scored], owners[scored])
    held_out[judged] = means
    if np.isnan(means).all():
        raise TooFewLabelsError("none of the subjects who were held out to calibrate gait has a usable label")
    return Fitted(system, held_out)


def _lack(labels: Sequence[str], classes: tuple[str, str]) -> str:
    counts = Counter(labels)
    if min(counts[name] for name in classes) >= _FEWEST:
        return ""
    return f"needs at least {_FEWEST} subjects of each class, and has " + " and ".join(
        f"{counts[name]} {name}" for name in classes
    )
