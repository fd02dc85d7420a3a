"""A recording's tables -> its sensors -> one signal, in stretches without a gap."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gaitav.errors import GaitavError
from gaitav.io.inertial.archive_tables import open_tables
from gaitav.io.inertial.column_choice import Source, Sources, find_sources
from gaitav.io.inertial.header_words import TOTAL
from gaitav.io.inertial.hints import Hints
from gaitav.io.inertial.resampling import common_spans, resample
from gaitav.io.inertial.sensors import Sensor, read_sensors
from gaitav.io.inertial.units import (
    ACCELERATION_UNITS,
    ROTATION_UNITS,
    acceleration_unit,
    gravity_size,
    rotation_unit,
    unit_of_gravity,
)
from gaitav.io.limits import FilePath
from gaitav.io.recordings import SAMPLE_RATE
from gaitav.io.table_formats import parsing

__all__ = ["MAX_HOURS", "Motion", "Stretch", "read_motion"]

MAX_HOURS = 56
_NO_GRAVITY = (
    "gravity was removed from the acceleration, and the model needs it to tell which way is up: export the raw "
    "or total acceleration, or name the zip or folder that also holds the gravity table"
)


class Stretch(NamedTuple):
    start: float  # seconds since the recording's first sample
    signal: np.ndarray  # as in `gaitav.io.recordings.Recording`

    @property
    def seconds(self) -> float:
        return len(self.signal) / SAMPLE_RATE


class Motion(NamedTuple):
    """A recording, and how it was understood."""

    stretches: list[Stretch]  # with a gap between each and the next
    export: str  # the kind of file, such as "table", "zip of tables" or "Axivity CWA"
    columns: dict[str, list[str]]  # by quantity, the titles of its clock and axes
    units: dict[str, str]  # of "acceleration", and of "rotation" if a gyroscope is used
    rates: dict[str, float]  # by quantity, in Hz, before resampling
    notes: list[str]  # what the user should know, such as that a flag went unused


def read_motion(path: FilePath, hints: Hints | None = None) -> Motion:
    """A sensor table, a device's own file, or a zip, folder or workbook with a table for each sensor.

    Raises:
      GaitavError: if the file is damaged, too large or ambiguous. The message names the hint that settles it.
    """
    path, hints = Path(path), hints or Hints()
    # A damaged file's numbers may overflow; such samples count as missing.
    with open_tables(path) as (export, tables), np.errstate(all="ignore"):
        sources = find_sources(tables, hints)
        faults, refusal = [], "no walking: the acceleration never changes"
        for attempt in _attempts(sources):
            try:
                sensors = _read(attempt, float(hints.rate), named=len(tables) > 1)
                if sensors.keys() & {"acceleration", "linear"}:
                    if motion := _combine(export, sensors, hints):
                        return motion._replace(notes=sources.notes + motion.notes)
                    refusal = _NO_GRAVITY
            except GaitavError as fault:
                if "gravity" not in attempt:
                    raise
                faults.append(str(fault))  # it matters only if the gravity is needed
        raise GaitavError(faults[0] if faults else refusal)


def _attempts(sources: Sources) -> Iterator[dict[str, Source]]:
    """Apps disagree on whether "acceleration", and even "linear acceleration", holds gravity. So each is tried.

    The sum comes first: a total with gravity added reads 2 g and fails, whereas a linear acceleration alone may
    read 1 g, when the phone has lost track of which way is up.
    """
    rotation = {"rotation": sources.rotation} if sources.rotation else {}
    for acceleration in sources.accelerations:
        if sources.gravity and acceleration.triple.variant != TOTAL:
            yield {"linear": acceleration, "gravity": sources.gravity} | rotation
        yield {"acceleration": acceleration} | rotation


def _read(sources: dict[str, Source], given_rate: float, named: bool) -> dict[str, Sensor]:
    """The sensors whose readings change, in the order of `sources`. If `named`, messages name the table."""
    sensors: dict[str, Sensor] = {}
    for header in {id(source.header): source.header for source in sources.values()}.values():
        own = {quantity: source for quantity, source in sources.items() if source.header is header}
        with parsing(header.table.name) if named else contextlib.nullcontext():
            for quantity, sensor in zip(own, read_sensors(list(own.values()), given_rate), strict=True):
                labels = [f"{header.table.name}: {sensor.labels[0]}", *sensor.labels[1:]]
                sensors[quantity] = sensor._replace(labels=labels) if named else sensor
    return {quantity: sensors[quantity] for quantity in sources if sensors[quantity].runs}


def _combine(export: str, sensors: dict[str, Sensor], hints: Hints) -> Motion | None:
    """None if the acceleration lacks gravity."""
    starts, ends, signals = _on_one_grid(list(sensors.values()))
    found = dict(zip(sensors, signals, strict=True))
    if not (in_g := _acceleration_in_g(found, sensors, hints.acc_unit)):
        return None
    signal, units = in_g[0], {"acceleration": in_g[1]}
    if "rotation" in found:
        units["rotation"] = hints.gyro_unit or rotation_unit(
            found["rotation"], signal, sensors["rotation"].unit
        )
        found["rotation"] *= ROTATION_UNITS[units["rotation"]]
        signal = np.hstack([found["rotation"], signal])
    notes = []
    if hints.rate and (first := next(iter(sensors.values()))).timed_by != "--rate":
        notes.append(f"--rate went unused: the file's own {first.timed_by} says {first.rate:.4g} Hz")
    parts = np.split(signal, ends[:-1])
    return Motion(
        [Stretch(start - starts[0], part) for start, part in zip(starts, parts, strict=True)],
        export,
        {quantity: sensor.labels for quantity, sensor in sensors.items()},
        units,
        {quantity: sensor.rate for quantity, sensor in sensors.items()},
        notes,
    )


def _on_one_grid(sensors: Sequence[Sensor]) -> tuple[list[float], np.ndarray, list[np.ndarray]]:
    """The start in seconds and the last row of each span that all sensors cover, and each sensor's rows."""
    spans = list(common_spans([sensor.runs for sensor in sensors]))
    if not spans:
        raise GaitavError(
            "the sensors' clocks share no stretch of time: if the gyroscope's is off, pass --ignore_gyroscope"
        )
    # Half a sample's grace, or rounded stamps would lose the last one.
    ends = np.cumsum([int((stop - start) * SAMPLE_RATE + 1.5) for start, stop, _ in spans])
    if ends[-1] > MAX_HOURS * 3600 * SAMPLE_RATE:
        raise GaitavError(f"longer than the limit of {MAX_HOURS} hours: split the recording")
    signals = []
    for number in range(len(sensors)):
        signals.append(np.empty((ends[-1], 3), np.float32))
        for (start, _, runs), part in zip(spans, np.split(signals[-1], ends[:-1]), strict=True):
            part[:] = resample(runs[number], start, len(part))
    return [start for start, _, _ in spans], ends, signals


def _acceleration_in_g(
    found: dict[str, np.ndarray], sensors: dict[str, Sensor], given: str
) -> tuple[np.ndarray, str] | None:
    """The total acceleration and the unit that it had, or None if it lacks gravity."""
    quantity = "gravity" if "linear" in found else "acceleration"
    if not (size := gravity_size(found[quantity])):
        return None
    stated = {name: sensor.unit for name, sensor in sensors.items() if sensor.unit in ACCELERATION_UNITS}
    unit = acceleration_unit(size, given or stated.get(quantity, ""))
    signal = found.pop(quantity)
    signal *= ACCELERATION_UNITS[unit]
    if "linear" in found:
        # A total in g would hardly change a gravity in m/s^2, so it keeps the unit that it shows.
        own = stated.get("linear") or unit_of_gravity(gravity_size(found["linear"])) or unit
        signal += found.pop("linear") * ACCELERATION_UNITS[given or own]
        if unit_of_gravity(gravity_size(signal)) != "g":
            return None
    return signal, unit
