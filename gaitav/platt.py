"""Platt's sigmoid, from a classifier's scores to log-odds."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float
from scipy import optimize, special

__all__ = ["Sigmoid", "fit_sigmoid"]

# In log-odds per standard deviation of the scores. Useless scores end here, with probabilities near 1/2.
_MIN_SLOPE = 1e-2


class Sigmoid(NamedTuple):
    """The log-odds of the positive class are `slope * score + offset`."""

    slope: float
    offset: float


def fit_sigmoid(scores: Float[np.ndarray, " n"], labels: Bool[np.ndarray, " n"]) -> Sigmoid:
    """Fits Platt's sigmoid to scores of examples that the classifier did not train on.

    It minimises the cross-entropy against Platt's smoothed targets, (N+ + 1) / (N+ + 2) and 1 / (N- + 2).
    Unlike LIBSVM's, the slope is kept positive, so that a few unlucky examples never reverse the classifier,
    and both classes weigh the same, so that the log-odds hold no prior that fusion would count twice.

    Reference: Platt, "Probabilistic outputs for support vector machines", 1999.
    """
    positives, negatives = labels.sum(), (~labels).sum()
    targets = np.where(labels, (positives + 1) / (positives + 2), 1 / (negatives + 2))
    weights = np.where(labels, 0.5 / positives, 0.5 / negatives)
    spread = float(scores.std()) or 1.0
    design = np.stack([scores / spread, np.ones(len(scores))], axis=1)

    def loss_and_gradient(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        log_odds = design @ parameters
        loss = np.sum(weights * (np.logaddexp(0, log_odds) - targets * log_odds))
        return float(loss), (weights * (special.expit(log_odds) - targets)) @ design

    bounds = [(_MIN_SLOPE, None), (None, None)]
    slope, offset = optimize.minimize(loss_and_gradient, [1.0, 0.0], jac=True, bounds=bounds, tol=1e-12).x
    return Sigmoid(float(slope / spread), float(offset))
