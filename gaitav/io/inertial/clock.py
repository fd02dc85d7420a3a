"""From a table's time stamps to the times at which its samples were taken, in runs without a gap."""

import itertools
from typing import NamedTuple

import numpy as np

from gaitav.errors import GaitavError

__all__ = ["Run", "in_seconds", "mean_step", "split_runs"]

MIN_RATE = 25
_LOWEST, _HIGHEST = 0.9 * MIN_RATE, 2000  # leaves room for a slow clock and for lost samples
_TICKS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "µs": 1e-6, "μs": 1e-6, "ns": 1e-9}
_SHORTEST_GAP = 0.055  # s; the step from one sample to the next, as long as 25 Hz allows anyway
_LONGEST_RETREAT = 1.0  # s
_COARSEST = 0.3  # s between stamps; coarser ones would blur the cadence
_SMOOTHING_SECONDS = 2.0
_REMEDY = "pass --rate with the samples a second"


class Run(NamedTuple):
    times: np.ndarray  # seconds, rising
    values: np.ndarray  # [samples, 3]


def mean_step(stamps: np.ndarray) -> float:
    """The mean step between rows, gaps aside; 0 if the stamps are missing or do not advance."""
    steps = np.diff(stamps[np.isfinite(stamps)])
    if not (steps > 0).any():
        return 0.0
    return max(float(steps[np.abs(steps) <= 3 * _long_step(steps)].mean()), 0.0)


def in_seconds(stamps: np.ndarray, unit: str, stated_rate: float, given_rate: float) -> np.ndarray:
    """Stamps that advance, by their stated unit, or else the only one that gives a sensor's rate, or else a rate.

    Args:
      stated_rate: in Hz, from a title line, or 0.
      given_rate: from the user, or 0. It serves only where the table does not tell, so that a batch may be mixed.
    """
    step, rate = mean_step(stamps), stated_rate or given_rate
    counter = 0.999 < step < 1.2  # counts samples, some of them lost, or else milliseconds at 1,000 Hz
    lowest, highest = (0.5 * stated_rate, 1.2 * stated_rate) if stated_rate else (_LOWEST, _HIGHEST)
    fitting = [tick for tick in _TICKS.values() if lowest <= 1 / (step * tick) <= highest and not counter]
    if unit in _TICKS or fitting:
        tick = _TICKS.get(unit) or fitting[0]
    elif rate:
        tick = 1 / rate if counter else 1 / (rate * step)
    else:
        cause = "may count samples or milliseconds" if counter else f"is no rate from {MIN_RATE} to 1,000 Hz"
        raise GaitavError(f"the clock steps by {step:.3g}, which {cause}: {_REMEDY}")
    if 1 / (step * tick) < _LOWEST:
        raise GaitavError(f"sampled at {1 / (step * tick):.3g} Hz, and a walk needs at least {MIN_RATE} Hz")
    stamps = stamps * tick
    steps = np.diff(stamps, prepend=stamps[0])
    if (coarseness := _long_step(steps)) <= _COARSEST:
        return stamps
    if not rate:
        raise GaitavError(f"the clock ticks only every {coarseness:.3g} s: {_REMEDY}")
    return np.where(np.abs(steps) > 1.5 * coarseness, steps, 1 / rate).cumsum()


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
    if steps.min() < -_LONGEST_RETREAT - step:
        raise GaitavError(
            f"the clock goes back by {-steps.min():.3g} s at sample {steps.argmin() + 2:,}: "
            "if recordings were joined, split them"
        )
    gap = max(_SHORTEST_GAP, 1.5 * _long_step(steps))
    true = _follows_stamps(steps, values, gap)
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


def _long_step(steps: np.ndarray) -> float:
    """The longest step that is still usual. Stamps that come in bursts make it far longer than the mean."""
    return float(np.quantile(steps[steps > 0], 0.95, method="lower"))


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
    return np.interp(rows, [0, *centres, rows[-1]], np.concatenate([ends[0], means, ends[1]]))
