"""One walk, written in seeded random mixtures of what exports do, comes back as one signal."""

import csv
import datetime
import gzip
import io
import random
import zipfile

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest
from scipy import signal as scipy_signal
from scipy.interpolate import CubicSpline

from gaitav.gait.simulator import simulate_recordings
from gaitav.io.inertial import Hints, read_motion

NOISY = simulate_recordings(1, seconds=5.0)[0].signal.astype(float)
WALK = scipy_signal.sosfiltfilt(scipy_signal.butter(6, 9, fs=100, output="sos"), NOISY, axis=0)
at = CubicSpline(np.arange(len(WALK)) / 100, WALK)

NAMES = {
    "total": ["acc", "Accel", "Accelerometer", "totalAcceleration", "accelerationIncludingGravity"],
    "linear": ["userAcceleration", "Linear Acceleration", "lin_acc", "FreeAcc"],
    "gravity": ["gravity", "Grav", "motionGravity"],
    "rotation": ["gyr", "Gyro", "Gyroscope", "rotationRate", "angular_velocity", "Giroscopio"],
    "other": ["mag", "Magnetic field", "Euler", "Orientation"],
}
G = 9.80665
UNITS = {
    "acceleration": [(1, "g"), (1, "G"), (G, "m/s^2"), (G, "m/s²"), (G, "m/s/s"), (G, "mps2"), (1000, "mg")],
    "rotation": [(1, "rad/s"), (1, "rad/sec"), *((180 / np.pi, unit) for unit in ("deg/s", "°/s", "dps"))],
    "other": [(40, "uT")],
}
TITLES = [
    "{name}_{axis}",
    "{name} {AXIS}",
    "{name}{AXIS}",
    "{name}.{axis}",
    "{AXIS}-{name}",
    "IMU1 {name} ({axis})",
]
UNIT_STYLES = ["{title}", "{title} ({unit})", "{title}[{unit}]", "{title}_{unit}"]
MIDNIGHT = datetime.datetime(2026, 10, 24, 23, 59, 58)


def date(seconds):
    return MIDNIGHT + datetime.timedelta(seconds=seconds)


def put_back(seconds):
    hours = 2 if seconds < 2 else 1
    return f"{date(seconds + 3600 * hours).isoformat(timespec='milliseconds')}+0{hours}:00"


CLOCKS = [
    ("time", lambda t: round(t, 4)),
    ("Time since start in ms", lambda t: round(1000 * t)),
    ("Zeit (s)", lambda t: round(t + 12.5, 4)),
    ("timestamp", lambda t: 1_772_619_950 * 10**9 + round(t * 1e9)),
    ("SampleTimeFine", lambda t: (2**32 - 10**6 + round(t * 1e6)) % 2**32),
    ("Date", lambda t: f"{date(t):%Y-%m-%d %H:%M:%S:%f}"[:-3]),
    ("when", lambda t: f"{date(t):%H:%M:%S}:{date(t).microsecond // 1000}"),
    ("time", lambda t: f"{date(t):%m/%d/%Y %I:%M:%S.%f %p}"),
    ("time", lambda t: f"{date(t):%M:%S.%f}"[:-5]),
    ("time", put_back),
    None,
]


def sensor_columns(dice, times):
    """For each sensor, its name and its columns by title."""
    values = at(times)
    total = values[:, 3:]
    gravity = total.mean(axis=0) + 0.01 * np.sin(times)[:, None]
    readings = {"total": total, "linear": total - gravity, "gravity": gravity, "rotation": values[:, :3]}
    readings["other"] = np.cos(total)
    kinds = dice.choice(
        [["total"], ["linear", "gravity"], ["total", "linear"], ["total", "linear", "gravity"]]
    )
    kinds += dice.choice([["rotation"], ["rotation", "other"]])
    units = {quantity: dice.choice(options) for quantity, options in UNITS.items()}
    title, style, order = dice.choice(TITLES), dice.choice(UNIT_STYLES), dice.choice(["xyz", "zyx"])
    for kind in dice.sample(kinds, len(kinds)):
        name, (scale, unit) = dice.choice(NAMES[kind]), units.get(kind, units["acceleration"])
        columns = (scale * readings[kind]).round(6)
        yield (
            name,
            {
                style.format(title=title.format(name=name, axis=axis, AXIS=axis.upper()), unit=unit): columns[
                    :, "xyz".index(axis)
                ].tolist()
                for axis in order
            },
        )


