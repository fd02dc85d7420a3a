"""One draw: trains each system, tunes it for each condition, and fuses the modalities."""

import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from gaitav import svm
from gaitav.audio_visual.features import Features
from gaitav.audio_visual.protocol import Draw, role_mask
from gaitav.audio_visual.robust import RobustModel, probability
from gaitav.audio_visual.robust_training import FACE, VOICE, fit_views
from gaitav.audio_visual.systems import ROBUST, SYSTEMS, Fusion, MeanSystem, SvmSystem, fusions
from gaitav.errors import GaitavError
from gaitav.fusion import RULES, bayes_rule, fuse, sum_rule, tune_weight
from gaitav.io.takes import CONDITIONS
from gaitav.spans import thinned

__all__ = ["Outcome", "Prediction", "conditions_of", "examples", "predict_draw"]


class Prediction(NamedTuple):
    """A system's probabilities of "male" on the test recordings of one condition. NaN is no evidence."""

    files: np.ndarray
    instances: np.ndarray | None  # (recordings, frames or images); fusions and `robust` have none
    tuned: dict[str, float]  # what the development set chose


class Outcome(NamedTuple):
    draw: Draw
    predictions: dict[str, dict[str, Prediction]]  # by system, then condition
    projections: dict[str, svm.Projection]  # by system
    models: dict[str, RobustModel]  # by system


def conditions_of(features: Features) -> list[str]:
    return [name for name in CONDITIONS if any(r.condition == name for r in features.recordings)]


def examples(features: Features, system: SvmSystem, mask: np.ndarray) -> tuple[svm.Examples, np.ndarray]:
    """The masked recordings' voiced frames or faces, and the (recording, instance) places that they fill."""
    values = np.concatenate([features.blocks[name][mask] for name in system.blocks], axis=-1)
    filled = ~np.isnan(values[..., 0])
    owners = np.flatnonzero(mask)[np.nonzero(filled)[0]]
    labels, subjects = map(np.array, zip(*((r.male, r.subject) for r in features.recordings), strict=True))
    return svm.Examples(values[filled], labels[owners], subjects[owners]), filled


def _fit(features: Features, name: str, draw: Draw, grid: svm.Grid) -> dict[str, svm.Classifier]:
    system = SYSTEMS[name]
    assert isinstance(system, SvmSystem)
    train, _ = examples(features, system, role_mask(features.recordings, draw, "train"))
    # Neighbouring frames overlap, so even thinning loses little.
    train = svm.Examples(*(thinned(column, svm.MAX_EXAMPLES) for column in train))
    development = {
        condition: examples(features, system, role_mask(features.recordings, draw, "development", condition))[
            0
        ]
        for condition in conditions_of(features)
    }
    try:
        return svm.fit(train, development, grid, system.fit_projection)
    except GaitavError as error:
        evidence = "voiced speech" if system.modality == "audio" else "a face"
        raise GaitavError(f"{name}, seed {draw.seed}, on the recordings with {evidence}: {error}") from error


def _fit_robust(features: Features, name: str, draw: Draw) -> RobustModel:
    mask = role_mask(features.recordings, draw, "train")
    views = list(itertools.compress(features.views[name], mask))
    recordings = list(itertools.compress(features.recordings, mask))
    recipe = VOICE if ROBUST[name].modality == "audio" else FACE
    try:
        return fit_views(views, [r.male for r in recordings], [r.subject for r in recordings], recipe)
    except GaitavError as error:
        raise GaitavError(f"{name}, seed {draw.seed}: {error}") from error


def _robust_probabilities(
    features: Features, models: dict[str, RobustModel], test: np.ndarray
) -> dict[str, np.ndarray]:
    files = {
        name: np.array(
            [probability(model, view) for (view,) in itertools.compress(features.views[name], test)]
        )
        for name, model in models.items()
    }
    return {**files, "robust": bayes_rule(np.column_stack([*files.values()]))} if len(files) > 1 else files


def _fused(
    fusion: Fusion, instances: dict[str, np.ndarray], labels: np.ndarray, tuning: np.ndarray
) -> Prediction:
    rule = RULES[fusion.rule]
    voice, face = rule(instances[fusion.audio]), rule(instances[fusion.visual])
    weight = tune_weight(voice[tuning], face[tuning], labels[tuning], rule) if fusion.tuned else 0.5
    fused = fuse(voice[~tuning], face[~tuning], rule, weight)
    return Prediction(fused, None, {"audio_weight": weight} if fusion.tuned else {})


def predict_draw(
    features: Features,
    systems: Sequence[str],
    draw: Draw,
    grid: svm.Grid,
    on_trained: Callable[[], object] = lambda: None,
) -> Outcome:
    """Runs `systems`, as `select_systems` orders them, and their fusions. `on_trained` is called after each."""
    classifiers, models = {}, {}
    for name in systems:
        if isinstance(SYSTEMS[name], SvmSystem):
            classifiers[name] = _fit(features, name, draw, grid)
        elif name in features.views:
            models[name] = _fit_robust(features, name, draw)
        on_trained()

    predictions: dict[str, dict[str, Prediction]] = {}
    for condition in conditions_of(features):
        development, test = (
            role_mask(features.recordings, draw, r, condition) for r in ("development", "test")
        )
        held_out = development | test
        tuning = development[held_out]
        instances: dict[str, np.ndarray] = {}
        robust = _robust_probabilities(features, models, test)
        for name in systems:
            system, tuned = SYSTEMS[name], {}
            if name in ROBUST:
                predictions.setdefault(name, {})[condition] = Prediction(robust[name], None, {})
                continue
            if isinstance(system, MeanSystem):
                instances[name] = sum_rule(np.stack([instances[part] for part in system.parts], axis=-1))
            elif isinstance(system, SvmSystem):
                classifier = classifiers[name][condition]
                scored, filled = examples(features, system, held_out)
                instances[name] = np.full(filled.shape, np.nan)
                instances[name][filled] = svm.probability(classifier, scored.features)
                tuned = {"C": classifier.cost, "relative_gamma": classifier.relative_gamma}
            tested = instances[name][~tuning]
            predictions.setdefault(name, {})[condition] = Prediction(sum_rule(tested), tested, tuned)
        labels = np.array([recording.male for recording in features.recordings])[held_out]
        for fusion in fusions(systems):
            predictions.setdefault(fusion.name, {})[condition] = _fused(fusion, instances, labels, tuning)
    projections = {name: by["controlled"].projection for name, by in classifiers.items()}
    return Outcome(draw, predictions, projections, models)
