"""The one evaluation's figures, arranged by the paper's systems, conditions, levels and groups."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gaitav.audio_visual.predict import Outcome
from gaitav.audio_visual.systems import SYSTEMS
from gaitav.evaluation.metrics import summarise, two_classes
from gaitav.evaluation.predictions import Key, Predictions, joined, per_subject
from gaitav.evaluation.summary import diagnostics, row_scores, summarise_level

__all__ = ["INSTANCES", "accuracy_interval", "all_draws", "score"]

INSTANCES = {"audio": "frame", "visual": "image"}


def all_draws(outcomes: Sequence[Outcome]) -> dict[Key, Predictions]:
    return {key: joined([each.predictions[key] for each in outcomes]) for key in outcomes[0].predictions}


def accuracy_interval(level: Mapping[str, Any]) -> dict[str, float]:
    return {end: level["accuracy"][end] for end in ("mean", "low", "high")}


def _per_instance(files: Predictions) -> Predictions:
    """A row for each frame or image. Numbers stand for the names, which would be slow to sort."""
    subject, file = (np.unique(names, return_inverse=True)[1] for names in (files.subject, files.recording))
    rows, places = np.nonzero(counted := files.extra["counted"])
    repeated = files._replace(subject=subject, recording=file * counted.shape[1], extra={}).take(rows)
    answers = two_classes(files.extra["instances"][counted])
    return repeated._replace(recording=repeated.recording + places, answers=answers)


def _entry(system: str, groups: Mapping[str, Predictions]) -> dict[str, Any]:
    share = sum(files.test_to_train for files in groups.values())
    everyone, entry = joined([*groups.values()])._replace(test_to_train=share), defaultdict[str, Any](dict)
    for group, files in {"all": everyone, **groups}.items():
        entry["file"][group] = summarise_level(files)
        entry["subject"][group] = summarise_level(per_subject(files))
        if files.extra:
            entry[INSTANCES[SYSTEMS[system].modality]][group] = summarise_level(_per_instance(files))
    _, draws = np.unique(everyone.split, return_inverse=True)
    unanswered = np.bincount(draws, row_scores(everyone, "unanswered"))
    return {**entry, "undecided_files": summarise(unanswered.tolist())}


def score(outcomes: Sequence[Outcome]) -> dict[str, dict]:
    """What `results.json` holds under "scores" and "unknown_subjects"."""
    table, scores, unknown = all_draws(outcomes), defaultdict[str, dict](dict), defaultdict[str, dict](dict)
    for (system, condition), tuned in outcomes[0].tuned.items():
        groups = {key[2]: files for key, files in table.items() if key[:2] == (system, condition)}
        chosen = {name: summarise([o.tuned[system, condition][name] for o in outcomes]) for name in tuned}
        entry = scores[system][condition] = _entry(system, groups) | chosen
        trust = diagnostics(groups["unknown"]).get("trust", {})
        unknown[system][condition] = {"accuracy": accuracy_interval(entry["file"]["unknown"]), **trust}
    return {"scores": dict(scores), "unknown_subjects": dict(unknown)}
