"""The own formats of Axivity, ActiGraph and GENEActiv loggers, decoded by actfast and pygt3x."""

import importlib.util
import logging
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from gaitav.errors import GaitavError
from gaitav.io.inertial.numbers import MAX_ROWS
from gaitav.io.table_formats import ZIP, Table, arrow_table, check_packing

__all__ = ["DEVICE_SUFFIXES", "device_table"]

DEVICE_SUFFIXES = (".cwa", ".gt3x", ".bin")
_SIGNATURES = (b"MD", b"Device Identity", *ZIP)
_MAX_BYTES = 260_000_000  # unpacked: the most rows that a table may have, in the most wasteful of the formats
_BATCH_ROWS = 2**16
_TITLES = {"acceleration": "acc_{} (g)", "gyroscope": "gyr_{} (deg/s)"}
_INSTALL = 'pip install "gaitav[devices]"'
_REMEDY = "export CSV with the device's software"


def device_table(path: Path) -> Table:
    """The table's name is the format's."""
    _check_file(path)
    # actfast knows only one of the kinds of record in a .gt3x, and ActiGraph's own reader not every Python.
    actigraph = path.suffix.lower() == ".gt3x" and importlib.util.find_spec("pygt3x")
    try:
        name, columns = _by_pygt3x(path) if actigraph else _by_actfast(path)
    except ImportError as error:
        raise GaitavError(f"a device's own format needs an extra: {_INSTALL}, or {_REMEDY}") from error
    except GaitavError:
        raise
    except ValueError as error:
        raise GaitavError(f"damaged, or of a kind that is not read ({error}): {_REMEDY}") from error
    rows = len(next(iter(columns.values()), ()))
    if not rows:
        raise GaitavError(f"no raw acceleration was found in it: {_REMEDY}")

    def batches() -> Iterator[pa.Table]:
        for start in range(0, rows, _BATCH_ROWS):
            yield pa.table({title: values[start : start + _BATCH_ROWS] for title, values in columns.items()})

    return arrow_table(name, rows, batches)


def _by_actfast(path: Path) -> tuple[str, dict[str, np.ndarray]]:
    import actfast

    recording: Any = actfast.read(path)
    columns = {}
    for series in recording["timeseries"].values():
        for sensor in filter(series.__contains__, _TITLES):
            columns["time (ns)"] = series["datetime"]
            columns |= _axes(sensor, series[sensor])
    return recording["format"], columns


def _by_pygt3x(path: Path) -> tuple[str, dict[str, np.ndarray]]:
    from pygt3x.components import Info
    from pygt3x.reader import FileReader

    with zipfile.ZipFile(path) as archive:
        info = Info.read_zip(archive)
    # The reader fills the time in which the device slept, so a small file may hold weeks. Ticks are 100 ns.
    if (info.last_sample_time - info.start_date) / 1e7 * info.sample_rate > MAX_ROWS:
        raise GaitavError(f"past the limit of {MAX_ROWS:,} samples: {_REMEDY}, two days or less at a time")
    logging.getLogger("pygt3x").setLevel(logging.CRITICAL)  # it logs a line for each record that it skips
    with warnings.catch_warnings(action="ignore"), FileReader(str(path)) as reader:
        awake = reader.acceleration[reader.acceleration[:, 4] == 0]  # time, x, y, z, asleep
        values = awake[:, 1:4] if reader.nhanes else reader.calibrate_acceleration(awake[:, 1:4])
    return "Actigraph GT3X", {"time (s)": awake[:, 0]} | _axes("acceleration", values)


def _axes(sensor: str, values: np.ndarray) -> dict[str, np.ndarray]:
    return {
        _TITLES[sensor].format(axis): column
        for axis, column in zip("xyz", values.reshape(-1, 3).T, strict=True)
    }


def _check_file(path: Path) -> None:
    with path.open("rb") as file:
        head = file.read(32)
    if not head.startswith(_SIGNATURES):
        raise GaitavError(f"not a file of an Axivity, ActiGraph or GENEActiv logger: {_REMEDY}")
    size = path.stat().st_size
    if head.startswith(ZIP):
        with zipfile.ZipFile(path) as archive:
            check_packing(archive)
            size = sum(entry.file_size for entry in archive.infolist())
    if size > _MAX_BYTES:
        raise GaitavError(
            f"past the limit of {_MAX_BYTES // 10**6} MB: {_REMEDY}, two days or less at a time"
        )
