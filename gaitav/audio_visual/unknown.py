"""Figures on the test subjects who are unknown from training: intervals, and how far probabilities hold."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from gaitav.audio_visual.features import Features
from gaitav.audio_visual.predict import Outcome, conditions_of
from gaitav.audio_visual.protocol import Draw, role_mask
from gaitav.audio_visual.scores import or_half
from gaitav.evaluation.calibration import trust_summary
from gaitav.evaluation.intervals import mean_interval
from gaitav.evaluation.metrics import decide
from gaitav.io.takes import Recording

__all__ = ["accuracy_interval", "score_unknown", "unknown_files"]

Judged = tuple[Draw, Sequence[Recording], np.ndarray]  # a draw, its files, and their probabilities


def unknown_files(features: Features, draw: Draw, condition: str) -> tuple[np.ndarray, list[Recording]]:
    """Which of a `Prediction`'s files are of unknown subjects, and those recordings."""
    tested = list(
        itertools.compress(features.recordings, role_mask(features.recordings, draw, "test", condition))
    )
    unknown = ~np.isin([recording.subject for recording in tested], draw.train)
    return unknown, list(itertools.compress(tested, unknown))


def accuracy_interval(draws: Sequence[Judged]) -> dict[str, float]:
    """The `mean` over draws, with the `low` and `high` ends of a 95% interval that respects subjects."""
    rows = [
        (decided == recording.male, draw.seed, recording.subject)
        for draw, recordings, probabilities in draws
        for recording, decided in zip(recordings, decide(or_half(probabilities)), strict=True)
    ]
    draw, recordings, _ = draws[0]
    right, seeds, subjects = map(np.array, zip(*rows, strict=True))
    interval = mean_interval(right, seeds, subjects, len({r.subject for r in recordings}) / len(draw.train))
    return interval.within(0, 1)._asdict()


def score_unknown(features: Features, outcomes: Sequence[Outcome]) -> dict[str, dict]:
    """`[system][condition]` holds an `accuracy_interval` under "accuracy", beside a `trust_summary`'s entries."""
    scores: dict[str, dict[str, Any]] = {system: {} for system in outcomes[0].predictions}
    for condition in conditions_of(features):
        files = [unknown_files(features, outcome.draw, condition) for outcome in outcomes]
        labels = [[recording.male for recording in recordings] for _, recordings in files]
        for system in scores:
            draws = [
                (outcome.draw, recordings, or_half(outcome.predictions[system][condition].files[unknown]))
                for outcome, (unknown, recordings) in zip(outcomes, files, strict=True)
            ]
            trust = trust_summary(labels, [probabilities for *_, probabilities in draws])
            scores[system][condition] = {"accuracy": accuracy_interval(draws), **trust}
    return scores
