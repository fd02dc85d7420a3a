"""Dates and times of day, as seconds."""

import functools
import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

__all__ = ["is_time_of_day", "stamp_parser"]

_ISO = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(\.\d{1,9})?(?P<zone>Z|[-+]\d\d:?\d\d)?")
_TIME = (
    r"(?:^|[ T_])(?:(?P<hours>\d{1,2}):)?(?P<minutes>\d{1,2}):(?P<seconds>\d{1,2})"
    r"(?:(?P<mark>[.,:_])(?P<fraction>\d{1,9}))?(?:$|[^\d:])"
)


def is_time_of_day(cell: str) -> bool:
    return bool(re.search(_TIME, cell))


def stamp_parser(cells: pa.Array) -> Callable[[pa.Array], np.ndarray] | None:
    """The parser for a column that starts with these cells, or None if it holds no times of day.

    The parser gives NaN for an empty cell, and raises `pa.ArrowInvalid` for one that is no time.
    """
    first = cells.drop_null()[:1000].to_pylist()
    if not first or not (time := re.search(_TIME, first[len(first) // 2])):
        return None
    if iso := _ISO.fullmatch(first[len(first) // 2]):
        return functools.partial(_iso_seconds, zone="UTC" if iso["zone"] else None)
    # After a colon comes a count of milliseconds, whose leading zeros some apps drop.
    counts = [
        match["fraction"] for cell in first if (match := re.search(_TIME, cell)) and match["mark"] == ":"
    ]
    # A spreadsheet cuts a time down to 25:50.1, and a date to 3/4/2026 10:25.
    unit = 60 if not time["hours"] and time.start() else 1
    return functools.partial(_day_seconds, digits=max(map(len, counts), default=0), unit=unit)


def _iso_seconds(cells: pa.Array, zone: str | None) -> np.ndarray:
    return cells.cast(pa.timestamp("ns", zone)).cast(pa.int64()).to_numpy(False) / 1e9


def _day_seconds(cells: pa.Array, digits: int, unit: int) -> np.ndarray:
    """The date is left out, since 03/04 may be either way round. The clock's reader mends midnight."""
    parts = pc.extract_regex(cells, _TIME)
    if parts.null_count > cells.null_count:
        raise pa.ArrowInvalid("not a time")
    hours, minutes, seconds, fraction = (
        pc.ascii_lpad(pc.struct_field(parts, name), 1, "0").cast(pa.float64()).to_numpy(False)
        for name in ("hours", "minutes", "seconds", "fraction")
    )
    places = digits or pc.binary_length(pc.struct_field(parts, "fraction")).to_numpy(False)
    return unit * (3600 * hours + 60 * minutes + seconds + fraction / 10.0**places)
