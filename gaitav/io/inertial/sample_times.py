"""From stamps in seconds to the times at which the samples were taken, in runs without a gap."""

import itertools
from typing import NamedTuple

import numpy as np

from gaitav.errors import GaitavError

__all__ = ["Run", "long_step", "mean_step", "split_runs"]

_SHORTEST_GAP = 0.055  # s; the step from one sample to the next, as long as 25 Hz allows anyway
_SMOOTHING_SECONDS = 2.0


class Run(NamedTuple):
    times: np.ndarray  # seconds, rising
    values: np.ndarray  # [samples, 3]

    @property
    def rate(self) -> float:
        return (len(self.times) - 1) / float(self.times[-1] - self.times[0])


def mean_step(stamps: np.ndarray) -> float:
    """The mean step between rows, gaps aside; 0 if the stamps are missing or do not advance."""
    steps = np.diff(stamps[np.isfinite(stamps)])
    if not (steps > 0).any():
        return 0.0
    return max(float(steps[np.abs(steps) <= 3 * long_step(steps)].mean()), 0.0)


def split_runs(stamps: np.ndarray, values: np.ndarray) -> list[Run]:
    """Splits samples at their gaps. `stamps` are in seconds, and may jitter or repeat.

    Uneven stamps are either true, when a sensor is polled unevenly or samples are lost, or false, when even
    samples are stamped as they arrive. The signal tells which: it follows true stamps.
    """
    steps = np.diff(stamps)
    repeated = np.flatnonzero(steps == 0)
    repeated = repeated[(values[repeated] == values[repeated + 1]).all(axis=1)]
    if len(repeated):
        stamps, values = np.delete(stamps, repeated), np.delete(values, repeated, axis=0)
        steps = np.diff(stamps)
    if not (step := mean_step(stamps)):
        return []
    gap = max(_SHORTEST_GAP, 1.5 * long_step(steps))
    true = _only_lacks_samples(steps) or _follows_stamps(steps, values, gap)
    if true:
        if steps.min() < 0:
            order = np.argsort(stamps, kind="stable")
            stamps, values = stamps[order], values[order]
        apart = np.diff(stamps, prepend=-np.inf) > 0.1 * step
        if not apart.all():
            stamps, values = stamps[apart], values[apart]
        steps = np.diff(stamps)
        gap = min(gap, max(_SHORTEST_GAP, 2 * step))
    edges = [0, *(np.flatnonzero(steps > gap) + 1), len(stamps)]
    return [
        Run(stamps[start:stop] if true else _evened(stamps[start:stop], step), values[start:stop])
        for start, stop in itertools.pairwise(edges)
        if stamps[stop - 1] - stamps[start] > 4 * step
    ]


def long_step(steps: np.ndarray) -> float:
    """The longest step that is still usual. Stamps that come in bursts make it far longer than the mean."""
    return float(np.quantile(steps[steps > 0], 0.95, method="lower"))


def _only_lacks_samples(steps: np.ndarray) -> bool:
    """Whether the stamps are even but for lost samples. One that came late would be followed by a short step."""
    usual = np.median(steps)
    return bool(usual > 0 and ((np.abs(steps - usual) < 0.02 * usual) | (steps > 1.9 * usual)).all())


def _follows_stamps(steps: np.ndarray, values: np.ndarray, gap: float) -> bool:
    """Whether a sample that is stamped nearer to one neighbour is also nearer to it in value."""
    span = steps[:-1] + steps[1:]
    usable = (span > 0) & (steps[:-1] <= gap) & (steps[1:] <= gap)
    uneven = np.flatnonzero(usable & (np.abs(steps[:-1] - steps[1:]) > 0.02 * span))
    uneven = uneven[:: len(uneven) // 10**6 + 1]
    before, here, after = (values[uneven + offset] for offset in range(3))
    expected = (steps[uneven] / span[uneven] - 0.5)[:, None] * (after - before)
    return bool(np.sum(expected * (here - (before + after) / 2)) >= 0.5 * np.sum(expected**2))


def _evened(stamps: np.ndarray, step: float) -> np.ndarray:
    """A straight line through the stamps, bent only to follow a rate that drifts."""
    rows = np.arange(len(stamps))
    parts = max(round(len(stamps) * step / _SMOOTHING_SECONDS), 2)
    starts = np.linspace(0, len(stamps), parts, endpoint=False).astype(int)
    sizes = np.diff(starts, append=len(stamps))
    centres, means = starts + (sizes - 1) / 2, np.add.reduceat(stamps, starts) / sizes
    first, last = (np.diff(means) / np.diff(centres))[[0, -1]]
    ends = [means[0] - first * centres[0]], [means[-1] + last * (rows[-1] - centres[-1])]
    if (np.diff(means) <= 0).any():
        raise GaitavError("the clock keeps going back: if recordings were joined, split them")
    return np.interp(rows, [0, *centres, rows[-1]], np.concatenate([ends[0], means, ends[1]]))
