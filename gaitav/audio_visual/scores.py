"""The one evaluation's figures, arranged by the paper's systems, conditions, levels and groups."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gaitav.audio_visual.features import Features
from gaitav.audio_visual.predict import Outcome
from gaitav.audio_visual.protocol import ROLES, Draw, conditions_of, role_mask
from gaitav.audio_visual.systems import SYSTEMS
from gaitav.evaluation.metrics import summarise, two_classes
from gaitav.evaluation.predictions import Key, Predictions, joined, per_subject
from gaitav.evaluation.summary import diagnostics, row_scores, summarise_level

__all__ = ["INSTANCES", "accuracy_interval", "all_draws", "score", "set_sizes"]

INSTANCES = {"audio": "frame", "visual": "image"}


def all_draws(outcomes: Sequence[Outcome]) -> dict[Key, Predictions]:
    return {
        key: joined([outcome.predictions[key] for outcome in outcomes]) for key in outcomes[0].predictions
    }


def accuracy_interval(level: Mapping[str, Any]) -> dict[str, float]:
    return {end: level["accuracy"][end] for end in ("mean", "low", "high")}


def _per_instance(files: Predictions) -> Predictions:
    """A row for each frame or image. Numbers stand for the names, which would be slow to sort."""
    rows, places = np.nonzero(counted := files.extra["counted"])
    subject, recording = (
        np.unique(names, return_inverse=True)[1] for names in (files.subject, files.recording)
    )
    return (
        files._replace(subject=subject, extra={})
        .take(rows)
        ._replace(
            recording=recording[rows] * counted.shape[1] + places,
            answers=two_classes(files.extra["instances"][counted]),
        )
    )


def score(outcomes: Sequence[Outcome]) -> dict[str, dict]:
    """What `results.json` holds under "scores" and "unknown_subjects"."""
    table, scores, unknown = all_draws(outcomes), defaultdict[str, dict](dict), defaultdict[str, dict](dict)
    for (system, condition), tuned in outcomes[0].tuned.items():
        groups = {
            g: table[system, condition, g] for g in ("known", "unknown") if (system, condition, g) in table
        }
        parts = list(groups.values())
        everyone = joined(parts)._replace(test_to_train=sum(part.test_to_train for part in parts))
        levels = {"file": lambda files: files, "subject": per_subject}
        if everyone.extra:
            levels[INSTANCES[SYSTEMS[system].modality]] = _per_instance
        entry: dict[str, Any] = {
            level: {
                group: summarise_level(rows_of(files)) for group, files in {"all": everyone, **groups}.items()
            }
            for level, rows_of in levels.items()
        }
        unanswered = row_scores(everyone, "unanswered")
        entry["undecided_files"] = summarise(
            [unanswered[everyone.split == o.draw.seed].sum() for o in outcomes]
        )
        entry |= {name: summarise([o.tuned[system, condition][name] for o in outcomes]) for name in tuned}
        scores[system][condition] = entry
        trust = diagnostics(groups["unknown"]).get("trust", {})
        unknown[system][condition] = {"accuracy": accuracy_interval(entry["file"]["unknown"]), **trust}
    return {"scores": dict(scores), "unknown_subjects": dict(unknown)}


def set_sizes(features: Features, draw: Draw) -> list[dict[str, Any]]:
    """The paper's Table 1 for one draw, with what voice and face detection found in each set."""
    found = {"images": features.images} if features.images.any() else {}
    for name, block in sorted(features.blocks.items(), key=lambda item: item[0] != "face"):
        found["images_with_a_face" if name == "face" else "voiced_frames"] = np.isfinite(block[..., 0]).sum(
            axis=1
        )
    sizes, tests = [], itertools.product(ROLES[1:], conditions_of(features.recordings))
    for role, condition in [("train", "controlled"), *tests]:
        mask = role_mask(features.recordings, draw, role, condition)
        people = {r.subject.id: r.subject.gender for r in itertools.compress(features.recordings, mask)}
        counts = {
            **dict(sorted(Counter(people.values()).items())),
            "known": len(set(people) & set(draw.train)),
            "files": int(mask.sum()),
            **{name: int(count[mask].sum()) for name, count in found.items()},
        }
        sizes.append({"role": role, "condition": condition, **counts})
    return sizes
