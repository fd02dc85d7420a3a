"""Scores of answers, as `gaitav.targets.Target` describes them. No answer is a wrong one.

A metric gives each row a value, whose mean is the score: the score itself plus the row's first-order influence on
it. So one definition serves for the figure, its interval over subjects, and the paired difference of two methods.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gaitav.errors import GaitavError

__all__ = [
    "CLASS_METRICS",
    "NUMBER_METRICS",
    "RocBand",
    "binary_metrics",
    "confusion_matrix",
    "decide",
    "roc_band",
    "roc_curve",
    "summarise",
    "two_classes",
]

Metric = Callable[[np.ndarray, np.ndarray], np.ndarray]  # (truth, answers) -> a value for each row


class RocBand(NamedTuple):
    false_positive_rate: np.ndarray
    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray


def two_classes(probabilities: ArrayLike) -> np.ndarray:
    """Answers, from the probabilities of the positive class."""
    positive = np.asarray(probabilities, float)
    return np.stack([1 - positive, positive], axis=-1)


def decide(answers: np.ndarray) -> np.ndarray:
    """Each row's likeliest class; -1 for no answer, and for a tie, which favours no class."""
    alone = (answers == answers.max(axis=-1, keepdims=True)).sum(axis=-1) == 1
    return np.where(alone, answers.argmax(axis=-1), -1)


def confusion_matrix(truth: np.ndarray, answers: np.ndarray) -> np.ndarray:
    """Counts as `[true class, decided class]`. Rows without an answer are in no cell."""
    decided, classes = decide(answers), answers.shape[1]
    cells = (classes * truth.astype(int) + decided)[decided >= 0]
    return np.bincount(cells, minlength=classes**2).reshape(classes, classes)


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    if not (total := below.mean()):
        return np.full(len(below), np.nan)
    ratio = above.mean() / total
    return ratio + (above - ratio * below) / total


def _recall(truth: np.ndarray, answers: np.ndarray, label: int) -> np.ndarray:
    return _ratio((truth == label) & (decide(answers) == label), truth == label)


def _f1(truth: np.ndarray, answers: np.ndarray, label: int) -> np.ndarray:
    true, decided = truth == label, decide(answers) == label
    return _ratio(2.0 * (true & decided), true.astype(float) + decided)


def _auc(truth: np.ndarray, answers: np.ndarray, label: int) -> np.ndarray:
    """From DeLong's placements: the share of the other side that each row is ordered rightly against."""
    scores, positive = np.nan_to_num(answers[:, label], nan=1 / answers.shape[1]), truth == label
    if positive.all() or not positive.any():
        return np.full(len(truth), np.nan)

    def placements(side: np.ndarray, values: np.ndarray) -> np.ndarray:
        others = np.sort(values[~side])
        below = np.searchsorted(others, values, "left") + np.searchsorted(others, values, "right")
        return _ratio(side * below / (2 * len(others)), side)

    of_positives = placements(positive, scores)
    return of_positives + placements(~positive, -scores) - of_positives.mean()


def _over_classes(metric: Callable[..., np.ndarray], of_two: Sequence[int] = (1,)) -> Metric:
    def mean(truth: np.ndarray, answers: np.ndarray) -> np.ndarray:
        labels = of_two if answers.shape[1] == 2 else range(answers.shape[1])
        return np.mean([metric(truth, answers, label) for label in labels], axis=0)

    return mean


def _log_loss(truth: np.ndarray, answers: np.ndarray) -> np.ndarray:
    given = np.nan_to_num(answers, nan=1 / answers.shape[1])[np.arange(len(truth)), truth.astype(int)]
    return -np.log(given.clip(1e-7))


def _rmse(truth: np.ndarray, answers: np.ndarray) -> np.ndarray:
    squares = (answers[:, 0] - truth) ** 2
    root = np.sqrt(squares.mean())
    return root + (squares - root**2) / (2 * root or 1)


def _correlation(truth: np.ndarray, answers: np.ndarray) -> np.ndarray:
    x, y = ((each - each.mean()) / (each.std() or np.nan) for each in (truth, answers[:, 0]))
    r = np.mean(x * y)
    return r + x * y - r * (x**2 + y**2) / 2


# Of more than two classes, these are means over each class against the rest. A metric that cannot be had is NaN.
CLASS_METRICS: dict[str, Metric] = {
    "accuracy": lambda truth, answers: decide(answers) == truth,
    "sensitivity": _over_classes(_recall),
    "specificity": lambda truth, answers: _recall(truth, answers, 0 if answers.shape[1] == 2 else -2),
    "f1": _over_classes(_f1),
    "auc": _over_classes(_auc),
    "balanced_accuracy": _over_classes(_recall, (0, 1)),
    "log_loss": _log_loss,
}
NUMBER_METRICS: dict[str, Metric] = {
    "mae": lambda truth, answers: np.abs(answers[:, 0] - truth),
    "rmse": _rmse,
    "bias": lambda truth, answers: answers[:, 0] - truth,
    "correlation": _correlation,
    "coverage": lambda truth, answers: (answers[:, 1] <= truth) & (truth <= answers[:, 2]),
}


def binary_metrics(labels: ArrayLike, probabilities: ArrayLike) -> dict[str, float]:
    """Accuracy, sensitivity, specificity, F1, AUC and balanced accuracy. Both classes must be present.

    `labels` are 1 for the positive class, and `probabilities` are of that class.
    """
    truth, answers = _both_classes(labels).astype(int), two_classes(probabilities)
    if not np.isfinite(answers).all():
        raise GaitavError("a probability is NaN or infinite, so no figure is computed")
    names = [name for name in CLASS_METRICS if name != "log_loss"]
    return {name: float(CLASS_METRICS[name](truth, answers).mean()) for name in names}


def _both_classes(labels: ArrayLike) -> np.ndarray:
    positive = np.asarray(labels, dtype=bool)
    if positive.all() or not positive.any():
        raise GaitavError("sensitivity, specificity and ROC curves need examples of both classes")
    return positive


def roc_curve(labels: ArrayLike, scores: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The false and true positive rates at every threshold, from (0, 0) to (1, 1)."""
    positive = _both_classes(labels)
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
