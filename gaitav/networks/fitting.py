"""Trains ensembles for a face or a voice. Each member leaves other training subjects out, which calibrate them all."""

import functools
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from gaitav.evaluation.platt import fit_sigmoid
from gaitav.evaluation.predictions import group_means
from gaitav.io.recordings import Subject
from gaitav.methods.base import Examples, Fit, Task, Trainer, no_answers
from gaitav.networks.config import NetRecipe, NetSizes
from gaitav.networks.ensemble import CHILD_AGE, Ensemble
from gaitav.networks.learner import ViewData, view_learner
from gaitav.networks.network import is_output
from gaitav.targets import AGE, AGE_GROUP, Target
from gaitav.training.heads import LIFE_EDGES, fit_slopes, head_settings, heads_of
from gaitav.training.members import held_out_subjects, stacked_variables
from gaitav.training.pretrained_outputs import inherited_edges, inherited_outputs, with_outputs
from gaitav.training.runs import Run

__all__ = ["Views", "fit_ensembles"]

_FEWEST_FOLDS, _MOST_HELD_OUT = 4, 1500
_MOST_REPEATS = 4  # in an epoch, of a subject with many recordings
_MOST_EPOCHS, _FEWEST_STEPS = 60, 200
_TUNING_STEPS_EACH, _FEWEST_TUNING_STEPS, _TUNING_BATCH = 1, 40, 24  # for each subject, and in all
_TUNING_RATE, _MOST_TUNING_RATE = 0.05, 2.5  # for one subject, as shares of the learning rate
_FEWEST_CHILDREN, _MOST_CHILD_REPEATS = 10, 12
_CHILDREN_WEIGHT = (
    3  # in calibration, over all others' together: to be too sure of a child is the worse fault
)


class Views(NamedTuple):
    """Of one recording."""

    own: np.ndarray
    noisy: np.ndarray  # for training only


