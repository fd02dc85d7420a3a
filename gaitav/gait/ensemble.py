"""Trains ensembles of `WalkNetwork`s. Each member leaves other training subjects out, which calibrate them all."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from gaitav.errors import GaitavError
from gaitav.evaluation.splits import stratified_folds
from gaitav.training.runs import Run
from gaitav.training.steps import Progress
from gaitav.gait.walk_learner import WalkData, WalkRecipe, walk_learner
from gaitav.gait.walk_network import WalkNetwork, WalkSizes
from gaitav.gait.walker import log_odds, walk_windows
from gaitav.training.waves import Outcome
from gaitav.gait.windows import recording_means
from gaitav.io.recordings import ADULT_AGE, Corpus, Subject
from gaitav.evaluation.platt import fit_sigmoid

__all__ = ["FOLDS", "Ensemble", "Logits", "member_name", "train_ensembles"]

FOLDS = 8
_MALE = {"female": 0.0, "male": 1.0}


class Logits(NamedTuple):
    recording: np.ndarray  # by number in the corpus
    values: np.ndarray  # the mean over each one's windows, and over the members that scored it


class Ensemble(NamedTuple):
    held_out: Logits  # training subjects' recordings, by the members that left them out
    unseen: Logits  # the other subjects' recordings, by all members
    slopes: np.ndarray
    progress: Sequence[Progress]
    epochs: int


def member_name(ensemble: str, member: int) -> str:
    return f"{ensemble}/member_{member}"


def train_ensembles(
    corpus: Corpus,
    trained_on: Mapping[str, Collection[str]],
    sizes: WalkSizes,
    recipe: WalkRecipe,
    train: Callable[..., list[Outcome]],
) -> dict[str, Ensemble]:
    """One ensemble for each name in `trained_on`, which lists its subjects. The name is its folder and seed.

    `train` is `gaitav.training.waves.train_runs`, bound to a folder.
    """
    subjects = {subject.id: subject for subject in corpus.subjects}
    walks = [*corpus.recordings, *(each for each in corpus.training_only if each.subject.id in subjects)]
    owners = np.array([each.subject.id for each in walks])
    male = np.array([_MALE.get(subjects[owner].gender, np.nan) for owner in owners], np.float32)
    age = np.array([subjects[owner].age for owner in owners], np.float32)
    windows, variability = walk_windows([each.signal for each in walks], sizes.crop)
    first = windows.position[windows.start == 0]
    data = WalkData(
        windows.signal, first, np.diff(first, append=np.int32(len(windows.signal))), variability, male, age
    )
    judged = np.arange(len(walks)) < len(corpus.recordings)

    runs, scored, counts = {}, {}, {}
    for name, ids in trained_on.items():
        trainees = [subjects[id] for id in ids]
        folds, counts[name] = _folds(trainees, name), _member_count(trainees, recipe)
        for member in range(counts[name]):
            trains = np.isin(owners, list(set(ids) - set(folds[member % len(folds)])))
            scored[name, member] = (judged & ~trains)[windows.recording]
            examples, positions = np.flatnonzero(trains), windows.position[scored[name, member]]
            folder = member_name(name, member)
            run = Run(folder, folder, examples, positions, 1, recipe.batch_size, recipe.traced)
            runs[name, member] = run._replace(epochs=-(-recipe.steps // run.steps_per_epoch))
    outcomes = dict(
        zip(runs, train(walk_learner(WalkNetwork(sizes)), data, list(runs.values())), strict=True)
    )

    ensembles = {}
    for name, ids in trained_on.items():
        members = [(name, member) for member in range(counts[name])]
        recording = np.concatenate([windows.recording[scored[key]] for key in members])
        numbers, logits = recording_means(
            recording, np.concatenate([outcomes[k].predictions for k in members])
        )
        inside = np.isin(owners[numbers], list(ids))
        held_out, unseen = (Logits(numbers[rows], logits[rows]) for rows in (inside, ~inside))
        labels = np.stack([male, np.where(np.isnan(age), np.nan, age < ADULT_AGE)])[:, held_out.recording]
        slopes = np.array(list(map(_slope, log_odds(held_out.values), labels)))
        progress = [outcomes[key].progress for key in members]
        ensembles[name] = Ensemble(held_out, unseen, slopes, progress, runs[members[0]].epochs)
    return ensembles


def _folds(subjects: Sequence[Subject], seed: str) -> list[list[str]]:
    if len(subjects) < 2:
        raise GaitavError(f"{seed}: training and calibration need at least 2 subjects, not {len(subjects)}")
    return stratified_folds({subject.id: subject.stratum for subject in subjects}, FOLDS, seed)


def _member_count(subjects: Sequence[Subject], recipe: WalkRecipe) -> int:
    """Enough to hold out `calibration_subjects` with each label that exists, or everyone."""
    labelled = sum(bool(each.gender) for each in subjects), sum(bool(each.age_group) for each in subjects)
    needed = -(-recipe.calibration_subjects * FOLDS // min(filter(None, labelled), default=1))
    return max(recipe.members, min(needed, FOLDS, len(subjects)))


def _slope(scores: np.ndarray, labels: np.ndarray) -> float:
    """Temperature scaling: Platt's sigmoid on scores and their negatives has no offset, so it changes no decision."""
    scores, labels = scores[~np.isnan(labels)], labels[~np.isnan(labels)] == 1
    return (
        fit_sigmoid(np.append(scores, -scores), np.append(labels, ~labels)).slope if len(labels) else np.nan
    )
