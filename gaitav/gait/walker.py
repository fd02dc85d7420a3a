"""A trained `best` or `fast` model, and its answers for new walks."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from gaitav.errors import GaitavError
from gaitav.gait.ages import median_age, teen_log_odds
from gaitav.gait.body_frame import Walk, body_walk
from gaitav.gait.walk_network import WalkNetwork, WalkSizes, symmetric_logits
from gaitav.gait.windows import Windows, recording_means, sliding_windows
from gaitav.io.recordings import SAMPLE_RATE

__all__ = ["WalkPredictions", "Walker", "calibrated", "log_odds", "predict_walks", "walk_windows"]

_WINDOW_STRIDE = 11  # odd, so that windows meet the convolutions' strides in every phase
_WINDOWS_PER_CALL = 64


class Walker(NamedTuple):
    """Plain values and NumPy arrays."""

    sizes: WalkSizes
    variables: Any  # Flax's collections, with a leading axis of ensemble members
    slopes: np.ndarray  # what calibration multiplies the log-odds of male and of teen by; NaN if not trained


class WalkPredictions(NamedTuple):
    """One value for each walk. What the model had no labels for is NaN."""

    p_male: np.ndarray
    p_teen: np.ndarray
    age: np.ndarray  # years


def predict_walks(walker: Walker, signals: Sequence[np.ndarray]) -> WalkPredictions:
    """Judges walks of any length from a second, however the sensor was mounted.

    Args:
      walker: from `gaitav.gait.joint.fit_walker` or `load_walker`.
      signals: each `[samples, 6]` at 100 Hz: Gx, Gy, Gz in rad/s, then Ax, Ay, Az in g, with gravity. Or
        `[samples, 3]`, without a gyroscope. Each must be one stretch of walking: this does not check that.
    """
    for number, signal in enumerate(signals):
        if signal.shape[1:] not in [(3,), (6,)] or len(signal) < SAMPLE_RATE or not np.isfinite(signal).all():
            raise GaitavError(
                f"walk {number}, of shape {signal.shape}, must be at least {SAMPLE_RATE} finite rows of 3 or 6 values"
            )
    if not len(signals):
        return WalkPredictions(*np.zeros((3, 0)))
    length = walker.sizes.crop
    windows, variability = walk_windows(signals, length)
    variables, count = jax.device_put(walker.variables), len(windows.position)
    blocks = []
    for start in range(0, count, _WINDOWS_PER_CALL):
        rows = np.minimum(start + np.arange(_WINDOWS_PER_CALL), count - 1)
        samples = np.add.outer(windows.position[rows], np.arange(length))
        block = Walk(windows.signal[samples], variability[windows.recording[rows]])
        blocks.append(np.asarray(_mean_logits(walker.sizes, variables, block)))
    return calibrated(recording_means(windows.recording, np.concatenate(blocks)[:count])[1], walker.slopes)


def walk_windows(signals: Sequence[np.ndarray], length: int) -> tuple[Windows, np.ndarray]:
    """The windows that a verdict averages, in the body's axes, and each recording's stride variability."""
    turned, variability = zip(*(body_walk(signal, length) for signal in signals), strict=True)
    return sliding_windows(turned, length, _WINDOW_STRIDE), np.stack(variability)


def log_odds(logits: np.ndarray) -> np.ndarray:
    """Of male and of teen, as two rows, from the network's logits."""
    return np.stack([logits[:, 0], teen_log_odds(logits[:, 1:])])


def calibrated(logits: np.ndarray, slopes: np.ndarray) -> WalkPredictions:
    """From the mean of the network's logits over a walk's windows and the members."""
    p_male, p_teen = (1 + np.tanh(slopes[:, None] * log_odds(logits) / 2)) / 2
    return WalkPredictions(p_male, p_teen, np.where(np.isnan(p_teen), np.nan, median_age(logits[:, 1:])))


@functools.partial(jax.jit, static_argnums=0)
def _mean_logits(sizes: WalkSizes, variables: Any, windows: Walk) -> jax.Array:
    return jax.lax.map(lambda member: symmetric_logits(WalkNetwork(sizes), member, windows), variables).mean(
        0
    )
