"""Sensors with their own clocks, brought onto one grid of 100 Hz. Nothing is made up inside a gap."""

from collections.abc import Iterator, Sequence

import numpy as np

from gaitav.io.inertial.sample_times import Run
from gaitav.io.recordings import SAMPLE_RATE

__all__ = ["common_spans", "resample"]

_CHUNK = 2**16  # samples of the result at a time, which bounds the memory
_MARGIN = 8  # samples beyond a chunk, past which a spline's ends have no effect
_FILTER_SECONDS = 0.2
_ON_GRID = 2e-5  # s


def common_spans(sensors: Sequence[Sequence[Run]]) -> Iterator[tuple[float, float, list[Run]]]:
    """The start and stop of each span that all sensors cover without a gap, with each one's run."""
    places = [0] * len(sensors)
    while all(place < len(runs) for place, runs in zip(places, sensors, strict=True)):
        current = [runs[place] for place, runs in zip(places, sensors, strict=True)]
        start, stop = max(run.times[0] for run in current), min(run.times[-1] for run in current)
        if start < stop:
            yield float(start), float(stop), current
        places[int(np.argmin([run.times[-1] for run in current]))] += 1


def resample(run: Run, start: float, count: int) -> np.ndarray:
    """`count` samples at 100 Hz from `start` on, without the frequencies that 100 Hz cannot hold."""
    out = np.empty((count, 3), np.float32)
    rate = run.rate
    reach = round(_FILTER_SECONDS * rate) if rate > 1.1 * SAMPLE_RATE else 0
    for first in range(0, count, _CHUNK):
        grid = start + np.arange(first, min(first + _CHUNK, count)) / SAMPLE_RATE
        low, high = np.searchsorted(run.times, grid[[0, -1]] - _ON_GRID)
        times = run.times[low : high + 1]
        if not reach and len(times) == len(grid) and np.abs(times - grid).max() < _ON_GRID:
            out[first : first + _CHUNK] = run.values[low : high + 1]
        else:
            around = slice(max(low - reach - _MARGIN, 0), high + reach + _MARGIN)
            values = _low_passed(run.values[around], rate, reach) if reach else run.values[around]
            out[first : first + _CHUNK] = _interpolated(run.times[around], values, grid)
    return out


def _low_passed(values: np.ndarray, rate: float, reach: int) -> np.ndarray:
    kernel = np.sinc(np.arange(-reach, reach + 1) * SAMPLE_RATE / rate) * np.kaiser(2 * reach + 1, 6)
    padded = np.pad(values, [(reach, reach), (0, 0)], "reflect", reflect_type="odd")
    return np.column_stack([np.convolve(axis, kernel / kernel.sum(), "valid") for axis in padded.T])


def _interpolated(times: np.ndarray, values: np.ndarray, grid: np.ndarray) -> np.ndarray:
    from scipy.interpolate import CubicSpline  # slow to import, and a file at 100 Hz does without

    return CubicSpline(times, values)(grid.clip(times[0], times[-1]))