def fit_ensembles(
    modality: str,
    sizes: NetSizes,
    recipe: NetRecipe,
    examples: Examples,
    tasks: Sequence[Task],
    trainer: Trainer,
    start: Ensemble | None = None,
) -> list[Fit]:
    """One ensemble for each task. All have the same targets. With a `start`, its members are trained further."""
    targets = tasks[0].targets
    heads = tuple(dict.fromkeys([*heads_of(targets), *[AGE] * bool(start and AGE in start.heads)]))
    ids, firsts, person = np.unique(examples.ids, return_index=True, return_inverse=True)
    people = [examples.subjects[row] for row in firsts]
    data, owner = _view_data(examples, people, person, heads, targets)
    if start:
        columns = inherited_outputs(start.heads, heads)
        data = data._replace(start=with_outputs(start.variables, columns, is_output))
    blanks, runs, scored = [], [], {}
    for task in tasks:
        trains = np.isin(ids, examples.ids[task.train])
        settings = _head_settings(heads, data, trains, recipe.balanced, start)
        blanks.append(_blank(modality, sizes, targets, heads, settings))
        folds = max(_FEWEST_FOLDS, recipe.members, int(trains.sum()) // _MOST_HELD_OUT)
        for member, fold in enumerate(held_out_subjects(examples, task, recipe, folds)):
            name, left_out = f"{task.name}/{modality}_{member}", np.isin(ids, fold)
            asked = task.scored | examples.judged & left_out[person]
            scored[name] = np.flatnonzero((owner >= 0) & asked[owner])
            learners = np.flatnonzero(trains & ~left_out)
            repeats = np.sqrt(np.bincount(person))[learners].round().clip(1, _MOST_REPEATS).astype(int)
            run = Run(
                name,
                f"{name} {recipe.seed}" if recipe.seed else name,
                learners.repeat(repeats),
                scored[name],
                1,
                recipe.batch_size,
                settings | recipe.traced,
            )
            runs.append(_tuning(run, recipe, start, heads, member) if start else _from_scratch(run, recipe))
    outcomes = trainer.networks(view_learner(blanks[0].network, heads), data, runs)

    def fit(task: Task, blank: Ensemble) -> Fit:
        own = [n for n, run in enumerate(runs) if run.name.startswith(f"{task.name}/")]
        rows, logits = group_means(
            np.concatenate([owner[scored[runs[n].name]] for n in own]),
            np.concatenate([outcomes[n].predictions for n in own]),
        )
        held_out = [examples.subjects[row] for row in rows[task.train[rows]]]
        ensemble = _calibrated(blank, logits[task.train[rows]], held_out, recipe.balanced, start)
        answers = no_answers(targets, len(task.train))
        for name, found in ensemble.answers_from(logits).items():
            answers[name][rows] = found
        members = [outcomes[n]._replace(predictions=None) for n in own]
        system = functools.partial(_loaded, ensemble, members)
        return Fit(system, answers, [each.progress for each in members], runs[own[0]].epochs)

    return list(map(fit, tasks, blanks))


def _loaded(ensemble: Ensemble, members: Sequence) -> Ensemble:
    return ensemble._replace(variables=stacked_variables(members))


def _view_data(
    examples: Examples,
    people: Sequence[Subject],
    person: np.ndarray,
    heads: Sequence[Target],
    targets: Sequence[Target],
) -> tuple[ViewData, np.ndarray]:
    """Also returns each view's example, or -1 for a noisy one."""
    order = np.argsort(person, kind="stable").tolist()
    stacks = [stack for row in order for stack in examples.features[row]]
    lengths = list(map(len, stacks))
    count = np.bincount(person[order].repeat(2), lengths).astype(np.int32)
    corpus = np.unique([each.corpus for each in people], return_inverse=True)[1].astype(np.int32)
    # A label that was not asked for teaches nothing, even to a head that is there.
    bounds = [
        head.bounds(people) if head in heads_of(targets) else np.full((len(people), 2), np.nan)
        for head in heads
    ]
    first = count.cumsum(dtype=np.int32) - count
    data = ViewData(np.concatenate(stacks), first, count, corpus, np.stack(bounds, 1).astype(np.float32))
    return data, np.repeat([each for row in order for each in (row, -1)], lengths)


def _head_settings(
    heads: Sequence[Target], data: ViewData, trains: np.ndarray, balanced: bool, start: Ensemble | None
) -> dict[str, np.ndarray]:
    """Classes are balanced within each corpus, or the marks of a corpus would become evidence for its commoner one."""

    def of(head: Target, values: np.ndarray) -> np.ndarray:
        if head.classes:
            corpora = [values[trains & (data.corpus == each)] for each in range(data.corpus.max() + 1)]
            mixed = [
                each if len(np.unique(each[~np.isnan(each)])) == head.width else values[trains]
                for each in corpora
            ]
            return np.stack([head_settings(head, each, balanced) for each in mixed])
        if head == AGE:
            return LIFE_EDGES
        edges = inherited_edges(start.targets, start.settings, head, values[trains]) if start else None
        return head_settings(head, values[trains], balanced) if edges is None else edges

    return {f"head_{place}": of(head, data.bounds[:, place].mean(axis=1)) for place, head in enumerate(heads)}


def _blank(
    modality: str, sizes: NetSizes, targets: tuple[Target, ...], heads: tuple[Target, ...], settings: dict
) -> Ensemble:
    """Before training. The age group keeps the ages' prior, so that it agrees with the age in years."""
    own = {
        f"target_{place}": np.ones(2) if target == AGE_GROUP else settings[f"head_{heads.index(target)}"]
        for place, target in enumerate(targets)
    }
    neutral = np.ones(len(targets)), np.zeros(len(targets))
    return Ensemble(modality, sizes, None, targets, heads, own | {"age_edges": LIFE_EDGES}, *neutral)


def _from_scratch(run: Run, recipe: NetRecipe) -> Run:
    steps = min(recipe.steps, max(_MOST_EPOCHS * run.steps_per_epoch, _FEWEST_STEPS))
    return run._replace(epochs=-(-steps // run.steps_per_epoch))


def _tuning(run: Run, recipe: NetRecipe, start: Ensemble, heads: Sequence[Target], member: int) -> Run:
    """The more subjects, the longer it trains and the further it may move."""
    subjects = len(np.unique(run.train_examples))
    tuning = {
        "start": np.int32(member % start.members),
        "fresh": inherited_outputs(start.heads, heads) < 0,
        "inherited_rate": np.float32(min(_TUNING_RATE * np.sqrt(subjects), _MOST_TUNING_RATE)),
    }
    run = run._replace(batch_size=min(recipe.batch_size, _TUNING_BATCH), settings=run.settings | tuning)
    steps = min(recipe.steps, max(_TUNING_STEPS_EACH * subjects, _FEWEST_TUNING_STEPS))
    return run._replace(epochs=-(-steps // run.steps_per_epoch))


def _calibrated(
    ensemble: Ensemble,
    logits: np.ndarray,
    subjects: Sequence[Subject],
    balanced: bool,
    start: Ensemble | None,
) -> Ensemble:
    """From held-out `logits`. Adults do not show how sure to be of a child, so a start may tell that."""
    targets, raw, childlike = ensemble.targets, ensemble.raw(logits), ensemble.childlike(logits)
    ids, truths = np.array([each.id for each in subjects]), [_truth(each, subjects) for each in targets]
    is_child = AGE.bounds(subjects)[:, 1] < CHILD_AGE
    slopes, child_slopes = fit_slopes(targets, raw, truths, ids, balanced), np.zeros(len(targets))
    for place, (target, truth) in enumerate(zip(targets, truths, strict=True)):
        known = ~np.isnan(truth)
        if target == AGE_GROUP and known.any():
            slopes[place] = fit_slopes([target], raw, [truth], ids, balanced=False)[0]
        elif target.classes and len({*compress(ids, known & (childlike > 0.5))}) >= _FEWEST_CHILDREN:
            repeats = max(
                round(_CHILDREN_WEIGHT * np.sum(known & ~is_child) / max(np.sum(known & is_child), 1)), 1
            )
            rows = np.arange(len(known)).repeat(
                known * np.where(is_child, min(repeats, _MOST_CHILD_REPEATS), 1)
            )
            slopes[place], _, (child_slopes[place],) = fit_sigmoid(
                raw[target.name][rows],
                truth[rows],
                offset=False,
                balanced=balanced,
                independent=int(known.sum()),
                quality=childlike[rows, None],
            )
        elif target.classes and start and target in start.targets:
            theirs = start.targets.index(target)
            child_slopes[place] = min(
                start.child_slopes[theirs] + np.log(start.slopes[theirs] / slopes[place]), 0
            )
    return ensemble._replace(slopes=slopes, child_slopes=child_slopes)


def _truth(target: Target, subjects: Sequence[Subject]) -> np.ndarray:
    """Ages are spread evenly over their band, as intervals that held only its middle would be too narrow."""
    low, high = target.bounds(subjects).T
    return low + (high - low) * (np.arange(len(low)) * (np.sqrt(5) - 1) / 2 % 1)
