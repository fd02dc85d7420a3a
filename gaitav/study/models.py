"""From the fits of one split to a model with its card."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gaitav import __version__
from gaitav.evaluation.predictions import Predictions
from gaitav.evaluation.summary import group_errors, summarise_predictions
from gaitav.io.recordings import Subject
from gaitav.methods.model import Model, Part
from gaitav.study.fits import EVERYONE, Result
from gaitav.study.plan import Experiment, Plan

__all__ = ["answering", "expectation", "split_model"]

_FEWEST = 5  # subjects of a group; the figure of fewer says nothing, but about those very people


def expectation(predictions: Predictions, subjects: Mapping[str, Subject]) -> dict[str, Any]:
    """What a card says of one system and target. It names no subject."""
    errors = {
        name: group
        for name, group in group_errors(predictions, subjects).items()
        if group["subjects"] >= _FEWEST
    }
    return {"scores": summarise_predictions(predictions), "errors": errors}


def answering(experiments: Sequence[Experiment]) -> dict[str, Experiment]:
    """By target, the experiment that speaks for it: the one on all subjects, or else the first."""
    chosen: dict[str, Experiment] = {}
    for experiment in sorted(experiments, key=lambda each: each.group != "all"):
        chosen.setdefault(experiment.target.name, experiment)
    return chosen


def split_model(
    plan: Plan,
    split: int,
    results: Mapping[str, Result],
    expected: Mapping[str, Mapping[str, Any]],
    notes: Sequence[str] = (),
) -> Model:
    """`results` are by experiment, and `expected` has an `expectation` by system and target."""
    chosen = answering([experiment for experiment in plan.experiments if experiment.name in results])

    def parts(modality: str) -> list[Part]:
        served: dict[int, list[str]] = {}
        for name, result in results.items():
            served.setdefault(id(result.fits.get(modality)), []).append(name)
        found = []
        for names in served.values():
            targets = tuple(target for target, experiment in chosen.items() if experiment.name in names)
            fit = results[names[0]].fits.get(modality)
            if fit and (targets or not fit.windows):  # a group's own classifier is in its checkpoint
                found.append(Part(fit.system(), targets, tuple(names)))
        return found

    def beaten(modality: str, target: str) -> bool:
        return (
            target in expected.get(modality, {})
            and expected[modality][target]["scores"]["recording"]["beats_baseline"]
        )

    card = {
        "gaitav": __version__,
        "data": plan.corpus.description,
        "synthetic": plan.corpus.synthetic,
        "fingerprint": plan.identity["data_fingerprint"],
        "method": plan.title,
        "split": None if split == EVERYONE else split,
        "targets": [experiment.target for experiment in chosen.values()],
        "weights": {target: results[experiment.name].weights for target, experiment in chosen.items()},
        "withheld": {
            modality: [
                t
                for t, each in chosen.items()
                if modality in results[each.name].fits and not beaten(modality, t)
            ]
            for modality in plan.targets
        },
        "medians": {
            name: float(view.baseline[0])
            for name, each in chosen.items()
            for views in results[each.name].scored.values()
            for view in views.values()
            if not each.target.classes and len(view.baseline)
        },
        "expected": expected,
        "notes": list(notes),
        "unstorable": ", ".join(method.name for method in plan.methods if not method.storable),
    }
    seen = zip(plan.data.recordings, plan.data.rows, strict=True)
    digests = [
        d
        for recording, row in seen
        if plan.splits[split].get(recording.subject.id) != "test"
        for d in row.digests
    ]
    systems = {modality: functools.cache(functools.partial(parts, modality)) for modality in plan.targets}
    return Model(card, systems, np.unique(np.array(digests, np.int64)))
