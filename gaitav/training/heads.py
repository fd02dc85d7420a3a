"""Age as a distribution over bands, from which the age group and the years both follow, and so agree."""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from gaitav.io.recordings import ADULT_AGE

__all__ = ["AGE_CLASSES", "median_age", "soft_age_labels", "teen_log_odds"]

AGE_CLASSES = 24
_TEEN_CLASSES = 13
# Bands of equal ratio from 3 to 100 years. Ages are stated in whole years, so the teens' last ends at 19.5.
_LOG_EDGES = (np.log(ADULT_AGE - 0.5) + 0.148 * (np.arange(AGE_CLASSES + 1) - _TEEN_CLASSES)).astype(
    np.float32
)
_BLUR = 0.12  # in log age


def soft_age_labels(ages: Float[Array, " batch"]) -> Float[Array, "batch classes"]:
    """Each age spread over the bands near it, so that a near miss costs less than a far one."""
    centres = (_LOG_EDGES[:-1] + _LOG_EDGES[1:]) / 2
    return jax.nn.softmax(-0.5 * ((jnp.log(jnp.maximum(ages, 1))[:, None] - centres[None]) / _BLUR) ** 2)


def teen_log_odds(logits: Float[np.ndarray, "batch classes"]) -> Float[np.ndarray, " batch"]:
    teen, adult = np.split(logits, [_TEEN_CLASSES], axis=1)
    return np.logaddexp.reduce(teen, axis=1) - np.logaddexp.reduce(adult, axis=1)


def median_age(logits: Float[np.ndarray, "batch classes"]) -> Float[np.ndarray, " batch"]:
    """The estimate with the least expected absolute error."""
    below = np.pad(np.exp(logits - logits.max(axis=1, keepdims=True)).cumsum(axis=1), [(0, 0), (1, 0)])
    ages = np.exp([np.interp(mass[-1] / 2, mass, _LOG_EDGES) for mass in below])
    return np.where(ages < ADULT_AGE - 0.5, ages, np.maximum(ages, ADULT_AGE))  # no adult is given 19.7
