"""Combining class probabilities, across the frames of a file and across modalities.

Everything here is the probability of the positive class, and NaN stands for "no evidence": a padded frame,
an image with no face, a file with no voiced speech. What is missing has no vote.
"""

from collections.abc import Callable

import numpy as np
from jaxtyping import Bool, Float

from gaitav.evaluation.metrics import decide

__all__ = [
    "RULES",
    "Rule",
    "bayes_rule",
    "from_log_odds",
    "fuse",
    "log_odds",
    "product_rule",
    "sum_rule",
    "tune_weight",
]

Rule = Callable[..., np.ndarray]

# One frame that is sure of itself must not have an infinite say in a product.
_SUREST_FRAME = 1e-12
_SUREST_FILE = 1e-6  # nor may one modality overrule the others at their surest
_WEIGHTS = np.linspace(0.05, 0.95, 19)


def _weighted_mean(values: np.ndarray, weights: np.ndarray | float) -> np.ndarray:
    weights = np.where(np.isnan(values), 0.0, weights)
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(weights * values, axis=-1) / weights.sum(axis=-1))


def log_odds(probabilities: np.ndarray, surest: float = _SUREST_FILE) -> np.ndarray:
    clipped = np.clip(probabilities.astype(np.float64), surest, 1 - surest)
    return np.log(clipped) - np.log1p(-clipped)


def from_log_odds(values: np.ndarray | np.floating) -> np.ndarray:
    return np.asarray((1 + np.tanh(values / 2)) / 2)  # importing scipy's expit would slow every prediction


def sum_rule(
    probabilities: Float[np.ndarray, "*batch n"], weights: np.ndarray | float = 1.0
) -> Float[np.ndarray, " *batch"]:
    """sum(w p) / sum(w) over the last axis.

    >>> sum_rule(np.array([[0.9, 0.5], [0.2, np.nan]]))
    array([0.7, 0.2])
    """
    return _weighted_mean(probabilities, weights)


def product_rule(
    probabilities: Float[np.ndarray, "*batch n"], weights: np.ndarray | float = 1.0
) -> Float[np.ndarray, " *batch"]:
    """P / (P + Q) over the last axis, where P = prod(p^w), Q = prod((1 - p)^w) and the weights sum to 1.

    Normalised weights leave the plain product's decision as it is. They keep a file's 130 frames from
    outvoting its 5 images when the results are combined again.

    >>> product_rule(np.array([[0.9, 0.5], [0.2, np.nan]]))
    array([0.75, 0.2 ])

    Reference: Tax et al., Pattern Recognition 33(9), 2000.
    """
    return from_log_odds(_weighted_mean(log_odds(probabilities, _SUREST_FRAME), weights))


def bayes_rule(
    probabilities: Float[np.ndarray, "*batch n"], weights: np.ndarray | float = 1.0
) -> Float[np.ndarray, " *batch"]:
    """Adds weighted log-odds over the last axis. With weights of 1, that is Bayes's rule for independent errors.

    Unlike in `product_rule`, classifiers that agree are surer together. One that is alone keeps its probability.

    >>> bayes_rule(np.array([[0.75, 0.75], [0.2, np.nan], [np.nan, np.nan]]))
    array([0.9, 0.2, nan])
    """
    together = from_log_odds(np.nansum(weights * log_odds(probabilities), axis=-1))
    alone = np.sum(~np.isnan(probabilities), axis=-1) < 2
    return np.where(alone, np.fmax.reduce(probabilities, axis=-1), together)


RULES: dict[str, Rule] = {"sum": sum_rule, "product": product_rule}


def fuse(
    first: Float[np.ndarray, " *batch"], second: Float[np.ndarray, " *batch"], rule: Rule, weight: float = 0.5
) -> Float[np.ndarray, " *batch"]:
    """Combines two classifiers, the first with `weight`. Where one has no evidence the other decides."""
    return rule(np.stack([first, second], axis=-1), np.array([weight, 1 - weight]))


def tune_weight(
    first: Float[np.ndarray, " n"],
    second: Float[np.ndarray, " n"],
    labels: Bool[np.ndarray, " n"],
    rule: Rule,
) -> float:
    """The first classifier's weight, from 0.05 to 0.95, with the fewest errors on these examples.

    A small development set leaves many weights tied, and the least squared error settles among them.
    The weights 0 and 1 are left out, so that either classifier can still stand in for the other.
    """

    def cost(weight: float) -> tuple[int, float, float]:
        fused = np.nan_to_num(fuse(first, second, rule, weight), nan=0.5)
        squared_error = round(float(np.mean((fused - labels) ** 2)), 12)
        return int(np.sum(decide(fused) != labels)), squared_error, abs(weight - 0.5)

    return round(float(min(_WEIGHTS, key=cost)), 2)
