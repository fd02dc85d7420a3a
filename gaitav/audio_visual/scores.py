"""From predictions to figures. What gave no evidence counts, with a probability of one half."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from gaitav.audio_visual.features import FRAMES_PER_FILE, Features
from gaitav.audio_visual.predict import Outcome, conditions_of
from gaitav.audio_visual.protocol import ROLES, Draw, role_mask
from gaitav.audio_visual.systems import SYSTEMS
from gaitav.evaluation.metrics import binary_metrics, summarise
from gaitav.io.takes import Recording

__all__ = ["INSTANCES", "PREDICTION_COLUMNS", "or_half", "prediction_rows", "score", "set_sizes"]

INSTANCES = {"audio": "frame", "visual": "image"}
PREDICTION_COLUMNS = ("system", "condition", "split", "subject", "recording", "known", "label", "probability")


def or_half(probabilities: np.ndarray) -> np.ndarray:
    return np.nan_to_num(probabilities, nan=0.5)


def _tested(features: Features, draw: Draw) -> dict[str, tuple[np.ndarray, list[Recording]]]:
    masks = {name: role_mask(features.recordings, draw, "test", name) for name in conditions_of(features)}
    return {name: (mask, list(itertools.compress(features.recordings, mask))) for name, mask in masks.items()}


def _counted(instances: np.ndarray, modality: str, images: np.ndarray) -> np.ndarray:
    """How many instances of each file count: every image, or every voiced frame, and for a mute file 130."""
    if modality == "visual":
        return np.maximum(images, 1)
    voiced = np.sum(~np.isnan(instances), axis=1)
    return np.where(voiced > 0, voiced, FRAMES_PER_FILE)


def _by_group(probabilities: np.ndarray, labels: np.ndarray, known: np.ndarray) -> dict[str, dict]:
    groups = {"all": np.ones_like(known), "known": known, "unknown": ~known}
    return {
        name: binary_metrics(labels[rows], or_half(probabilities[rows]))
        for name, rows in groups.items()
        if rows.any()
    }


def _score_draw(features: Features, outcome: Outcome) -> dict[str, dict]:
    scores: dict[str, dict] = {system: {} for system in outcome.predictions}
    for condition, (mask, recordings) in _tested(features, outcome.draw).items():
        labels = np.array([recording.male for recording in recordings])
        known = np.isin([recording.subject for recording in recordings], outcome.draw.train)
        for system, predictions in outcome.predictions.items():
            files, instances, tuned = predictions[condition]
            entry = {
                "file": _by_group(files, labels, known),
                "undecided_files": float(np.isnan(files).sum()),
                **tuned,
            }
            if instances is not None:
                modality = SYSTEMS[system].modality
                counts = _counted(instances, modality, features.images[mask])
                counted = instances[np.arange(instances.shape[1]) < counts[:, None]]
                entry[INSTANCES[modality]] = _by_group(counted, labels.repeat(counts), known.repeat(counts))
            scores[system][condition] = entry
    return scores


def score(features: Features, outcomes: Sequence[Outcome]) -> dict[str, dict]:
    """Summaries over draws, as `[system][condition][file|frame|image][all|known|unknown][metric]`.

    Beside the levels stand `undecided_files` and whatever the development set chose.
    """

    def over_draws(*draws: Any) -> dict:
        if not isinstance(draws[0], dict):
            return summarise(draws)
        return {key: over_draws(*(draw[key] for draw in draws)) for key in draws[0]}

    return over_draws(*(_score_draw(features, outcome) for outcome in outcomes))


def prediction_rows(features: Features, outcomes: Sequence[Outcome]) -> Iterator[tuple]:
    """A row of `PREDICTION_COLUMNS` for each system and test recording."""
    for draw, predictions, *_ in outcomes:
        known = set(draw.train)
        for condition, (_, recordings) in _tested(features, draw).items():
            for system in predictions:
                for r, p in zip(
                    recordings, or_half(predictions[system][condition].files).tolist(), strict=True
                ):
                    yield (
                        system,
                        condition,
                        draw.seed,
                        r.subject,
                        r.name,
                        int(r.subject in known),
                        int(r.male),
                        p,
                    )


def set_sizes(features: Features, draw: Draw) -> list[dict[str, Any]]:
    """The paper's Table 1 for one draw, with what voice and face detection found in each set."""
    found = {
        "images_with_a_face" if name == "face" else "voiced_frames": np.sum(~np.isnan(block[..., 0]), axis=1)
        for name, block in features.blocks.items()
    }
    sizes = []
    for role, condition in [("train", "controlled"), *itertools.product(ROLES[1:], conditions_of(features))]:
        mask = role_mask(features.recordings, draw, role, condition)
        people = {r.subject: r.male for r in itertools.compress(features.recordings, mask)}
        counts = {
            "female": len(people) - sum(people.values()),
            "male": sum(people.values()),
            "known": len(set(people) & set(draw.train)),
            "files": int(mask.sum()),
            "images": int(features.images[mask].sum()),
            **{name: int(count[mask].sum()) for name, count in sorted(found.items())},
        }
        sizes.append({"role": role, "condition": condition, **counts})
    return sizes
