"""From the networks' predictions to every figure that a gait run reports."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gaitav.evaluation.metrics import binary_metrics, confusion_matrix, roc_band, roc_curve, summarise
from gaitav.gait.protocol import Experiment
from gaitav.gait.training import Progress
from gaitav.io.recordings import Subject

__all__ = ["AGE_BANDS", "Predictions", "SplitResult", "count_subjects", "summarise_experiment"]

AGE_BANDS = ("0-9", "10-19", "20-29", "30-39", "40-49", "50+")
_CURVE_POINTS = 50


class Predictions(NamedTuple):
    recording: np.ndarray  # by number in the corpus
    start: np.ndarray  # a window's first sample, or 0 for a whole recording
    label: np.ndarray
    probability: np.ndarray


class SplitResult(NamedTuple):
    """One experiment on one split."""

    predictions: dict[str, dict[str, Predictions]]  # by role, then by level: "recording" or "window"
    progress: Progress


def count_subjects(subjects: Sequence[Subject]) -> dict[str, dict[str, int]]:
    """Women and men in each age group and age band."""
    counts = {group: {"female": 0, "male": 0} for group in ("teen", "adult", *AGE_BANDS)}
    for subject in subjects:
        for group in (subject.age_group, AGE_BANDS[min(int(subject.age // 10), len(AGE_BANDS) - 1)]):
            counts[group][subject.gender] += 1
    return counts


def summarise_experiment(
    experiment: Experiment, splits: Sequence[SplitResult], epochs: int
) -> dict[str, Any]:
    summary: dict[str, Any] = {
        "task": experiment.task,
        "group": experiment.group,
        "classes": experiment.classes,
    }
    for role, levels in splits[0].predictions.items():
        summary[role] = {
            level: _summarise_level(
                [split.predictions[role][level] for split in splits if role in split.predictions]
            )
            for level in levels
        }
    tested = [split.predictions["test"]["recording"] for split in splits]
    negative, positive = experiment.classes
    curves = {
        positive: [roc_curve(each.label, each.probability) for each in tested],
        negative: [roc_curve(1 - each.label, -each.probability) for each in tested],
    }
    summary["roc"] = {name: roc_band(each)._asdict() for name, each in curves.items()}
    summary["learning"] = _learning_curves([split.progress for split in splits], epochs)
    return summary


def _summarise_level(splits: Sequence[Predictions]) -> dict[str, Any]:
    scores = [binary_metrics(each.label, each.probability) for each in splits]
    return {
        **{metric: summarise([score[metric] for score in scores]) for metric in scores[0]},
        "confusion": sum(confusion_matrix(each.label, each.probability) for each in splits),
    }


def _learning_curves(splits: Sequence[Progress], epochs: int) -> dict[str, Any]:
    """Each split's loss and accuracy, averaged over equal parts of its training."""
    points = min(_CURVE_POINTS, *(len(split.loss) for split in splits))
    curves = {
        name: [
            [float(part.mean()) for part in np.array_split(getattr(split, name), points)] for split in splits
        ]
        for name in Progress._fields
    }
    return {"epoch": (np.arange(points) + 0.5) / points * epochs, **curves}
