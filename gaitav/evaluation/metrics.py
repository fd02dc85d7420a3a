"""Scores of a two-class decision. `labels` are 1 for the positive class; `probabilities` are of that class."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gaitav.errors import GaitavError

__all__ = [
    "RocBand",
    "accuracy",
    "binary_metrics",
    "confusion_matrix",
    "decide",
    "roc_band",
    "roc_curve",
    "summarise",
]


class RocBand(NamedTuple):
    false_positive_rate: np.ndarray
    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray


def decide(probabilities: ArrayLike | float) -> np.ndarray:
    """True for the positive class. An exact 0.5 is negative, as with `argmax`."""
    probabilities = np.asarray(probabilities)
    if not np.isfinite(probabilities).all():
        raise GaitavError("a probability is NaN or infinite, so no figure is computed")
    return np.asarray(probabilities > 0.5)


def accuracy(labels: ArrayLike, probabilities: ArrayLike) -> float:
    matrix = confusion_matrix(labels, probabilities)
    if not matrix.sum():
        raise GaitavError("an accuracy needs at least one prediction")
    return float(matrix.trace() / matrix.sum())


def confusion_matrix(labels: ArrayLike, probabilities: ArrayLike) -> np.ndarray:
    """Counts as `[true class, decided class]`, negative class first."""
    cells = 2 * np.asarray(labels, dtype=int) + decide(probabilities)
    return np.bincount(cells, minlength=4).reshape(2, 2)


def binary_metrics(labels: ArrayLike, probabilities: ArrayLike) -> dict[str, float]:
    """Accuracy, sensitivity, specificity, F1, AUC and balanced accuracy. Both classes must be present."""
    (true_negative, false_positive), (false_negative, true_positive) = confusion_matrix(labels, probabilities)
    false_positive_rate, true_positive_rate = roc_curve(labels, probabilities)
    sensitivity = true_positive / (true_positive + false_negative)
    specificity = true_negative / (true_negative + false_positive)
    return {
        "accuracy": accuracy(labels, probabilities),
        "sensitivity": float(sensitivity),
        "specificity": float(specificity),
        "f1": float(2 * true_positive / (2 * true_positive + false_positive + false_negative)),
        "auc": float(np.trapezoid(true_positive_rate, false_positive_rate)),
        "balanced_accuracy": float(sensitivity + specificity) / 2,
    }


def roc_curve(labels: ArrayLike, scores: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The false and true positive rates at every threshold, from (0, 0) to (1, 1)."""
    positive = np.asarray(labels, dtype=bool)
    if positive.all() or not positive.any():
        raise GaitavError("sensitivity, specificity and ROC curves need examples of both classes")
    thresholds, rank = np.unique(-np.asarray(scores, dtype=float), return_inverse=True)

    def rate(members: np.ndarray) -> np.ndarray:
        passed = np.bincount(rank[members], minlength=len(thresholds)).cumsum()
        return np.concatenate([[0], passed / passed[-1]])

    return rate(~positive), rate(positive)


def roc_band(curves: Sequence[tuple[np.ndarray, np.ndarray]], points: int = 101) -> RocBand:
    """The curves' vertical average, with their pointwise 2.5th and 97.5th percentiles.

    The band shows how splits vary. It is no confidence interval of the mean, since splits share subjects.
    """
    grid = np.linspace(0, 1, points)
    # The nudge puts a grid point that meets a vertical step on its top, whatever the rounding.
    rates = np.array([np.interp(grid + 1e-12, *curve) for curve in curves])
    return RocBand(grid, rates.mean(axis=0), *np.percentile(rates, [2.5, 97.5], axis=0))


def summarise(values: Sequence[float]) -> dict:
    """`{"mean", "std", "values"}` over splits. The deviation is the sample's, and None for one split."""
    std = float(np.std(values, ddof=1)) if len(values) > 1 else None
    return {"mean": float(np.mean(values)), "std": std, "values": [float(value) for value in values]}
