"""One sensor's samples and their times, from its three columns and its table's clock."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gaitav.errors import GaitavError
from gaitav.io.inertial.clock import MAX_RATE, Clock, check_rate, counted_seconds, own_seconds
from gaitav.io.inertial.column_choice import Source
from gaitav.io.inertial.header import Header
from gaitav.io.inertial.header_words import clock_family, quantity_of
from gaitav.io.inertial.numbers import Numbers, read_numbers
from gaitav.io.inertial.sample_times import Run, mean_step, split_runs

__all__ = ["Sensor", "read_sensors"]

_MAX_VALUE = 1e7  # in any unit; larger ones are a logger's mark for a missing value


class Sensor(NamedTuple):
    runs: list[Run]  # none if the readings never change
    labels: list[str]  # of its clock, if any, and its axes
    unit: str  # as stated
    timed_by: str  # "clock", "title" or "--rate"

    @property
    def rate(self) -> float:
        seconds = sum(float(run.times[-1] - run.times[0]) for run in self.runs)
        return sum(len(run.times) - 1 for run in self.runs) / seconds


class _Times(NamedTuple):
    labels: list[str]
    seconds: np.ndarray
    timed_by: str


def read_sensors(sources: Sequence[Source], given_rate: float) -> list[Sensor]:
    """The sensors of one table, which is read once."""
    header = sources[0].header
    numbers = read_numbers(header, [column for source in sources for column in source.triple.columns])
    if numbers.rows < 10:
        raise GaitavError(f"too short: {numbers.rows} samples")
    times: dict[tuple[int, ...], _Times] = {}
    sensors = []
    for source in sources:
        if faults := [numbers.faults[column] for column in source.triple.columns if column in numbers.faults]:
            raise GaitavError(faults[0])
        if (clocks := _clocks_of(source)) not in times:
            times[clocks] = _times(header, clocks, numbers, given_rate)
        values = np.column_stack([numbers.values.pop(column) for column in source.triple.columns])
        labels, seconds, timed_by = times[clocks]
        try:
            runs = _runs(source, seconds, values)
        except GaitavError as error:
            if source.triple.quantity != "rotation":
                raise
            raise GaitavError(f"{error}; pass --ignore_gyroscope to do without it") from error
        # Gravity shows an accelerometer's counts, but a gyroscope's would pass for deg/s.
        whole = source.triple.quantity == "rotation" and not np.any(
            values[:: len(values) // 10**4 + 1] % 1 > 0
        )
        unit = source.triple.unit or ("counts" if whole else "")
        sensors.append(Sensor(runs, [*labels, *source.labels], unit, timed_by))
    return sensors


def _clocks_of(source: Source) -> tuple[int, ...]:
    """The table's clocks. Of those that each sensor has one of, the one named for it, or else the last before it."""
    header, first = source.header, min(source.triple.columns)
    families: dict[str, list[int]] = {}
    for column in header.clocks:
        families.setdefault(clock_family(header.titles[column]), []).append(column)

    def distance(column: int) -> tuple[bool, bool, int]:
        named = quantity_of(header.titles[column].name)[0] == source.triple.quantity
        return not named, column > first, abs(column - first)

    return tuple(min(family, key=distance) for family in families.values())


def _times(header: Header, columns: Sequence[int], numbers: Numbers, given_rate: float) -> _Times:
    clocks = [
        Clock(
            header.labels[column], numbers.values[column], header.titles[column].unit, column in numbers.dated
        )
        for column in columns
        if column in numbers.values
    ]
    if own := own_seconds(clocks, header.rate, given_rate):
        return _Times([own[0]], own[1], "clock")
    for column in columns:
        if column in numbers.faults:
            raise GaitavError(numbers.faults[column])
    if not (rate := header.rate or given_rate):
        unread = [header.labels[column] for column in columns if column not in numbers.values]
        cause = f" ({', '.join(unread)} holds neither numbers nor times)" if unread else ""
        raise GaitavError(f"no time column tells the rate{cause}: pass --rate with the samples a second")
    counters = [numbers.values[column] for column in (*columns, *header.counters) if column in numbers.values]
    return _Times([], counted_seconds(counters, numbers.rows, rate), "title" if header.rate else "--rate")


def _runs(source: Source, seconds: np.ndarray, values: np.ndarray) -> list[Run]:
    quantity = source.triple.quantity
    dead = [label for label, axis in zip(source.labels, values.T, strict=True) if _is_constant(axis)]
    if len(dead) == 3 and quantity != "gravity":  # how a device fills the columns of a sensor that it lacks
        return []
    if dead and quantity != "gravity":
        raise GaitavError(f"dead channel: {', '.join(dead)} never changes")
    present = np.isfinite(seconds) & (np.abs(values) < _MAX_VALUE).all(axis=1)
    if quantity != "rotation":  # a sensor that is not ready writes zeros
        present &= values.any(axis=1)
    if quantity != "gravity":
        present &= _fresh(values)
    if not present.all():
        seconds, values = seconds[present], values[present]
        if step := mean_step(seconds):
            check_rate(1 / step, f"the new readings of {source.labels[0]}")
    if not (runs := split_runs(seconds, values)):
        raise GaitavError(f"too few samples in a row of {', '.join(source.labels)}")
    if (fastest := max(run.rate for run in runs)) > MAX_RATE:  # the filter grows with the rate
        check_rate(fastest, "a part of the clock")
    return runs


def _fresh(values: np.ndarray) -> np.ndarray:
    """False where a logger that writes faster than the sensor measures repeats the last reading.

    A sensor at rest repeats too, but its changes mostly come in a row.
    """
    changed = np.append(True, (values[1:] != values[:-1]).any(axis=1))
    held = np.count_nonzero(changed[1:] & changed[:-1]) < 0.25 * np.count_nonzero(changed)
    return changed if held else np.ones_like(changed)


def _is_constant(axis: np.ndarray) -> bool:
    """Apart from empty cells, and a first row of zeros."""
    return not np.fmax.reduce(axis[1:], initial=-np.inf) > np.fmin.reduce(axis[1:], initial=np.inf)
