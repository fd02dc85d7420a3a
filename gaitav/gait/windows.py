"""Sliding windows, kept as positions in one long signal and gathered on the device."""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import numpy as np
from jaxtyping import Array, Float, Integer

from gaitav.io.recordings import Recording

__all__ = ["Windows", "channel_statistics", "gather_windows", "recording_means", "sliding_windows"]


class Windows(NamedTuple):
    signal: np.ndarray  # all recordings, end to end
    position: np.ndarray  # each window's first sample in `signal`
    recording: np.ndarray  # each window's recording, by number
    start: np.ndarray  # each window's first sample in its recording


def sliding_windows(signals: Sequence[np.ndarray], length: int, stride: int) -> Windows:
    """Every whole window of every recording. None spans two recordings."""
    lengths = np.array([len(signal) for signal in signals])
    starts = [np.arange(0, samples - length + 1, stride) for samples in lengths]
    recording = np.repeat(np.arange(len(signals)), [len(each) for each in starts])
    start = np.concatenate(starts)
    position = (lengths.cumsum() - lengths)[recording] + start
    return Windows(np.concatenate(signals, dtype=np.float32), position.astype(np.int32), recording, start)


def gather_windows(
    signal: Float[Array, "samples channels"], positions: Integer[Array, " batch"], length: int
) -> Float[Array, "batch length channels"]:
    return jax.vmap(lambda position: jax.lax.dynamic_slice_in_dim(signal, position, length))(positions)


def channel_statistics(recordings: Sequence[Recording]) -> tuple[np.ndarray, np.ndarray]:
    """Each channel's mean and standard deviation, or 1 for the deviation of a constant channel."""
    samples = np.concatenate([recording.signal.T for recording in recordings], axis=1, dtype=np.float64)
    deviation = samples.std(axis=1)
    return samples.mean(axis=1).astype(np.float32), np.where(deviation > 0, deviation, 1).astype(np.float32)


def recording_means(recording: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The recordings that occur among the windows, and the mean of each one's rows of `values`."""
    numbers, inverse, counts = np.unique(recording, return_inverse=True, return_counts=True)
    sums = np.zeros((len(numbers), *values.shape[1:]))
    np.add.at(sums, inverse, values.astype(float))
    return numbers, (sums.T / counts).T
