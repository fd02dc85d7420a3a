"""Each modality's weight in `gaitav.fusion.bayes_rule`."""

import numpy as np
from jaxtyping import Bool, Float

from gaitav.fusion import log_odds

__all__ = ["fit_weights"]

_PRIOR = 2.0  # the pull of each weight toward 1, in subjects


def fit_weights(
    probabilities: Float[np.ndarray, "rows modalities"], male: Bool[np.ndarray, " rows"], subjects: np.ndarray
) -> Float[np.ndarray, " modalities"]:
    """The weights with the least cross-entropy on held-out probabilities. Few subjects leave them near 1."""
    from scipy import optimize  # slow to import, and predicting does without

    _, subject, rows = np.unique(subjects, return_inverse=True, return_counts=True)
    margins = np.where(male[:, None], 1, -1) * np.nan_to_num(log_odds(probabilities))

    def loss(weights: np.ndarray) -> float:
        return float(
            np.logaddexp(0, -margins @ weights) @ (1 / rows[subject]) + _PRIOR * np.sum((weights - 1) ** 2)
        )

    count = probabilities.shape[1]
    # No weight is 0, so that each modality can stand in for a spoiled one; none is over 1, to overrule calibration.
    return optimize.minimize(loss, np.ones(count), bounds=[(0.2, 1.0)] * count).x
