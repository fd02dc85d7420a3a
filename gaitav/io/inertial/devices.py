"""The own formats of Axivity, ActiGraph and GENEActiv loggers, decoded by actfast."""

import zipfile
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from gaitav.errors import GaitavError
from gaitav.io.formats import ZIP, Table, arrow_table, check_packing

__all__ = ["DEVICE_SUFFIXES", "device_table"]

DEVICE_SUFFIXES = (".cwa", ".gt3x", ".bin")
_SIGNATURES = (b"MD", b"Device Identity", *ZIP)
_MAX_BYTES = 260_000_000  # unpacked: the most rows that a table may have, in the most wasteful of the formats
_BATCH_ROWS = 2**16
_TITLES = {"acceleration": "acc_{} (g)", "gyroscope": "gyr_{} (deg/s)"}
_REMEDY = "export CSV with the device's software"


def device_table(path: Path) -> Table:
    """The table's name is the format's."""
    _check_file(path)
    try:
        import actfast
    except ImportError as error:
        raise GaitavError(
            f"a device's own format needs an extra: run pip install -e \".[devices]\" in gaitav's folder, or {_REMEDY}"
        ) from error
    try:
        recording = actfast.read(path)
    except ValueError as error:
        raise GaitavError(f"damaged, or of a kind that is not read ({error}): {_REMEDY}") from error
    series = next((each for each in recording["timeseries"].values() if "acceleration" in each), None)
    if series is None or not len(series["datetime"]):
        raise GaitavError(f"no raw acceleration was found in it: {_REMEDY}")
    columns = {"time (ns)": series["datetime"]} | {
        title.format(axis): values
        for sensor, title in _TITLES.items()
        if sensor in series
        for axis, values in zip("xyz", dict(series)[sensor].T, strict=True)
    }
    rows = len(series["datetime"])

    def batches() -> Iterator[pa.Table]:
        for start in range(0, rows, _BATCH_ROWS):
            yield pa.table({title: values[start : start + _BATCH_ROWS] for title, values in columns.items()})

    return arrow_table(recording["format"], rows, batches)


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
