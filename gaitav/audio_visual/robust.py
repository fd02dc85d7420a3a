"""The system `robust` at work: from a file's evidence to a probability.

`robust_voice` and `robust_face` gather the evidence, and `robust_training` fits the models. Scoring loads no
scikit-learn. Each modality's sigmoid follows the file's quality, so `gaitav.fusion.bayes_rule` joins them with nothing
left to tune: the voices and the faces that trained the models need not be the same people's.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Float32

from gaitav.errors import GaitavError
from gaitav.fusion import from_log_odds
from gaitav.kernels import kernel_product
from gaitav.spans import thinned

__all__ = ["Evidence", "RobustModel", "mean_score", "probability"]

_MAX_ROWS = 6000  # A minute of voiced speech. More leaves the mean where it is.
_MAX_LOG_ODDS = 12.0


class Evidence(NamedTuple):
    """What one file offers to one modality."""

    features: Float32[np.ndarray, "rows values"]
    """A row for each voiced frame or face; none if there is nothing to judge."""
    quality: Float[np.ndarray, " measures"]
    """As `VOICE_QUALITY` or `FACE_QUALITY` names them; NaN if there is nothing to judge."""


class RobustModel(NamedTuple):
    """An RBF SVM and its sigmoid. All fields are arrays or floats, so `np.savez(path, **model._asdict())` works.

    A file's score is the mean over its rows x of `kernel((x - mean) / scale, support) @ weights + intercept`.
    Its log-odds of "male" are `score * exp(log_slope + quality_slopes @ quality)`, with the quality kept inside
    `quality_range`: Platt's sigmoid, made flatter where files of that quality were judged less well.
    """

    mean: np.ndarray
    scale: np.ndarray
    support: np.ndarray
    weights: np.ndarray
    intercept: float
    gamma: float
    log_slope: float
    quality_slopes: np.ndarray
    quality_range: np.ndarray  # the least and the most that training saw


def mean_score(model: RobustModel, evidence: Evidence) -> float:
    """NaN if there is no evidence."""
    if evidence.features.shape[1] != len(model.mean):
        raise GaitavError(
            f"the model takes {len(model.mean)} features, and the evidence has {evidence.features.shape[1]}: "
            "one is for voices and the other for faces"
        )
    if not len(evidence.features):
        return np.nan
    inputs = (thinned(evidence.features, _MAX_ROWS) - model.mean) / model.scale
    scores = kernel_product(inputs, model.support, model.weights[:, None], float(model.gamma))
    return float(scores.mean(dtype=float) + model.intercept)


def probability(model: RobustModel, evidence: Evidence) -> float:
    """Of the positive class, such as "male", with both equally likely beforehand. NaN if there is no evidence."""
    score = mean_score(model, evidence)
    slope = np.exp(model.log_slope + model.quality_slopes @ np.clip(evidence.quality, *model.quality_range))
    return float(from_log_odds(np.clip(slope * score, -_MAX_LOG_ODDS, _MAX_LOG_ODDS)))
