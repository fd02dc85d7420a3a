"""Trains ensembles of `WalkNetwork`s. Each member leaves other training subjects out, which calibrate them all."""

import functools
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from gaitav.errors import GaitavError
from gaitav.evaluation.predictions import group_means
from gaitav.gait.body_frame import swings_like_a_thigh
from gaitav.gait.fine_tuning import (
    check_channels,
    inherited_settings,
    starting_variables,
    tuning_settings,
    tuning_steps,
)
from gaitav.gait.walk_learner import WalkData, WalkRecipe, walk_learner
from gaitav.gait.walk_network import WalkNetwork, WalkSizes
from gaitav.gait.walker import Walker, check_walks, pooled, walk_windows
from gaitav.gait.windows import channel_statistics
from gaitav.methods.base import Examples, Fit, Task, Trainer
from gaitav.methods.modules import output_width
from gaitav.spans import spread
from gaitav.targets import AGE
from gaitav.training.heads import (
    calibrated,
    fit_slopes,
    head_settings,
    heads_of,
    old_age_weights,
    raw_answers,
)
from gaitav.training.members import held_out_subjects, stacked_variables
from gaitav.training.runs import Run
from gaitav.training.waves import Outcome

__all__ = ["FOLDS", "fit_ensembles"]

FOLDS = 8
_THIGH_SHARE, _SAMPLED = 0.1, 200  # of the training walks


def fit_ensembles(
    sizes: WalkSizes,
    recipe: WalkRecipe,
    module: Any,
    examples: Examples,
    tasks: Sequence[Task],
    trainer: Trainer,
    start: Walker | None = None,
) -> list[Fit]:
    """One ensemble for each task. All have the same targets. With a `start`, its members are trained further."""
    walks = [walk for each in examples.features for walk in each]
    owner = np.repeat(np.arange(len(examples.features)), list(map(len, examples.features)))
    ids, judged, lengths = examples.ids[owner], examples.judged[owner], np.array(list(map(len, walks)))
    if start:
        check_channels(start, walks)
    targets, body_axes = tasks[0].targets, _in_body_axes(walks, recipe)
    learned = tuple(dict.fromkeys(targets + heads_of(targets)))
    values = np.stack([target.values(examples.subjects)[owner] for target in learned])
    trained = list(itertools.compress(walks, np.any([task.train for task in tasks], axis=0)[owner]))
    thigh_axes = body_axes and recipe.thigh_axes and (bool(start and start.thigh_axes) or _on_thighs(trained))
    windows, variability = walk_windows(walks, sizes.crop, body_axes, thigh_axes)
    if module:
        output_width(module, sizes.crop, windows.signal.shape[1])
    first = windows.position[windows.start == 0]
    samples = np.diff(first, append=np.int32(len(windows.signal)))
    data = WalkData(windows.signal, first, samples, variability, values.T.astype(np.float32))
    if start:
        data = data._replace(starts=starting_variables(start, heads_of(targets)))

    def settings_of(train: np.ndarray) -> dict[str, np.ndarray]:
        settings = {
            f"target_{n}": head_settings(t, values[n, train], recipe.balanced) for n, t in enumerate(learned)
        }
        settings["on_thigh"] = np.array(thigh_axes, np.float32)
        if not body_axes:
            settings["mean"], settings["scale"] = channel_statistics(list(itertools.compress(walks, train)))
        return settings | (inherited_settings(start, learned, values[:, train]) if start else {})

    shared, runs, scored = [settings_of(task.train[owner]) for task in tasks], [], {}
    for task, settings in zip(tasks, shared, strict=True):
        steps = tuning_steps(int(task.train.sum()), recipe.steps) if start else recipe.steps
        for member, fold in enumerate(held_out_subjects(examples, task, recipe, FOLDS)):
            name, left_out = f"{task.name}/member_{member}", np.isin(ids, fold)
            scored[name] = (task.scored[owner] | judged & left_out)[windows.recording]
            train = np.flatnonzero(task.train[owner] & ~left_out)
            tuning = tuning_settings(start, heads_of(targets), member, len(set(ids[train]))) if start else {}
            run = Run(
                name,
                name,
                train,
                windows.position[scored[name]],
                1,
                recipe.batch_size,
                settings | recipe.traced | tuning,
            )
            runs.append(run._replace(epochs=-(-steps // run.steps_per_epoch)))
    network = WalkNetwork(sizes, heads_of(targets), body_axes, module)
    outcomes = trainer.networks(walk_learner(network, learned, recipe.shifted_share > 0), data, runs)

    def fit(task: Task, settings: dict[str, np.ndarray]) -> Fit:
        own = [n for n, run in enumerate(runs) if run.name.startswith(f"{task.name}/")]
        numbers, logits = group_means(
            np.concatenate([windows.recording[scored[runs[n].name]] for n in own]),
            np.concatenate([outcomes[n].predictions for n in own]),
        )
        if AGE in targets and recipe.old_age_weight > 1:
            ages = AGE.values(set(itertools.compress(examples.subjects, task.train)))
            settings = settings | {"old_age_weights": old_age_weights(ages, recipe.old_age_weight)}
        raw, inside = raw_answers(targets, settings, logits), task.train[owner[numbers]]
        truth = [np.where(inside, each[numbers], np.nan) for each in values[: len(targets)]]
        slopes = fit_slopes(targets, raw, truth, ids[numbers], recipe.balanced)
        answers = pooled(
            targets, calibrated(targets, raw, slopes), owner[numbers], lengths[numbers], len(task.train)
        )
        members = [outcomes[n]._replace(predictions=None) for n in own]
        walker = functools.partial(
            _loaded, Walker(sizes, None, slopes, settings, targets, module, thigh_axes), members
        )
        return Fit(walker, answers, [each.progress for each in members], runs[own[0]].epochs)

    return list(map(fit, tasks, shared))


def _loaded(walker: Walker, members: Sequence[Outcome]) -> Walker:
    return walker._replace(variables=stacked_variables(members))


def _in_body_axes(walks: Sequence[np.ndarray], recipe: WalkRecipe) -> bool:
    channels = sorted({walk.shape[1] for walk in walks})
    if recipe.body_axes and set(channels) <= {3, 6}:
        check_walks(walks, ". For channels that are not one sensor's in these units, set body_axes to false")
        return True
    if len(channels) > 1:
        raise GaitavError(f"the walks differ in their number of channels: {channels}")
    return False


def _on_thighs(walks: Sequence[np.ndarray]) -> bool:
    """A few trunks roll as far as a thigh swings, so a model of trunks alone keeps to their axes.

    All splits share their inputs, so this is one choice for all. It uses no label, and no walk that never trains.
    """
    return bool(np.mean([swings_like_a_thigh(walks[n]) for n in spread(len(walks), _SAMPLED)]) > _THIGH_SHARE)