def as_text(dice, preamble, columns):
    separator, text = dice.choice(",;\t|"), io.StringIO()
    point, minus = dice.choice(".,"), dice.choice("--\N{MINUS SIGN}")
    rows = [
        [
            f"{cell:f}".replace(".", point).replace("-", minus) if isinstance(cell, float) else cell
            for cell in row
        ]
        for row in zip(*columns.values(), strict=True)
    ]
    stamps = [row[0] for row in rows]
    if dice.random() < 0.3 and len(set(stamps)) > len(stamps) / 2:  # tenths cannot place a lost sample
        rows[len(rows) // 2][-1] = dice.choice(["#DIV/0!", "#N/A", "NaN", ""])
    writer = csv.writer(text, delimiter=separator, lineterminator=dice.choice(["\n", "\r\n", "\r"]))
    writer.writerows([*preamble, list(columns), *rows])
    return text.getvalue().encode(dice.choice(["utf-8", "utf-8-sig", "utf-16"]))


def write(dice, folder):
    rate, clock = dice.choice([50, 100, 200]), dice.choice(CLOCKS)
    times = np.arange(5 * rate) / rate
    first = {clock[0]: list(map(clock[1], times.tolist()))} if clock else {}
    sensors = dict(sensor_columns(dice, times))
    form = dice.choice(["csv"] * 4 + ["csv.gz", "xlsx", "parquet", "zip", "zip", "folder"])
    preamble = dice.choice([[], [["Walk 3", "lab A"], []]])
    hints = Hints(rate=dice.choice([0, 77]))
    if not clock and (form == "parquet" or dice.random() < 0.5):
        hints = Hints(rate=rate)
    elif not clock:
        preamble = [*preamble, [f"Recorded at {rate} Hz"]]
    path = folder / f"walk.{form}"
    joined = first | {title: cells for columns in sensors.values() for title, cells in columns.items()}
    if form in ("zip", "folder"):
        bare = dice.random() < 0.5
        with zipfile.ZipFile(folder / "walk.zip", "w") as archive:
            for name, columns in sensors.items():
                order = "xyz" if any(axis in next(iter(columns)) for axis in "xX") else "zyx"
                titled = dict(zip(order, columns.values(), strict=True)) if bare else columns
                archive.writestr(f"{name}.csv", as_text(dice, preamble, first | titled))
        if form == "folder":
            zipfile.ZipFile(folder / "walk.zip").extractall(path)
    elif form == "parquet":
        pa.parquet.write_table(pa.table(joined), path)
    elif form == "xlsx":
        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet()
        for row in [*preamble, list(joined), *zip(*joined.values(), strict=True)]:
            sheet.append(row)
        book.save(path)
    else:
        content = as_text(dice, preamble, joined)
        path.write_bytes(gzip.compress(content) if form == "csv.gz" else content)
    return path, hints


@pytest.mark.parametrize("seed", range(80))
def test_any_mixture_gives_the_walk(tmp_path, seed):
    ((_, signal),) = read_motion(*write(random.Random(seed), tmp_path)).stretches
    assert len(signal) == pytest.approx(len(WALK), abs=2)
    error = np.sqrt(np.mean((signal[:498] - WALK[:498]) ** 2, axis=0))
    np.testing.assert_array_less(error, 0.03 * WALK.std(axis=0))
