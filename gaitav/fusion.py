"""Combining class probabilities, across the frames of a file and across modalities.

The rules take the probability of the positive class. NaN stands for "no evidence": a padded frame,
an image with no face, a file with no voiced speech. What is missing has no vote.
"""

import itertools
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from jaxtyping import Bool, Float

from gaitav.evaluation.metrics import decide, two_classes
from gaitav.evaluation.platt import softmax

__all__ = [
    "RULES",
    "Rule",
    "bayes_rule",
    "from_log_odds",
    "fuse",
    "fuse_answers",
    "log_odds",
    "product_rule",
    "sum_rule",
    "tune_answer_weights",
    "tune_weight",
]

Rule = Callable[..., np.ndarray]

# One frame that is sure of itself must not have an infinite say in a product.
_SUREST_FRAME = 1e-12
_SUREST_FILE = 1e-6  # nor may one modality overrule the others at their surest
_Z_95 = 1.6448536269514722  # the standard normal's 95th centile
_WEIGHTS = np.linspace(0.05, 0.95, 19)
# None is 0, so that each modality can stand in for a spoiled one; none is over 1, to overrule calibration.
_ANSWER_WEIGHTS = (1.0, 0.8, 0.6, 0.4, 0.2)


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
    nearest_half = sorted(_WEIGHTS, key=lambda weight: abs(weight - 0.5))
    best = _fewest_errors(nearest_half, lambda weight: two_classes(fuse(first, second, rule, weight)), labels)
    return round(float(best), 2)


def fuse_answers(answers: Float[np.ndarray, "modalities n width"], weights: Any, classes: bool) -> np.ndarray:
    """`bayes_rule` for any number of classes, or `_fuse_numbers`."""
    present = ~np.isnan(answers[..., :1])
    if classes:
        logs = np.log(np.nan_to_num(answers, nan=1.0).clip(_SUREST_FILE))
        together = softmax(np.tensordot(np.asarray(weights, float), logs, 1))
    else:
        together = np.full(answers.shape[1:], np.nan)
        for row in np.flatnonzero(present.sum(axis=0) > 1):
            together[row] = _fuse_numbers(answers[present[:, row, 0], row])
    return np.where(present.sum(axis=0) < 2, np.fmax.reduce(answers, axis=0), together)


def _fuse_numbers(answers: Float[np.ndarray, "modalities 3"]) -> np.ndarray:
    """Each estimate and 90% interval is a two-piece normal distribution. Their z-scores are averaged by precision.

    Disagreement beyond their own spread is added to each one's variance, as in a random-effects meta-analysis
    (DerSimonian and Laird, 1986). The result is as wide as the sharpest then is, and no narrower, since the modalities'
    errors share a person. It lies within the ends that they gave.
    """
    if not (has_interval := ~np.isnan(answers).any(axis=1)).any():
        return answers.mean(axis=0)
    answers = answers[has_interval]
    estimates, deviations = answers[:, 0], np.abs(answers[:, 1:] - answers[:, :1]).clip(1e-9) / _Z_95
    precisions = (
        np.where(estimates > estimates.mean(), *deviations.T) ** -2.0
    )  # of the side towards the others
    misfit = precisions @ (estimates - np.average(estimates, weights=precisions)) ** 2
    pairs = np.triu(np.outer(precisions, precisions), 1).sum()
    between = max(misfit - len(answers) + 1, 0) * precisions.sum() / (2 * pairs) if pairs else 0.0
    below, above = np.sqrt(deviations**2 + between).T
    weights, places = 2 / (below + above), np.sort(answers, axis=None)
    offsets = places[:, None] - estimates[None]
    scores = (
        (offsets / np.where(offsets < 0, below[None], above[None]))
        @ weights
        * weights.max()
        / (weights @ weights)
    )
    return np.interp([0, -_Z_95, _Z_95], scores, places)


def tune_answer_weights(
    answers: Float[np.ndarray, "modalities n width"], labels: np.ndarray
) -> tuple[float, ...]:
    """The weights for `fuse_answers`, chosen as in `tune_weight` on held-out answers. Classes weigh the same."""
    candidates = itertools.product(_ANSWER_WEIGHTS, repeat=len(answers))
    return _fewest_errors(
        candidates, lambda weights: fuse_answers(answers, weights, True), labels, balanced=True
    )


def _fewest_errors(
    candidates: Iterable[Any], fused: Callable[[Any], np.ndarray], labels: np.ndarray, balanced: bool = False
) -> Any:
    """The least squared error settles ties, and then the candidates' order."""
    labels = labels.astype(int)
    shares = 1 / np.bincount(labels)[labels] if balanced else np.ones(len(labels))

    def cost(candidate: Any) -> tuple[float, ...]:
        answers = fused(candidate)
        gaps = np.nan_to_num(answers, nan=1 / answers.shape[1]) - np.eye(answers.shape[1])[labels]
        return tuple(
            round(float(shares @ each), 12) for each in (decide(answers) != labels, (gaps**2).sum(axis=1))
        )

    return min(candidates, key=cost)
