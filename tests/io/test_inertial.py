"""Every export of one simulated walk must give that walk back, or a message that names the cause."""

import gzip
import io
import re
import sys
import zipfile

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest
import xlwt
from scipy import signal as scipy_signal
from scipy.interpolate import CubicSpline

from gaitav.errors import GaitavError
from gaitav.gait.simulator import simulate_recordings
from gaitav.io import ou_isir
from gaitav.io.inertial import Hints, is_one_recording, is_sensor_file, numbers, read_motion
from gaitav.io.table_formats import tables_in

NOISY = simulate_recordings(1, seconds=8.0)[0].signal.astype(float)
WALK = scipy_signal.sosfiltfilt(scipy_signal.butter(6, 9, fs=100, output="sos"), NOISY, axis=0)
TIME = np.arange(len(WALK)) / 100
GYRO, ACC = WALK[:, :3], WALK[:, 3:]
SI, DEGREES = 9.80665 * ACC, np.degrees(GYRO)
GRAVITY = np.broadcast_to(SI.mean(axis=0), SI.shape)
PLAIN = "time,acc_x,acc_y,acc_z,gyr_x,gyr_y,gyr_z"
at = CubicSpline(TIME, WALK)


def table(header, *columns, separator=",", end="", number="{:.6f}"):
    rows = zip(*(np.asarray(column).reshape(len(column), -1) for column in columns), strict=True)
    cells = [
        [number.format(c) if isinstance(c, float) else str(c) for part in row for c in part] for row in rows
    ]
    return "\n".join([header, *(separator.join(row) + end for row in cells)]) + "\n"


def plain(stamps=TIME, taken=None, acc=1.0, gyro=1.0, header=PLAIN):
    values = at(stamps if taken is None else taken)
    return table(header, stamps, acc * values[:, 3:], gyro * values[:, :3])


def xyz(pattern, separator=","):
    return separator.join(pattern.format(axis) for axis in "XYZ")


def sensor_logger(**sensors):
    nanoseconds = 1_700_000_000 * 10**9 + np.arange(len(TIME)) * 10**7
    header = "time,seconds_elapsed,z,y,x"
    return {
        f"{name}.csv": table(header, nanoseconds, TIME, values[:, ::-1]) for name, values in sensors.items()
    }


def metawear(unit, values):
    header = "epoch (ms),time (01:00),elapsed (s)," + xyz(f"{{}}-axis ({unit})").lower()
    return table(
        header, 1_600_000_000_000 + np.arange(800) * 10, ["2020-09-13T13.26.40.000"] * 800, TIME, values
    )


def phyphox(name, unit, times, values):
    header = ";".join(f'"{title}"' for title in ["Time (s)", *(f"{name} {a} ({unit})" for a in "xyz")])
    return table(header, times, values, separator=";", number="{:.9E}").replace(".", ",")


