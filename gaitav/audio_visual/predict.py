"""One draw: trains each system, tunes it for each condition, and fuses the modalities."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from gaitav import svm
from gaitav.audio_visual.features import Features, in_threads
from gaitav.audio_visual.protocol import Draw
from gaitav.audio_visual.systems import METHODS, SYSTEMS, MeanSystem, SvmSystem, fusions
from gaitav.errors import GaitavError
from gaitav.evaluation.metrics import two_classes
from gaitav.evaluation.predictions import Key, Predictions
from gaitav.fusion import RULES, bayes_rule, fuse, sum_rule, tune_weight
from gaitav.spans import thinned
from gaitav.targets import GENDER

__all__ = ["Outcome", "examples", "method_probabilities", "predict_draw"]


class Outcome(NamedTuple):
    draw: Draw
    # For the paper's single systems, `extra` has each file's "instances" (frames or images), and which are "counted".
    predictions: dict[Key, Predictions]
    tuned: dict[tuple[str, str], dict[str, float]]  # by system and condition, what the development set chose
    projections: dict[str, svm.Projection]  # by system
    models: dict[str, Any]  # what each of `METHODS` learned


def examples(features: Features, system: SvmSystem, mask: np.ndarray) -> tuple[svm.Examples, np.ndarray]:
    """The masked recordings' voiced frames or faces, and the (recording, instance) places that they fill."""
    values = np.concatenate([features.blocks[name][mask] for name in system.blocks], axis=-1)
    filled = ~np.isnan(values[..., 0])
    owners = np.flatnonzero(mask)[np.nonzero(filled)[0]]
    return svm.Examples(values[filled], *features.people(owners)), filled


def method_probabilities(name: str, learned: Any, prepared: Sequence[Any]) -> np.ndarray:
    """Of "male", by one of `METHODS`; NaN where nothing was prepared."""
    judged = (METHODS[name].predict(learned, [each], GENDER)[0, 1] if each else np.nan for each in prepared)
    return np.fromiter(judged, float)


def _fit(features: Features, name: str, draw: Draw, grid: svm.Grid) -> Any:
    """What a method learned, or an SVM for each condition."""
    system, trains = SYSTEMS[name], features.mask(draw, "train")
    try:
        if not isinstance(system, SvmSystem):
            trains &= np.array([each is not None for each in features.prepared[name]])
            prepared = list(itertools.compress(features.prepared[name], trains))
            return METHODS[name].learn(prepared, *features.people(trains), GENDER)
        train, _ = examples(features, system, trains)
        # Neighbouring frames overlap, so even thinning loses little.
        train = svm.Examples(*(thinned(column, svm.MAX_EXAMPLES) for column in train))
        masks = {c: features.mask(draw, "development", c) for c in features.conditions}
        development = {condition: examples(features, system, mask)[0] for condition, mask in masks.items()}
        return svm.fit(train, development, grid, system.fit_projection)
    except GaitavError as error:
        evidence = "voiced speech" if system.modality == "audio" else "a face"
        raise GaitavError(f"{name}, seed {draw.seed}, on the recordings with {evidence}: {error}") from error


def _counted(instances: np.ndarray, modality: str, images: np.ndarray) -> np.ndarray:
    """Every image counts, with a face or without; every voiced frame does, and for a mute file all 130."""
    if modality == "visual":
        return np.arange(instances.shape[1]) < np.maximum(images, 1)[:, None]
    return ~np.isnan(instances) | np.isnan(instances).all(axis=1, keepdims=True)


def _judge(
    features: Features, systems: Sequence[str], fitted: dict[str, Any], draw: Draw, condition: str
) -> Iterator[tuple[str, np.ndarray, dict[str, np.ndarray], dict[str, float]]]:
    """Each system's name, its probabilities of "male" for the test files, their `extra`, and what was tuned."""
    development, test = (features.mask(draw, role, condition) for role in ("development", "test"))
    held_out, instances, ours = development | test, dict[str, np.ndarray](), []
    tuning, (labels, _) = development[held_out], features.people(development)
    for name in systems:
        system, tuned = SYSTEMS[name], {}
        if isinstance(system, MeanSystem):
            instances[name] = sum_rule(np.stack([instances[part] for part in system.parts], axis=-1))
        elif isinstance(system, SvmSystem):
            classifier, (scored, filled) = fitted[name][condition], examples(features, system, held_out)
            instances[name] = np.full(filled.shape, np.nan)
            instances[name][filled] = svm.probability(classifier, scored.features)
            tuned = {"C": classifier.cost, "relative_gamma": classifier.relative_gamma}
        if name in instances:
            tested = instances[name][~tuning]
            counted = _counted(tested, system.modality, features.images[test])
            yield name, sum_rule(tested), {"instances": tested, "counted": counted}, tuned
        elif name in METHODS:
            prepared = list(itertools.compress(features.prepared[name], test))
            ours.append(method_probabilities(name, fitted[name], prepared))
            yield name, ours[-1], {}, {}
        else:
            yield name, bayes_rule(np.column_stack(ours)), {}, {}
    for fusion in fusions(systems):
        rule = RULES[fusion.rule]
        voice, face = rule(instances[fusion.audio]), rule(instances[fusion.visual])
        weight = tune_weight(voice[tuning], face[tuning], labels, rule) if fusion.tuned else 0.5
        tuned = {"audio_weight": weight} if fusion.tuned else {}
        yield fusion.name, fuse(voice[~tuning], face[~tuning], rule, weight), {}, tuned


def predict_draw(
    features: Features,
    systems: Sequence[str],
    draw: Draw,
    grid: svm.Grid,
    on_trained: Callable[[], None] = lambda: None,
) -> Outcome:
    """Runs `systems`, as `select_systems` orders them, and their fusions. `on_trained` is called after each."""
    trained = [name for name in systems if name in METHODS or isinstance(SYSTEMS[name], SvmSystem)]
    learned = in_threads(lambda name: _fit(features, name, draw, grid), trained, lambda *_: on_trained())
    fitted = dict(zip(trained, learned, strict=True))
    for _ in range(len(systems) - len(trained)):
        on_trained()
    projections = {name: by["controlled"].projection for name, by in fitted.items() if name not in METHODS}
    outcome = Outcome(draw, {}, {}, projections, {name: fitted[name] for name in METHODS if name in fitted})
    for condition in features.conditions:
        test = features.mask(draw, "test", condition)
        (male, subjects), seeds = features.people(test), np.full(test.sum(), draw.seed)
        names = np.array([recording.name for recording in features.recordings])[test]
        columns = seeds, seeds, subjects, names, male.astype(float)
        known = np.isin(subjects, draw.train)
        groups = {group: rows for group, rows in [("known", known), ("unknown", ~known)] if rows.any()}
        for name, files, extra, tuned in _judge(features, systems, fitted, draw, condition):
            outcome.tuned[name, condition] = tuned
            for group, rows in groups.items():
                share = len(set(subjects[rows])) / len(draw.train)
                table = Predictions(GENDER, share, *columns, two_classes(files), seeds * np.nan, extra)
                outcome.predictions[name, condition, group] = table.take(rows)
    return outcome
