"""How far probabilities can be trusted. `labels` are 1 for the positive class, and `probabilities` are its.

With a column of probabilities for each class, `labels` are the classes' places.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gaitav.errors import GaitavError
from gaitav.evaluation.metrics import summarise, two_classes

__all__ = [
    "COVERAGES",
    "Reliability",
    "accuracy_by_coverage",
    "calibration_error",
    "reliability",
    "trust_summary",
]

COVERAGES = np.linspace(0.1, 1, 19)
_BINS = 10


class Reliability(NamedTuple):
    """One entry for each bin that is not empty."""

    stated: np.ndarray  # the mean probability
    observed: np.ndarray  # the share that came true
    examples: np.ndarray


def reliability(labels: ArrayLike, probabilities: ArrayLike) -> Reliability:
    """Stated against observed shares of the positive class, in ten bins of equal width."""
    probabilities = np.asarray(probabilities, float)
    bins = np.searchsorted(np.linspace(0, 1, _BINS + 1)[1:-1], probabilities)
    _, bins, count = np.unique(bins, return_inverse=True, return_counts=True)
    observed = np.bincount(bins, np.asarray(labels, float)) / count
    return Reliability(np.bincount(bins, probabilities) / count, observed, count)


def calibration_error(labels: ArrayLike, probabilities: ArrayLike) -> float:
    """The expected calibration error: the mean gap between a decision's confidence and its accuracy.

    Confidences fall into bins 0.1 wide. Sampling noise biases it upward on small sets.

    Reference: Guo, Pleiss, Sun and Weinberger, "On calibration of modern neural networks", 2017.
    """
    stated, observed, count = reliability(*_correct_and_confidence(labels, probabilities))
    return float(np.average(np.abs(stated - observed), weights=count))


def accuracy_by_coverage(labels: ArrayLike, probabilities: ArrayLike) -> np.ndarray:
    """The accuracy on the most confident share of the examples, for each share in `COVERAGES`."""
    correct, confidence = _correct_and_confidence(labels, probabilities)
    # Equally confident examples count as one group, so that their order cannot matter.
    _, group = np.unique(-confidence, return_inverse=True)
    answered, right = (np.append(0, np.bincount(group, weights).cumsum()) for weights in (None, correct))
    return np.interp(COVERAGES * len(correct), answered, right) / (COVERAGES * len(correct))


def trust_summary(labels: Sequence[ArrayLike], probabilities: Sequence[ArrayLike]) -> dict[str, Any]:
    """From each split's true classes and answers, what `gaitav.report.calibration_plots` draws."""
    pooled = np.concatenate(labels), np.concatenate(probabilities)  # type: ignore[arg-type]
    # Of two classes, the diagram shows the positive one; of more, each decision's confidence.
    stated = (pooled[0], pooled[1][:, 1]) if pooled[1].shape[1] == 2 else _correct_and_confidence(*pooled)
    return {
        "calibration_error": summarise(list(map(calibration_error, labels, probabilities))),
        "pooled_calibration_error": calibration_error(*pooled),
        "reliability": reliability(*stated)._asdict(),
        "coverage": {
            "share": COVERAGES,
            "accuracy": np.mean(list(map(accuracy_by_coverage, labels, probabilities)), axis=0),
        },
    }


def _correct_and_confidence(labels: ArrayLike, probabilities: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    answers = two_classes(probabilities) if np.ndim(probabilities) == 1 else np.asarray(probabilities, float)
    if not np.isfinite(answers).all():
        raise GaitavError("a probability is NaN or infinite, so no figure is computed")
    return answers.argmax(axis=1) == np.asarray(labels), answers.max(axis=1)
