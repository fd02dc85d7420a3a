"""The exports that gaitav knows, as data. A new app needs a new entry in `EXPORTS`, and no code.

Patterns are regular expressions. A column's name is matched whole, in lower case and without its unit; `#`
stands for the axis. Units are not listed: they come from the header, or else from the signal.
"""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

__all__ = ["EXPORTS", "Export", "Layout", "match_export", "split_unit"]


class Export(NamedTuple):
    name: str
    clocks: tuple[str, ...]  # the time column, the best first
    # By quantity ("acceleration" with gravity, "linear" without it, "gravity", "rotation"), the best first.
    columns: Mapping[str, tuple[str, ...]]
    # Where quantities share their columns' names: what tells each, in "file name (unit)". The first fit wins.
    files: Mapping[str, str] = {}
    alone: bool = False  # too vague to be told from the other tables of a folder
    header: tuple[str, ...] = ()  # the columns of a table that does not name them,
    mark: str = ""  # and the title line that tells such a table
    rate: float = 0.0  # Hz, where it is fixed
    wraps: Mapping[str, int] = {}  # where a clock starts again from zero


_TIME = ("time", "timestamp", "t", "seconds", "secs?", "elapsed", "date_?time")
_SENSORS = {
    "rotation": r"gyro|\((deg|rad)/s\)",
    "linear": "linear",
    "gravity": "gravity",
    "acceleration": r"acc|\((g|m/s.*)\)",
}

EXPORTS = (
    Export(
        "OU-ISIR",
        (),
        {"acceleration": ("a#",), "rotation": ("g#",)},
        header=("Gx (rad/s)", "Gy (rad/s)", "Gz (rad/s)", "Ax (g)", "Ay (g)", "Az (g)"),
        mark=r"\bcols:\s*6\b",
        rate=100.0,
    ),
    Export(
        "Sensor Logger",
        ("seconds_elapsed",),
        dict.fromkeys(_SENSORS, ("#",)),
        {
            "acceleration": "totalacceleration|accelerometeruncalibrated",
            "linear": "accelerometer",
            "gravity": "gravity",
            "rotation": "gyroscope",
        },
    ),
    Export("MetaWear", ("elapsed", "epoch?"), dict.fromkeys(_SENSORS, ("#-axis",)), _SENSORS),
    Export(
        "Shimmer",
        (".*timestamp.*_cal",),
        {"acceleration": (".*accel_ln_#_cal", ".*accel_wr_#_cal"), "rotation": (".*gyro_#_cal",)},
    ),
    Export("Axivity", ("time",), {"acceleration": ("accel-#",), "rotation": ("gyro-#",)}),
    Export(
        "phyphox",
        ("time",),
        {
            "acceleration": ("acceleration #",),
            "linear": ("linear acceleration #",),
            "gravity": ("gravity #",),
            "rotation": ("gyroscope #",),
        },
    ),
    Export(
        "plain table",
        _TIME,
        {
            "acceleration": ("(a|acc|accel|acceleration|accelerometer)[-_. ]?#",),
            "rotation": ("(g|gyr|gyro|gyroscope)[-_. ]?#",),
        },
    ),
    Export(
        "Xsens or Movella",
        ("sampletimefine", "packetcounter", "counter"),
        {"acceleration": ("acc_#",), "linear": ("freeacc_#",), "rotation": ("gyr_#",)},
        wraps={"sampletimefine": 2**32, "packetcounter": 2**16, "counter": 2**16},
    ),
    Export("a table for each sensor", _TIME, dict.fromkeys(_SENSORS, ("#",)), _SENSORS),
    Export("a table of x, y and z", _TIME, {"acceleration": ("#",)}, alone=True),
)


class Layout(NamedTuple):
    """Where an export's columns are in one table, by number."""

    export: Export
    clocks: list[int]
    columns: dict[str, list[int]]  # by quantity: x, y and z. Several sensors in one table give more.


def split_unit(title: str) -> tuple[str, str]:
    """`" Accel-X (g)"` as `("accel-x", "g")`, and `"time_ms"` as `("time", "ms")`."""
    title = title.lower().strip(' \t"#/')
    match = re.fullmatch(r"(.*?)\s*[(\[](.*)[)\]]|(.*)_([mun]?s|m?g|dps)", title)
    return (match[1] or match[3] or "", match[2] or match[4] or "") if match else (title, "")


def match_export(titles: Sequence[str], file_name: str, exports: Sequence[Export]) -> Layout | None:
    """The export that explains the most of a header, its clock above all. The earlier one wins a tie."""
    names = [split_unit(title) for title in titles]
    layouts = [layout for export in exports if (layout := _layout(export, names, file_name)).columns]
    return max(layouts, key=lambda layout: (bool(layout.clocks), len(layout.columns)), default=None)


def _layout(export: Export, names: list[tuple[str, str]], file_name: str) -> Layout:
    def matching(pattern: str) -> list[int]:
        return [number for number, (name, _) in enumerate(names) if re.fullmatch(pattern, name)]

    def quantity_of_file(unit: str) -> str | None:
        clue = f"{file_name.lower()} ({unit})"
        return next((name for name, pattern in export.files.items() if re.search(pattern, clue)), None)

    columns: dict[str, list[int]] = {}
    for quantity, patterns in export.columns.items():
        for pattern in patterns:
            axes = [matching(pattern.replace("#", axis)) for axis in "xyz"]
            if all(axes) and (not export.files or quantity_of_file(names[axes[0][0]][1]) == quantity):
                columns.setdefault(quantity, [number for numbers in axes for number in numbers])
    return Layout(export, [number for pattern in export.clocks for number in matching(pattern)], columns)