def save(folder, content):
    if isinstance(content, dict):
        with zipfile.ZipFile(folder / "walk.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for name, text in content.items():
                archive.writestr(name, text)
        return folder / "walk.zip"
    (folder / "walk.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / "walk.csv"


JITTER = np.random.default_rng(0).uniform(-0.004, 0.004, len(TIME)) * (TIME > 0)
OWN_CLOCK = np.arange(-0.0031, 8, 1 / 208)
DATES = np.datetime64("2024-02-29T23:59:56.000") + np.arange(800) * np.timedelta64(10, "ms")
KEPT = (np.random.default_rng(0).random(800) > 0.05) | (TIME == 0)
SWAPPED = np.arange(800) ^ (np.arange(800) % 20 >= 18)
WIDE = table("", TIME, ACC, GYRO)

EXPORTS = {
    "plain": plain(),
    "SI and degrees": plain(acc=9.80665, gyro=180 / np.pi),
    "milli-g": plain(acc=1000),
    "OU-ISIR": table("rows: 800\ncols: 6", WALK),
    "milliseconds": plain(TIME * 1000, TIME),
    "epoch": plain(TIME + 1.7e9, TIME),
    **{f"{rate} Hz": plain(np.arange(0, 7.99, 1 / rate)) for rate in (25, 50, 128, 1000)},
    "80 Hz, rounded": plain(np.arange(0, 7.99, 1 / 80).round(3), np.arange(0, 7.99, 1 / 80)),
    "stamps jitter": plain(TIME + JITTER, TIME),
    "samples jitter": plain(TIME + JITTER),
    "rows repeat": plain(np.sort(np.append(TIME, TIME[::7]))),
    "a stamp repeats": plain(np.where(np.arange(800) % 50 == 9, TIME - 0.01, TIME), TIME),
    "rows swapped": plain(TIME[SWAPPED]),
    "samples lost": plain(TIME[KEPT]),
    "semicolons": plain().replace(",", ";").replace(".", ","),
    "quoted commas": table(PLAIN, TIME, ACC, GYRO, number='"{:.6f}"').replace(".", ","),
    "spaces": plain().replace(",", " "),
    "spreadsheet": ("\ufeffWalk 3, lab A\n\n" + plain().upper() + ",,,,,,\n\n").replace("\n", "\r\n"),
    "empty rows": plain().replace("\n", "\n\n").replace("\n3.0", "\n,,,,,,\n \n3.0"),
    "old Mac": plain().replace("\n", "\r"),
    "UTF-16": plain().replace(",", "\t").encode("utf-16"),
    "Windows": table(
        f"Zeit für Jörg\nt (s),{xyz('a{} (m/s²)')},{xyz('g{} (°/s)')}", TIME, SI, DEGREES
    ).encode("cp1252"),
    "cut last row": plain() + "8.00,0.1",
    "phyphox": {
        "Accelerometer.csv": phyphox("Acceleration", "m/s^2", TIME, SI),
        "Linear Acceleration.csv": phyphox("Linear Acceleration", "m/s^2", TIME, SI - GRAVITY),
        "Gyroscope.csv": phyphox("Gyroscope", "rad/s", OWN_CLOCK, at(OWN_CLOCK)[:, :3]),
        "meta/device.csv": '"property";"value"\n"version";"1.1.16"\n',
    },
    "phyphox, bare axes": {
        "w/Accelerometer.csv": table('"Time (s)",' + xyz('"{} (m/s^2)"'), TIME, SI),
        "w/Gyroscope.csv": table('"Time (s)",' + xyz('"{} (rad/s)"'), TIME, GYRO),
        "w/Magnetometer.csv": table('"Time (s)",' + xyz('"{} (µT)"'), TIME, DEGREES),
        "__MACOSX/w/._Gyroscope.csv": "\0\5\x16\7",
    },
    "Sensor Logger, Android": sensor_logger(
        Accelerometer=SI - GRAVITY, AccelerometerUncalibrated=SI, TotalAcceleration=SI, Gyroscope=GYRO
    ),
    "Sensor Logger, with gravity": sensor_logger(Accelerometer=SI - GRAVITY, Gravity=GRAVITY, Gyroscope=GYRO)
    | {"Annotation.csv": "", "TotalAcceleration.csv": "time,seconds_elapsed,z,y,x\n"},
    "Movella DOT": table(
        f"sep=,\nDeviceTag:,Back\nOutputRate:,100Hz\n\nPacketCounter,SampleTimeFine,{xyz('Acc_{}')},{xyz('Gyr_{}')}",
        np.arange(801),
        (2**32 - 3_000_000 + np.arange(801) * 10_000) % 2**32,
        np.vstack([np.zeros((1, 6)), np.hstack([SI, DEGREES])]),
        separator=", ",
        end=", ",
    ),
    "Xsens MTw": table(
        f"// Update Rate: 100.0Hz\nPacketCounter,SampleTimeFine,{xyz('Acc_{}')},{xyz('Gyr_{}')}",
        (65000 + np.arange(800)) % 2**16,
        [""] * 800,
        SI,
        GYRO,
    ).replace(",", "\t"),
    "Shimmer": table(
        f'"sep=;"\nS_1_Timestamp_Unix_CAL;{xyz("S_1_Accel_LN_{}_CAL", ";")};{xyz("S_1_Gyro_{}_CAL", ";")};\n'
        "ms;m/(s^2);m/(s^2);m/(s^2);deg/s;deg/s;deg/s;",
        1.6e12 + np.arange(800) // 4 * 40,
        SI,
        DEGREES,
        separator=";",
        end=";",
    ),
    "Axivity": table(
        f"Time,{xyz('Accel-{} (g)', ', ')}, {xyz('Gyro-{} (d/s)', ', ')}",
        [str(date).replace("T", " ") for date in DATES],
        ACC,
        DEGREES,
        separator=", ",
    ),
    "ISO dates": table(PLAIN, [f"{date}+02:00" for date in DATES], ACC, GYRO),
    "day first": table(PLAIN, [f"29/02/2024 10:00:{second:06.3f}" for second in TIME], ACC, GYRO),
    "Xsens ticks": table(
        f"// Update Rate: 400Hz\nSampleTimeFine,{xyz('Acc_{}')},{xyz('Gyr_{}')}",
        np.arange(3197) * 25,
        np.roll(at(np.arange(3197) / 400), 3, axis=1),
    ),
    "whole seconds": plain(np.floor(TIME + 0.6), TIME),
    "a date, and milliseconds of the second": table(
        "date,ms," + PLAIN[5:],
        [f"3/4/2026 10:00:{int(t):02}" for t in TIME],
        np.arange(800) % 100 * 10,
        ACC,
        GYRO,
    ),
    "epoch in ns under a title that says ms": plain(
        TIME * 1e9 + 1.7e18, TIME, header="time (ms)" + PLAIN[4:]
    ),
    "a spreadsheet's days": table(PLAIN, 46000.4 + TIME / 86400, ACC, GYRO, number="{:.11f}"),
    "a clock for each sensor": table(
        "t,ax,ay,az,t,gx,gy,gz", TIME, ACC, TIME - 0.004, at(TIME - 0.004)[:, :3]
    ),
    "readings held": plain(np.arange(3196) / 400, np.arange(3196) // 4 / 100),
    "a magnetometer in gauss": {
        "imu.csv": plain(),
        "b.csv": table("t," + xyz("Mag {} (G)"), TIME, ACC[::-1]),
    },
    "linear acceleration with gravity": table(
        "time," + xyz("linear_acceleration.{}") + "," + xyz("angular_velocity.{}"), TIME, SI, GYRO
    ),
    "a total in g beside gravity in m/s^2": table(
        f"t,{xyz('gF{}')},{xyz('grav{}')},{xyz('w{}')}", TIME, ACC, GRAVITY, GYRO
    ),
    "a phone that has lost its way up": table(
        f"t,{xyz('a{}')},{xyz('gravity{}')},{xyz('w{}')}",
        TIME,
        ACC - [0.87, -0.5, 0],
        [[0.87, -0.5, 0]] * 800,
        GYRO,
    ),
    "MetaWear": {"a.csv": metawear("g", ACC), "b.csv": metawear("deg/s", DEGREES)},
}


def assert_is_the_walk(motion, channels=slice(None)):
    ((_, signal),) = motion.stretches
    assert len(signal) == pytest.approx(len(WALK), abs=4)
    error = signal[:796] - WALK[:796, channels]
    assert np.sqrt(np.mean(error**2)) < 0.03 * WALK.std(axis=0).mean()


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_gives_its_clean_twin(tmp_path, name):
    assert_is_the_walk(read_motion(save(tmp_path, EXPORTS[name])))


def test_a_folder_is_read_like_its_zip(tmp_path):
    zipfile.ZipFile(save(tmp_path, EXPORTS["phyphox"])).extractall(tmp_path / "walk")
    motion = read_motion(tmp_path / "walk")
    assert_is_the_walk(motion)
    assert (motion.export, motion.units) == (
        "folder of tables",
        {"acceleration": "m/s^2", "rotation": "rad/s"},
    )
    assert motion.rates == pytest.approx({"acceleration": 100, "rotation": 208})


@pytest.mark.parametrize(
    "content", [table(PLAIN[:22], TIME, ACC), plain(gyro=0.0), table("t,x,y,z", TIME, SI)], ids=len
)
def test_no_gyroscope(tmp_path, content):
    assert_is_the_walk(read_motion(save(tmp_path, content)), slice(3, 6))


@pytest.mark.parametrize("lost", ["rows", "cells", "zeros"])
def test_a_gap_is_never_filled(tmp_path, lost):
    values, gap = np.hstack([ACC, GYRO]), (TIME >= 3) & (TIME < 3.1)
    values[gap] = 0 if lost == "zeros" else np.nan
    rows = ~gap if lost == "rows" else slice(None)
    first, second = read_motion(save(tmp_path, table(PLAIN, TIME[rows], values[rows]))).stretches
    np.testing.assert_allclose(first.signal, WALK[:300], atol=1e-5)
    np.testing.assert_allclose(second.signal, WALK[310:], atol=1e-5)
    assert second.start == pytest.approx(3.1)


def test_vibration_above_50_hz_is_not_folded_into_the_walk(tmp_path):
    time = np.arange(0, 7.99, 1 / 400)
    values = at(time) + 0.3 * np.sin(2 * np.pi * 98 * time)[:, None]
    assert_is_the_walk(read_motion(save(tmp_path, table(PLAIN, time, values[:, 3:], values[:, :3]))))


UNCLOCKED = table(PLAIN[5:], ACC, GYRO)
ADVISED = {  # a part of the message: the file, and a flag's value that only the user knows
    "no time column": (UNCLOCKED, "100"),
    "no time column tells": (plain(np.arange(800.0), TIME), "100"),
    "tells the rate": (table(PLAIN, ["1.77262E+12"] * 800, ACC, GYRO), "100"),
    "1 Hz, which is too slow, or 1000 Hz": (plain(np.arange(7991) * 1e3, np.arange(7991) / 1e3), ""),
    "time holds neither numbers nor times": (table(PLAIN, [f"{t} sec" for t in TIME], ACC, GYRO), "100"),
    "no header names an": ({"walk.csv": WIDE, "readme.txt": "A walk"}, PLAIN),
    "no header names": (WIDE, PLAIN),
    "if this is a sensor table": ("a,b,c,d,e,f,g" + WIDE, PLAIN),
    "7 cells for 6 titles": (table(PLAIN[5:], TIME, ACC, GYRO), PLAIN),
    "if this table has it": (table(f"t,{xyz('pos_{}')},{xyz('mag_{}')}", TIME, ACC, GYRO), PLAIN),
    "said to be in m/s": (plain(header=PLAIN.replace("acc_x", "acc_x (m/s^2)")), ""),
    "in whole degrees, pass --gyro_unit": (table(PLAIN, TIME, ACC, DEGREES.round()), ""),
    "unlike a walk in deg/s": (plain(header=PLAIN.replace("gyr_x", "gyr_x (deg/s)")), ""),
    "unlike a walk in rad/s": (plain(header=PLAIN.replace("gyr_x", "gyr_x (rad/s)"), gyro=180 / np.pi), ""),
    "if spin_x, spin_y, spin_z are a gyroscope's": (plain(header=PLAIN.replace("gyr", "spin")), ""),
    "several sensors give the acceleration": (
        table(f"{PLAIN},{xyz('left_acc_{}')},{xyz('left_gyr_{}')}", TIME, ACC, GYRO, -ACC, -GYRO),
        "",
    ),
}


@pytest.mark.parametrize("message", ADVISED)
def test_the_first_flag_that_a_refusal_names_works(tmp_path, message):
    content, known = ADVISED[message]
    with pytest.raises(GaitavError, match=rf"walk\.\w+: .*{message}") as refusal:
        read_motion(path := save(tmp_path, content))
    flag, value = re.search(r"--(?!ignore)(\w+)=?([^\s;]*)", str(refusal.value)).groups()
    parse = {"rate": float, "columns": lambda text: tuple(text.split(","))}.get(flag, str)
    assert_is_the_walk(read_motion(path, Hints(**{flag: parse(known or value)})))


BAD_GYROSCOPES = {
    "dead channel: gyr_y": plain(gyro=np.array([[1, 0, 1]])),
    "not all named .gyr_x, gyr_y": table(PLAIN[:-6], TIME, ACC, GYRO[:, :2]),
    "not all named .gx, gy": table("t,ax,ay,az,gx,gy", TIME, ACC, GYRO[:, :2]),
    "not all named .roll_rate": plain(header=PLAIN[:23] + "roll_rate,pitch_rate,yaw_rate"),
    "not all named .Gyroscope.csv": sensor_logger(Accelerometer=SI)
    | {"Gyroscope.csv": table("", TIME, GYRO)},
    "x, y, z in Drehung.csv are a gyroscope's": sensor_logger(Accelerometer=SI, Drehung=GYRO),
    "fits neither rad/s nor deg/s": plain(gyro=1e5),
    "not in rad/s or deg/s": plain(header=PLAIN.replace("gyr_x", "gyr_x (rpm)"), gyro=9.55),
    "seems to be in counts": table(PLAIN, TIME, ACC, (16.4 * DEGREES).round()),
    "keep the size of gravity": table(
        "t,ax,ay,az,gx,gy,gz", TIME, ACC, ACC / np.linalg.norm(ACC, axis=1)[:, None]
    ),
    "10 Hz by the new readings of gyr_x": table(PLAIN, TIME, ACC, GYRO[::10].repeat(10, axis=0)),
    "share no stretch": table("t,ax,ay,az,t,gx,gy,gz", TIME, ACC, TIME + 60, GYRO),
}


@pytest.mark.parametrize("message", BAD_GYROSCOPES)
def test_a_doubtful_gyroscope_is_never_dropped_unasked(tmp_path, message):
    with pytest.raises(GaitavError, match=f"{message}.*--ignore_gyroscope"):
        read_motion(path := save(tmp_path, BAD_GYROSCOPES[message]))
    assert_is_the_walk(read_motion(path, Hints(ignore_gyroscope=True)), slice(3, 6))


def test_either_unit_settles_a_gyroscope_between_them(tmp_path):
    path = save(tmp_path, plain(gyro=12))
    with pytest.raises(GaitavError, match="pass --gyro_unit=rad/s or --gyro_unit=deg/s"):
        read_motion(path)
    for unit, scale in [("rad/s", 12), ("deg/s", np.radians(12))]:
        signal = read_motion(path, Hints(gyro_unit=unit)).stretches[0].signal
        np.testing.assert_allclose(signal[:, :3], scale * GYRO, atol=1e-5)


LOGGED = sensor_logger(Accelerometer=SI - GRAVITY, Gravity=GRAVITY, Gyroscope=GYRO)
TURNS = table(
    "time,sensor,x,y,z", TIME.repeat(2), ["acc", "gyro"] * 800, np.hstack([ACC, GYRO]).reshape(-1, 3)
)
OOPS = plain().replace(f",{ACC[300, 1]:.6f},", ",oops,")
MENDED = {  # a part of the message: the file, and what the user has after doing as it says
    "gravity was removed.*raw or total": (table(PLAIN, TIME, SI - GRAVITY, GYRO), plain()),
    "also holds the gravity table": (sensor_logger(Accelerometer=SI - GRAVITY, Gyroscope=GYRO), LOGGED),
    "no acceleration here: name the zip": (sensor_logger(Gyroscope=GYRO), LOGGED),
    "export calibrated values": (plain(acc=4096), plain()),
    "in counts: export calibrated": (plain(header=PLAIN.replace("acc_x", "acc_x (LSB)"), acc=1024), plain()),
    "goes back by 7.99 s at sample 801.*split": (plain(np.append(TIME, TIME)), plain()),
    "more than one recording.*name the files": ({"a.csv": plain(), "b.csv": EXPORTS["Axivity"]}, plain()),
    "decimal commas need quotes": (plain().replace(".", ","), EXPORTS["quoted commas"]),
    r"line 302, column 3 \(acc_y\): 'oops' is not a number; mend or empty": (OOPS, OOPS.replace("oops", "")),
    r"line 302, column 1 \(time\): 'oops' is not a time": (
        plain().replace("\n3.000000", "\noops"),
        plain().replace("\n3.000000", "\n"),
    ),
    r"line 2, column 1 \(time\): '0 s' is not a time": (plain().replace("\n0.000000", "\n0 s"), plain()),
    "delete the columns of all but one from a.csv": (
        {
            "a.csv": table(f"t,{xyz('l_acc_{}')},{xyz('r_acc_{}')}", TIME, ACC, -ACC),
            "Gyro.csv": LOGGED["Gyroscope.csv"],
        },
        sensor_logger(Accelerometer=ACC, Gyroscope=GYRO),
    ),
    "call them gyr_x, gyr_y and gyr_z": (plain(header=PLAIN[:23] + "gyro1,gyro2,gyro3"), plain()),
    "name them gravity_x": (
        table("t,ax,ay,az,gx,gy,gz", TIME, ACC, ACC / np.linalg.norm(ACC, axis=1)[:, None]),
        table(f"t,ax,ay,az,{xyz('gravity_{}')}", TIME, ACC, ACC / np.linalg.norm(ACC, axis=1)[:, None]),
    ),
    "take turns between sensors.*Accelerometer.csv": (
        TURNS,
        sensor_logger(Accelerometer=ACC, Gyroscope=GYRO),
    ),
    "name each table for its sensor": (
        sensor_logger(a=ACC, b=GYRO),
        sensor_logger(Accelerometer=ACC, Gyroscope=GYRO),
    ),
    "come unevenly: export times with milliseconds": (plain(np.floor(TIME**2 / 8), TIME), plain()),
}


@pytest.mark.parametrize("message", MENDED)
def test_a_file_that_is_mended_as_advised_is_read(tmp_path, message):
    before, after = MENDED[message]
    with pytest.raises(GaitavError, match=message):
        read_motion(save(tmp_path, before))
    motion = read_motion(save(tmp_path, after))
    assert_is_the_walk(motion, slice(None) if "rotation" in motion.units else slice(3, 6))


def test_tables_without_titles_take_columns_as_advised(tmp_path):
    path = save(tmp_path, {"Accelerometer.csv": table("", TIME, ACC), "Gyroscope.csv": table("", TIME, GYRO)})
    with pytest.raises(GaitavError, match="--columns=time,x,y,z"):
        read_motion(path)
    assert_is_the_walk(read_motion(path, Hints(columns=("time", "x", "y", "z"))))


def test_a_zip_of_bzip2_is_read_once_it_is_unpacked(tmp_path):
    with zipfile.ZipFile(tmp_path / "walk.zip", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("walk.csv", plain())
    with pytest.raises(GaitavError, match=r"bzip2.*unpack it, and name the folder"):
        read_motion(tmp_path / "walk.zip")
    zipfile.ZipFile(tmp_path / "walk.zip").extractall(tmp_path / "walk")
    assert_is_the_walk(read_motion(tmp_path / "walk"))


SLOW = {
    "seconds": plain(TIME[::5]),
    "milliseconds": plain(TIME[::5] * 1000, TIME[::5]),
    "whole seconds": plain(np.floor(TIME[::5]), TIME[::5]),
    "beside a counter": table(PLAIN + ",counter", TIME[::5], ACC[::5], GYRO[::5], np.arange(160)),
    "readings held": plain(TIME, TIME[::5].repeat(5)),
}


@pytest.mark.parametrize("name", SLOW)
@pytest.mark.parametrize("columns", [(), ("_", "acc_x", "acc_y", "acc_z")], ids=len)
def test_no_flag_overrules_a_slow_clock(tmp_path, name, columns):
    with pytest.raises(GaitavError, match="sampled at 20 Hz") as refusal:
        read_motion(save(tmp_path, SLOW[name]), Hints(rate=100, columns=columns))
    assert "--rate" not in str(refusal.value)


def test_notes_tell_what_went_unused(tmp_path):
    motion = read_motion(save(tmp_path, plain()), Hints(rate=50))
    assert_is_the_walk(motion)
    assert motion.notes == ["--rate went unused: the file's own clock says 100 Hz"]
    assert read_motion(save(tmp_path, UNCLOCKED), Hints(rate=100)).notes == []
    assert "--columns went unused" in read_motion(save(tmp_path, LOGGED), Hints(columns=("a",))).notes[0]
    assert "among p, q, r" in read_motion(save(tmp_path, plain(header=PLAIN[:23] + "p,q,r"))).notes[0]


def test_columns_keep_the_units_of_the_header(tmp_path):
    header = "t,a,b,c,d (rad/s),e (rad/s),f (rad/s)"
    motion = read_motion(
        save(tmp_path, plain(header=header, gyro=12)), Hints(columns=tuple(PLAIN.split(",")))
    )
    np.testing.assert_allclose(motion.stretches[0].signal[:, :3], 12 * GYRO, atol=1e-5)


def test_a_sensor_that_keeps_turning_has_gravity(tmp_path):
    gravity = np.column_stack([np.sin(3 * TIME), np.cos(3 * TIME), 0 * TIME])
    acceleration = gravity + 0.1 * (ACC - ACC.mean(axis=0))
    motion = read_motion(save(tmp_path, table(PLAIN[:22], TIME, 9.80665 * acceleration)))
    np.testing.assert_allclose(motion.stretches[0].signal, acceleration, atol=1e-5)


@pytest.mark.parametrize(
    "title", ["Sample rate (Hz);100", "# 100Hz, low-pass filter 20 Hz", "SamplingRate: 100"]
)
def test_a_title_states_the_rate(tmp_path, title):
    assert_is_the_walk(read_motion(save(tmp_path, f"{title}\n{UNCLOCKED}")))


def test_a_workbook_has_a_sheet_for_each_sensor(tmp_path):
    book = xlwt.Workbook()
    for name, values in [("Accelerometer", SI), ("Gyroscope", GYRO)]:
        sheet = book.add_sheet(name)
        for row, cells in enumerate([["t", "x", "y", "z"], *np.column_stack([TIME, values]).tolist()]):
            for column, cell in enumerate(cells):
                sheet.write(row, column, cell)
    book.save(tmp_path / "walk.xls")
    assert_is_the_walk(read_motion(tmp_path / "walk.xls"))


@pytest.mark.parametrize("clock", [DATES, DATES - DATES[0]], ids=["dates", "durations"])
def test_typed_clocks(tmp_path, clock):
    columns = dict(zip(PLAIN.split(","), [clock, *ACC.T, *GYRO.T], strict=True))
    pa.parquet.write_table(pa.table(columns | {"tags": [[1]] * 800}), tmp_path / "walk.parquet")
    book = openpyxl.Workbook()
    for row in [list(columns), *zip(*(column.tolist() for column in columns.values()), strict=True)]:
        book.active.append(row)
    book.save(tmp_path / "walk.xlsx")
    assert_is_the_walk(read_motion(tmp_path / "walk.parquet"))
    assert_is_the_walk(read_motion(tmp_path / "walk.xlsx"))


def test_a_folder_has_a_workbook_for_each_sensor(tmp_path):
    for name, values in [("Accelerometer", SI), ("Gyroscope", GYRO)]:
        book = openpyxl.Workbook()
        for row in [["t", "x", "y", "z"], *np.column_stack([TIME, values]).tolist()]:
            book.active.append(row)
        book.save(tmp_path / f"{name}.xlsx")
    assert is_one_recording(tmp_path)
    assert_is_the_walk(read_motion(tmp_path))


def test_blocks_join_and_count_their_lines(tmp_path, monkeypatch):
    monkeypatch.setattr(numbers, "_BLOCK_LETTERS", 3000)
    assert_is_the_walk(read_motion(save(tmp_path, EXPORTS["day first"])))
    with pytest.raises(GaitavError, match="line 605, column 3"):
        read_motion(save(tmp_path, "title\n\n" + OOPS.replace("\n", "\n\n")))


def far_cell():
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"], book.active["XFD2000"] = "time", 1
    book.save(content)
    return content.getvalue()


REFUSED = {
    "the file is empty": "",
    "holds no sensor table": PLAIN,
    "holds no sensor table with": {"notes.txt": "hello"},
    "holds no sensor table with rows": np.random.default_rng(0).bytes(5000),
    "too short": plain(TIME[:5]),
    "dead channel: acc_y": plain(acc=np.array([[1, 0, 1]])),
    "never changes": plain(acc=0),
    "truncated: 800 of 900": table("rows: 900\ncols: 6", WALK),
    "damaged: line 302 has 8 cells": plain().replace("\n3.0", "\n1,3.0"),
    "damaged or truncated": gzip.compress(plain().encode())[:-900],
    "damaged or truncated .": b"PAR1" + bytes(99),
    "1e.09 Hz.*past the limit": table("time (s)" + PLAIN[4:], TIME / 1e7, ACC, GYRO, number="{:.9f}"),
    "a part of the clock": table(
        PLAIN,
        np.append(TIME, 20 + np.arange(4000) // 9 * 2e-4),
        *np.split(np.tile(np.roll(WALK, 3, 1), (6, 1)), 2, 1),
    ),
    "keeps going back": plain(np.tile(np.arange(30) // 5 / 10, 2), np.tile(np.arange(30) / 50, 2)),
    "has no end": gzip.compress(plain().encode() + b"1" * 5_000_000, 1),
    "too large for a workbook": far_cell(),
}


@pytest.mark.parametrize("message", REFUSED)
def test_an_unusable_file_names_the_cause(tmp_path, message):
    with pytest.raises(GaitavError, match=rf"^{tmp_path}/walk\.\w+: .*{message}"):
        read_motion(save(tmp_path, REFUSED[message]))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("walk.mat", "MATLAB file: export .*CSV"),
        ("walk.H5", "HDF5 file: export .*CSV"),
        ("walk.tar.gz", "unpack it"),
        ("walk.bin", "not a file of an Axivity.*export CSV"),
    ],
)
def test_another_format_is_named(tmp_path, name, message):
    (tmp_path / name).write_bytes(bytes(99))
    assert is_sensor_file(tmp_path / name)
    with pytest.raises(GaitavError, match=f"{name}: .*{message}"):
        read_motion(tmp_path / name)


def test_a_device_file_without_samples(tmp_path, monkeypatch):
    empty = {"format": "CWA", "timeseries": {"a": {"datetime": np.empty(0), "acceleration": np.empty(0)}}}
    monkeypatch.setattr("actfast.read", lambda path: empty)
    (tmp_path / "walk.cwa").write_bytes(b"MD" + bytes(1022))
    with pytest.raises(GaitavError, match="no raw acceleration"):
        read_motion(tmp_path / "walk.cwa")


def test_a_decoders_panic_is_a_refusal(tmp_path, monkeypatch):
    def panic(path):
        raise BaseException("not a char boundary")  # as Rust's reach Python

    monkeypatch.setattr("actfast.read", panic)
    (tmp_path / "walk.bin").write_text("Device Identity")
    with pytest.raises(GaitavError, match=r"walk\.bin: damaged"):
        read_motion(tmp_path / "walk.bin")


def test_a_table_that_is_left_half_read_closes_its_file():
    files = []
    (table,) = tables_in("a.csv", 0, lambda: files.append(io.BytesIO(plain().encode())) or files[-1])
    with table.open() as stream:
        stream.read(9)
    assert all(file.closed for file in files)


def test_a_device_needs_its_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "actfast", None)
    (tmp_path / "walk.cwa").write_bytes(b"MD" + bytes(1022))
    with pytest.raises(GaitavError, match=r'pip install "gaitav\[devices\]"'):
        read_motion(tmp_path / "walk.cwa")


@pytest.mark.filterwarnings("error")
def test_actigraphs_reader_is_quiet_about_a_damaged_file(tmp_path):
    pytest.importorskip("pygt3x")
    record = (
        b"\x1e\x1a" + (1_600_000_000).to_bytes(4, "little") + (180).to_bytes(2, "little") + bytes(range(180))
    )
    checksum = ~np.bitwise_xor.reduce(np.frombuffer(record, np.uint8))
    content = {"info.txt": "Sample Rate: 30\n", "log.bin": record + checksum.tobytes()}  # no scale
    with pytest.raises(GaitavError, match="too few samples"):
        read_motion(save(tmp_path, content).rename(tmp_path / "walk.gt3x"))


def test_media_are_no_sensor_files(tmp_path):
    for name, content in {
        "a.wav": b"RIFF\0\0\n",
        "a.ppm": b"P6\n1 1\n255\n\xff\xff\xff",
        "a": b"\x89PNG\r\n\x1a",
    }.items():
        (tmp_path / name).write_bytes(content)
        assert not is_sensor_file(tmp_path / name)
    assert is_sensor_file(save(tmp_path, plain()).rename(tmp_path / "walk.dat"))
    assert not is_sensor_file(tmp_path / "absent.jpg")


@pytest.mark.parametrize(
    ("files", "is_one"),
    [
        (LOGGED | {"Microphone.m4a": "", "Metadata.csv": "version\n3\n"}, True),
        (EXPORTS["Sensor Logger, Android"], True),
        (EXPORTS["MetaWear"], True),
        (sensor_logger(Accelerometer=SI) | {"Metadata.csv": "version\n3\n"}, True),
        ({"a.csv": plain(), "b.csv": plain()}, False),
        ({"a.csv": plain(), "b_raw.csv": EXPORTS["Windows"].decode("cp1252")}, False),
        (sensor_logger(anna=SI, ben=SI), False),
        ({"walk.csv": plain(), "photo.jpg": ""}, False),
        ({"a.jpg": "", "b.wav": "", "people.csv": "subject,age\n1,30\n"}, False),
        ({}, False),
    ],
    ids=lambda value: ",".join(value) if isinstance(value, dict) else "",
)
def test_a_folder_is_one_recording_or_many_files(tmp_path, files, is_one):
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    assert is_one_recording(tmp_path) == is_one


def test_size_is_refused_from_the_header(tmp_path, monkeypatch):
    monkeypatch.setattr(numbers, "MAX_ROWS", 700)
    with pytest.raises(GaitavError, match="past the limit of 700"):
        read_motion(save(tmp_path, {"a.csv": plain().replace("7.000000", "would fail if it were decoded")}))


def test_ou_isir_files_read_as_in_the_experiment(real_data):
    folder = real_data("ou_isir")
    for name, has_gyroscope in [
        ("ManualExtractionData/IMUZCenter/T0_ID000104_Walk1.csv", True),
        ("ManualExtractionData/Android/T0_ID000104_Walk1.csv", False),
        ("AutomaticExtractionData_IMUZCenter/T0_ID000104_Center_seq0.csv", True),
    ]:
        ((_, signal),) = read_motion(folder / name).stretches
        np.testing.assert_array_equal(signal, ou_isir.read_signal(folder / name, has_gyroscope))
