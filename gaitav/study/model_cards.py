"""From the fits of one split to a model with its card."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gaitav import __version__
from gaitav.evaluation.predictions import Predictions
from gaitav.evaluation.summary import group_errors, summarise_predictions
from gaitav.io.recordings import Corpus, Groups
from gaitav.methods.model import Model, Part
from gaitav.study.fits import EVERYONE, Result
from gaitav.study.plan import Experiment, Plan
from gaitav.targets import Target

__all__ = ["answering", "expectation", "new_card", "split_model"]

_FEWEST = 5  # subjects of a group; the figure of fewer says nothing, but about those very people


def expectation(predictions: Predictions, subjects: Mapping[str, Groups]) -> dict[str, Any]:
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


def new_card(
    corpus: Corpus,
    fingerprint: str,
    method: str,
    split: int,
    weights: Mapping[Target, Mapping[str, float]],
    expected: Mapping[str, Mapping[str, Any]],
) -> dict[str, Any]:
    """`weights` has the modalities that learned each target, and `expected` an `expectation` by system and target."""
    withheld: dict[str, list[str]] = {modality: [] for each in weights.values() for modality in each}
    for (name, *_), modalities in weights.items():
        for modality in modalities:
            figures = expected.get(modality, {}).get(name)
            withheld[modality] += (
                [] if figures and figures["scores"]["recording"]["beats_baseline"] else [name]
            )
    return {
        "gaitav": __version__,
        "data": corpus.description,
        "synthetic": corpus.synthetic,
        "fingerprint": fingerprint,
        "method": method,
        "split": None if split == EVERYONE else split,
        "targets": list(weights),
        "weights": {target.name: each for target, each in weights.items()},
        "withheld": withheld,
        "expected": expected,
        "notes": [],
    }


def split_model(
    plan: Plan,
    split: int,
    results: Mapping[str, Result],
    expected: Mapping[str, Mapping[str, Any]],
    notes: Sequence[str] = (),
) -> Model:
    """`results` are by experiment."""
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

    domains = next(iter(results.values())).domains
    weights = {each.target: results[each.name].weights for each in chosen.values()}
    card = new_card(plan.corpus, plan.identity["data_fingerprint"], plan.title, split, weights, expected) | {
        "medians": {
            name: float(view.baseline[0])
            for name, each in chosen.items()
            for views in results[each.name].scored.values()
            for view in views.values()
            if not each.target.classes and len(view.baseline)
        },
        "positions": domains["gait"].positions if "gait" in domains else [],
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
    for method in (each for each in plan.methods if each.origin):
        card = _with_origin(card, method.origin, method.modality)
        digests += [] if method.origin.trained_on is None else method.origin.trained_on.tolist()
    return Model(card, systems, np.unique(np.array(digests, np.int64)), domains)


def _with_origin(card: dict[str, Any], origin: Model, modality: str) -> dict[str, Any]:
    """A few subjects can prove no gain on the baseline. What the origin had proved stands, unless they deny it."""
    proved = {target.name for target in origin.targets if target in card["targets"]}
    proved &= {name for part in origin.systems[modality]() for name in part.targets}
    proved -= set(origin.card["withheld"].get(modality, ()))
    figures = card["expected"].get(modality, {})
    kept = [
        name
        for name in card["withheld"][modality]
        if name in proved and name in figures and figures[name]["scores"]["recording"]["gain"]["mean"] > 0
    ]
    notes = [
        f"From {modality}, it answers {', '.join(kept)} on the strength of the model that it started from."
    ] * bool(kept)
    return card | {
        "synthetic": card["synthetic"] or origin.card["synthetic"],
        "withheld": card["withheld"] | {modality: [n for n in card["withheld"][modality] if n not in kept]},
        "notes": card["notes"] + notes,
        "unknown_origin": card.get("unknown_origin") or not origin.knows_its_recordings,
        "credits": list(dict.fromkeys([*card.get("credits", []), *origin.card.get("credits", [])])),
    }
