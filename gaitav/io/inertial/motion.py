"""A recording's tables -> its sensors -> one signal, in stretches without a gap."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gaitav.errors import GaitavError, naming
from gaitav.io.inertial.clock import Run, in_seconds, mean_step, split_runs
from gaitav.io.inertial.exports import split_unit
from gaitav.io.inertial.header import EmptyTableError, Header, read_header
from gaitav.io.inertial.hints import Hints
from gaitav.io.inertial.members import Member, is_bundle, open_members
from gaitav.io.inertial.numbers import check_rows, read_numbers
from gaitav.io.inertial.resampling import common_spans, resample
from gaitav.io.inertial.units import (
    ACCELERATION_UNITS,
    NO_GRAVITY,
    ROTATION_UNITS,
    acceleration_unit,
    rotation_unit,
)
from gaitav.io.limits import FilePath
from gaitav.io.recordings import SAMPLE_RATE

__all__ = ["MAX_HOURS", "Motion", "Stretch", "read_motion"]

MAX_HOURS = 56
_MAX_VALUE = 1e6  # in any unit; larger ones are a logger's mark for a missing value


class Stretch(NamedTuple):
    start: float  # seconds since the recording's first sample
    signal: np.ndarray  # as in `gaitav.io.recordings.Recording`

    @property
    def seconds(self) -> float:
        return len(self.signal) / SAMPLE_RATE


class Motion(NamedTuple):
    """A recording, and how it was understood."""

    stretches: list[Stretch]  # with a gap between each and the next
    export: str
    columns: dict[str, list[str]]  # by quantity, the titles of its clock and axes
    units: dict[str, str]  # of "acceleration", and of "rotation" if a gyroscope is used
    rates: dict[str, float]  # by quantity, in Hz, before resampling


class _Sensor(NamedTuple):
    runs: list[Run]
    titles: list[str]
    unit: str  # as stated


def read_motion(path: FilePath, hints: Hints | None = None) -> Motion:
    """A sensor table, or a zip or folder with a table for each sensor.

    Raises:
      GaitavError: if the file is damaged, too large or ambiguous. The message names the hint that settles it.
    """
    path, hints = Path(path), hints or Hints()
    with open_members(path) as members, naming(path):
        chosen = _choose_tables(members, is_bundle(path), hints)
        sensors: dict[str, _Sensor] = {}
        for header in {id(header): header for header in chosen.values()}.values():
            sensors |= _read_sensors(header, [name for name in chosen if chosen[name] is header], hints)
    with naming(path):
        return _combine(next(iter(chosen.values())).layout.export.name, sensors, hints)


def _choose_tables(members: Sequence[Member], bundle: bool, hints: Hints) -> dict[str, Header]:
    """The table of each quantity that will be used, from the headers alone."""
    found: dict[str, Header] = {}
    for member in members:
        try:
            header = read_header(member, () if bundle else hints.columns)
        except (GaitavError, csv.Error) as error:
            if bundle and isinstance(error, EmptyTableError):
                continue
            raise GaitavError(f"{member.name}: {error}" if bundle else str(error)) from error
        if not header or (bundle and header.layout.export.alone):
            continue
        for quantity, columns in header.layout.columns.items():
            if quantity in found:
                raise GaitavError(
                    f"holds more than one recording ({found[quantity].member.name}, {member.name}): "
                    "name the files, or give each recording a folder"
                )
            if len(columns) > 3:
                raise GaitavError(f"several sensors give the {quantity}: pass --columns to choose one")
            found[quantity] = header
    if "acceleration" in found:
        wanted = ["acceleration"]
    elif "linear" in found and "gravity" in found:
        wanted = ["linear", "gravity"]
    elif "linear" in found:
        raise GaitavError(NO_GRAVITY)
    elif found:
        raise GaitavError("no acceleration here: name the zip or folder that holds all the sensors' tables")
    elif bundle:
        raise GaitavError("holds no sensor table (.csv, .tsv or .txt) that gaitav knows")
    else:
        raise GaitavError(
            "no header names acc_x, acc_y and acc_z, or a known export's columns: if this is a sensor table, "
            "name its columns in order, such as --columns=time,acc_x,acc_y,acc_z"
        )
    if "rotation" in found and not hints.ignore_gyroscope:
        wanted.append("rotation")
    for quantity in wanted:
        check_rows(found[quantity].estimated_rows)
    return {quantity: found[quantity] for quantity in wanted}


def _read_sensors(header: Header, quantities: list[str], hints: Hints) -> dict[str, _Sensor]:
    groups = [header.layout.columns[quantity] for quantity in quantities]
    clocks, readings, dated = read_numbers(header, groups)
    clock, stamps = _clock(header, clocks, dated, len(readings[0]), float(hints.rate))
    sensors = {}
    for quantity, columns in zip(quantities, groups, strict=True):
        values, titles = readings.pop(0), [header.titles[column] for column in columns]
        present = np.isfinite(stamps) & (np.abs(values) < _MAX_VALUE).all(axis=1)
        dead = [title for title, axis in zip(titles, values.T, strict=True) if _is_constant(axis)]
        dead = [] if quantity == "gravity" else dead
        if len(dead) == 3 and quantity == "rotation":  # how a device without a gyroscope fills its columns
            continue
        if len(dead) == 3:
            raise GaitavError(f"no walking: the {quantity} never changes")
        if dead:
            remedy = "; pass --ignore_gyroscope to do without it" if quantity == "rotation" else ""
            raise GaitavError(f"dead channel: {', '.join(dead)} never changes{remedy}")
        if quantity == "acceleration":  # a sensor that is not ready writes zeros
            present &= values.any(axis=1)
        runs = split_runs(stamps, values) if present.all() else split_runs(stamps[present], values[present])
        sensors[quantity] = _Sensor(runs, [*clock, *titles], header.units[columns[0]])
    return sensors


def _is_constant(axis: np.ndarray) -> bool:
    """Apart from empty cells, and a first row of zeros."""
    return not np.fmax.reduce(axis[1:], initial=-np.inf) > np.fmin.reduce(axis[1:], initial=np.inf)


def _clock(
    header: Header, clocks: dict[int, np.ndarray], dated: set[int], rows: int, given_rate: float
) -> tuple[list[str], np.ndarray]:
    """The title of the first clock that runs, if any does, and each row's stamp in seconds."""
    if rows < 10:
        raise GaitavError(f"too short: {rows} samples")
    if len({header.titles[column] for column in clocks}) < len(clocks):
        raise GaitavError("several time columns share a name: save each sensor as a table of one folder")
    for column, stamps in clocks.items():
        if wrap := header.layout.export.wraps.get(split_unit(header.titles[column])[0]):
            stamps[np.isfinite(stamps)] = np.unwrap(stamps[np.isfinite(stamps)], period=wrap)
        if mean_step(stamps):
            unit = "s" if column in dated else header.units[column]
            return [header.titles[column]], in_seconds(stamps, unit, header.rate, given_rate)
    if not (header.rate or given_rate):
        raise GaitavError("no time column that advances: pass --rate with the samples a second")
    return [], in_seconds(np.arange(rows, dtype=float), "", header.rate, given_rate)


