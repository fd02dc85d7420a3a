"""A trained `best` or `fast` model, and its answers for new walks."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from gaitav.errors import GaitavError
from gaitav.fusion import from_log_odds
from gaitav.gait.ages import median_age, teen_log_odds
from gaitav.gait.body_frame import Walk, body_walk
from gaitav.gait.walk_network import WalkNetwork, WalkSizes, symmetric_logits
from gaitav.gait.windows import Windows, recording_means, sliding_windows
from gaitav.io.recordings import SAMPLE_RATE
from gaitav.spans import spread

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


def predict_walks(
    walker: Walker, signals: Sequence[np.ndarray], most_windows: int | None = None
) -> WalkPredictions:
    """Judges walks of any length from a second, however the sensor was mounted.

    Args:
      walker: from `gaitav.gait.joint.fit_walker` or `load_walker`.
      signals: each `[samples, 6]` at 100 Hz: Gx, Gy, Gz in rad/s, then Ax, Ay, Az in g, with gravity. Or
        `[samples, 3]`, without a gyroscope. Each must be one stretch of walking: this does not check that.
      most_windows: of each walk, evenly spread, to bound the time that a long one takes. By default, all.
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
    counts = np.bincount(windows.recording).tolist()
    judged = np.flatnonzero(windows.start == 0).repeat([min(n, most_windows or n) for n in counts])
    judged += np.concatenate([spread(n, most_windows or n) for n in counts])
    variables, count = jax.device_put(walker.variables), len(judged)
    blocks = []
    for start in range(0, count, _WINDOWS_PER_CALL):
        rows = judged.take(start + np.arange(_WINDOWS_PER_CALL), mode="clip")
        samples = np.add.outer(windows.position[rows], np.arange(length))
        block = Walk(windows.signal[samples], variability[windows.recording[rows]])
        blocks.append(np.asarray(_mean_logits(walker.sizes, variables, block)))
    _, logits = recording_means(windows.recording[judged], np.concatenate(blocks)[:count])
    return calibrated(logits, walker.slopes)


def walk_windows(signals: Sequence[np.ndarray], length: int) -> tuple[Windows, np.ndarray]:
    """The windows that a verdict averages, in the body's axes, and each recording's stride variability."""
    turned, variability = zip(*(body_walk(signal, length) for signal in signals), strict=True)
    return sliding_windows(turned, length, _WINDOW_STRIDE), np.stack(variability)


def log_odds(logits: np.ndarray) -> np.ndarray:
    """Of male and of teen, as two rows, from the network's logits."""
    return np.stack([logits[:, 0], teen_log_odds(logits[:, 1:])])


def calibrated(logits: np.ndarray, slopes: np.ndarray) -> WalkPredictions:
    """From the mean of the network's logits over a walk's windows and the members."""
    p_male, p_teen = from_log_odds(slopes[:, None] * log_odds(logits))
    return WalkPredictions(p_male, p_teen, np.where(np.isnan(p_teen), np.nan, median_age(logits[:, 1:])))


@functools.partial(jax.jit, static_argnums=0)
def _mean_logits(sizes: WalkSizes, variables: Any, windows: Walk) -> jax.Array:
    return jax.lax.map(lambda member: symmetric_logits(WalkNetwork(sizes), member, windows), variables).mean(
        0
    )
