"""Fuses the modalities' probabilities of "male" by adding their weighted log-odds."""

import numpy as np
from jaxtyping import Bool, Float

__all__ = ["fit_weights", "fused"]

_SUREST = 1e-6
_PRIOR = 2.0  # the pull of each weight toward 1, in subjects


def fused(
    probabilities: Float[np.ndarray, "rows modalities"], weights: Float[np.ndarray, " modalities"]
) -> Float[np.ndarray, " rows"]:
    """NaN has no vote. A modality that is alone keeps its probability, which is calibrated already.

    Weights of 1 are Bayes's rule for independent errors. A voice's or a face's log-odds shrink with the file's
    quality, so its say does too.
    """
    present = (~np.isnan(probabilities)).sum(axis=1)
    together = (1 + np.tanh(_log_odds(probabilities) @ weights / 2)) / 2
    return np.where(present > 1, together, np.fmax.reduce(probabilities, axis=1))


def fit_weights(
    probabilities: Float[np.ndarray, "rows modalities"], male: Bool[np.ndarray, " rows"], subjects: np.ndarray
) -> Float[np.ndarray, " modalities"]:
    """The weights with the least cross-entropy on held-out probabilities. Few subjects leave them near 1."""
    from scipy import optimize  # slow to import, and predicting does without

    _, subject, rows = np.unique(subjects, return_inverse=True, return_counts=True)
    margins = np.where(male[:, None], 1, -1) * _log_odds(probabilities)

    def loss(weights: np.ndarray) -> float:
        return float(
            np.logaddexp(0, -margins @ weights) @ (1 / rows[subject]) + _PRIOR * np.sum((weights - 1) ** 2)
        )

    count = probabilities.shape[1]
    # No weight is 0, so that each modality can stand in for a spoiled one; none is over 1, to overrule calibration.
    return optimize.minimize(loss, np.ones(count), bounds=[(0.2, 1.0)] * count).x


def _log_odds(probabilities: np.ndarray) -> np.ndarray:
    clipped = np.nan_to_num(probabilities, nan=0.5).clip(_SUREST, 1 - _SUREST)
    return np.log(clipped / (1 - clipped))