def _combine(export: str, sensors: dict[str, _Sensor], hints: Hints) -> Motion:
    spans = list(common_spans([sensor.runs for sensor in sensors.values()]))
    if not spans:
        raise GaitavError("no stretch of time in which every sensor has samples")
    # Half a sample's grace, or rounded stamps would lose the last one.
    ends = np.cumsum([int((stop - start) * SAMPLE_RATE + 1.5) for start, stop, _ in spans])
    if ends[-1] > MAX_HOURS * 3600 * SAMPLE_RATE:
        raise GaitavError(f"longer than the limit of {MAX_HOURS} hours: split the recording")
    signal = np.zeros((ends[-1], 6 if "rotation" in sensors else 3), np.float32)
    stretches = []
    for (start, _, runs), part in zip(spans, np.split(signal, ends[:-1]), strict=True):
        for quantity, run in zip(sensors, runs, strict=True):
            target = part[:, :3] if quantity == "rotation" else part[:, -3:]
            target += resample(run, start, len(part))
        stretches.append(Stretch(start - spans[0][0], part))
    stated = next(iter(sensors.values())).unit
    units = {"acceleration": acceleration_unit(signal[:, -3:], stated, hints.acc_unit)}
    signal[:, -3:] *= ACCELERATION_UNITS[units["acceleration"]]
    if "rotation" in sensors:
        stated = sensors["rotation"].unit
        units["rotation"] = rotation_unit(signal[:, :3], signal[:, 3:], stated, hints.gyro_unit)
        signal[:, :3] *= ROTATION_UNITS[units["rotation"]]
    columns = {quantity: sensor.titles for quantity, sensor in sensors.items()}
    return Motion(stretches, export, columns, units, {name: _rate(s.runs) for name, s in sensors.items()})


def _rate(runs: list[Run]) -> float:
    return sum(len(run.times) - 1 for run in runs) / sum(float(run.times[-1] - run.times[0]) for run in runs)
