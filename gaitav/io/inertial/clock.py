"""Which column is a table's clock, and in which unit. A rate serves only where no clock tells."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gaitav.errors import GaitavError
from gaitav.io.inertial.sample_times import long_step, mean_step

__all__ = ["MAX_RATE", "MIN_RATE", "Clock", "check_rate", "counted_seconds", "own_seconds"]

MIN_RATE, MAX_RATE = 25, 10_000
_LOWEST = 0.9 * MIN_RATE  # leaves room for a slow clock and for lost samples
_HIGHEST_GUESS = 700  # Hz; above it, a log of one sample a second in the next larger unit is as likely
_TICKS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "days": 86400.0}
_EPOCH = (1.2e9, 2.2e9)  # s since 1970, in the years that sensors record
_LONGEST_RETREAT = 0.9  # s; under a second, so that a column of the milliseconds alone is no clock
_COARSEST = 0.3  # s between stamps; past it, only their mean rate is of use


class Clock(NamedTuple):
    label: str
    stamps: np.ndarray  # NaN where a row has none
    unit: str  # as stated, or ""
    dated: bool  # in seconds, from dates or times of day


def own_seconds(
    clocks: Sequence[Clock], stated_rate: float, given_rate: float
) -> tuple[str, np.ndarray] | None:
    """The label of the best clock and its stamps in seconds, or None if no clock tells the rate.

    Args:
      stated_rate: in Hz, from a title line, or 0.
      given_rate: from the user, or 0. It can choose between two units for a clock, but never overrule it.
    """
    running = [_with_unit(_unwrapped(clock)) for clock in clocks if _advances(clock.stamps)]
    # A clock whose unit is guessed must not hide what those say whose unit is known.
    known = {clock.label: _rate(clock.stamps) / _TICKS[clock.unit] for clock in running if clock.unit}
    if known and max(known.values()) < _LOWEST:
        check_rate(max(known.values()), max(known, key=known.__getitem__))
    faults = []
    for clock in sorted(running, key=lambda clock: (_repeats(clock.stamps), not clock.unit)):
        try:
            if tick := _TICKS.get(clock.unit) or _guess_tick(clock, stated_rate, given_rate):
                return clock.label, _checked(clock.label, clock.stamps * tick)
        except GaitavError as fault:
            faults.append(fault)
    if faults:
        raise faults[0]
    return None


def counted_seconds(counters: Sequence[np.ndarray], rows: int, rate: float) -> np.ndarray:
    """Even steps, but for the samples that a counter shows to be lost."""
    check_rate(rate, "the stated rate")
    for counter in counters:
        steps = np.diff(counter) % 2**16
        if np.isfinite(steps).all() and np.mean(steps == 1) > 0.8:
            return np.append(0, steps.cumsum()) / rate
    return np.arange(rows) / rate


def check_rate(rate: float, source: str) -> None:
    if rate < _LOWEST:
        raise GaitavError(f"sampled at {rate:.3g} Hz by {source}, and a walk needs at least {MIN_RATE} Hz")
    if rate > 1.1 * MAX_RATE:
        raise GaitavError(f"sampled at {rate:.3g} Hz by {source}, which is past the limit of {MAX_RATE:,} Hz")


def _finite(stamps: np.ndarray) -> np.ndarray:
    present = np.isfinite(stamps)
    return stamps if present.all() else stamps[present]


def _advances(stamps: np.ndarray) -> bool:
    """False for a constant, a column of intervals, and a clock that a spreadsheet rounded away."""
    steps = np.diff(_finite(stamps))
    return bool((steps > 0).sum() >= max(3, 2 * (steps < 0).sum())) and mean_step(stamps) > 0


def _repeats(stamps: np.ndarray) -> bool:
    return bool(np.mean(stamps[1:] == stamps[:-1]) > 0.5)


def _unwrapped(clock: Clock) -> Clock:
    """Undoes the steps back of a counter that overflows, of midnight, and of a clock that is put back."""
    rows = np.flatnonzero(np.isfinite(clock.stamps))
    steps = np.diff(clock.stamps[rows])
    if not len(back := np.flatnonzero(steps < 0)):
        return clock
    falls, usual = -steps[back], 3 * long_step(steps)
    mends = np.where(falls > 43_200, 86_400.0, 0.0) if clock.dated else np.zeros(len(back))
    for period in [1800 * np.round(falls / 1800)] if clock.dated else [2.0**16, 2.0**32]:
        mends = np.where((falls <= period) & (period - falls <= usual) & (falls > usual), period, mends)
    shifts = np.zeros(len(clock.stamps))
    shifts[rows[back + 1]] = mends
    return clock._replace(stamps=clock.stamps + shifts.cumsum())


def _with_unit(clock: Clock) -> Clock:
    """With the unit that is certain, if any: a count since 1970 tells its own, whatever the title says."""
    if clock.dated:
        return clock._replace(unit="s")
    rate, last = _rate(clock.stamps), float(_finite(clock.stamps)[-1])
    stated = clock.unit if clock.unit in _TICKS else ""
    if stated and _LOWEST <= rate / _TICKS[stated] <= MAX_RATE:
        return clock
    # A finer unit that counts from the device's start reaches such numbers too, but in far longer steps.
    dated = (
        unit for unit, tick in _TICKS.items() if _EPOCH[0] < last * tick < _EPOCH[1] and rate / tick > 0.6
    )
    return clock._replace(unit=next(dated, stated))


def _guess_tick(clock: Clock, stated_rate: float, given_rate: float) -> float:
    """Seconds a tick, or 0 if the column may just count samples. Units lie so far apart that one fits at most."""
    rate, stamps = _rate(clock.stamps), _finite(clock.stamps)
    if 0.8 < rate <= 1.001 and (stamps == stamps.round()).all():
        return 0.0
    for tick in (*_TICKS.values(), 1e-4):  # some loggers count tenths of a millisecond, and state their rate
        if 0.5 * stated_rate <= rate / tick <= 1.2 * stated_rate:
            return tick
    rates = {unit: rate / tick for unit, tick in _TICKS.items()}
    for unit, fitting in rates.items():
        confirmed = 0.8 * given_rate <= fitting <= 1.2 * given_rate
        if _LOWEST <= fitting <= (MAX_RATE if unit == "s" or confirmed else _HIGHEST_GUESS):
            return _TICKS[unit]
        if _HIGHEST_GUESS < fitting <= 3 * _HIGHEST_GUESS:
            raise GaitavError(
                f"{clock.label} has no unit, and may mean {fitting / 1000:.3g} Hz, which is too slow, "
                f"or {fitting:.0f} Hz: if it is the latter, pass --rate={fitting:.0f}"
            )
    unit = min(rates.keys() - {"days"}, key=lambda unit: abs(np.log(rates[unit] / MIN_RATE)))
    check_rate(rates[unit], f"{clock.label}, taken to be in {unit} as its title states no unit")
    return _TICKS[unit]


def _rate(stamps: np.ndarray) -> float:
    """Samples a unit of the clock. Where stamps repeat, the first and the last tick are only partly there."""
    if _repeats(stamps):
        counts, ticks = _whole_ticks(_finite(stamps))
        if len(counts):
            return float(counts.sum() / ticks.sum())
    return 1 / mean_step(stamps)


def _whole_ticks(stamps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The samples and the length of each tick that has no gap beside it."""
    steps = np.diff(stamps)
    changes = np.flatnonzero(steps > 0)
    usual = steps[changes] <= 1.5 * long_step(steps)
    whole = usual[:-1] & usual[1:]
    return np.diff(changes)[whole], steps[changes][1:][whole]


def _checked(label: str, seconds: np.ndarray) -> np.ndarray:
    rate, present = _rate(seconds), np.isfinite(seconds)
    check_rate(rate, label)
    steps = np.diff(seconds[present])
    if steps.min() < -_LONGEST_RETREAT:
        raise GaitavError(
            f"{label} goes back by {-steps.min():.3g} s at sample {steps.argmin() + 2:,}: "
            "if recordings were joined, split them"
        )
    if (tick := long_step(steps)) <= _COARSEST:
        return seconds
    counts, ticks = _whole_ticks(seconds[present])
    if not len(counts) or np.quantile(np.abs(counts / ticks / rate - 1), 0.9) > 0.1:
        raise GaitavError(
            f"{label} ticks only every {tick:.3g} s, and the samples come unevenly: export times with milliseconds"
        )
    # The first tick began before the first sample.
    start = seconds[present][0] + tick - (np.argmax(steps > 0) + 1) / rate
    seconds[present] = start + np.append(0, np.where(steps > 1.5 * tick, steps, 1 / rate).cumsum())
    return seconds
