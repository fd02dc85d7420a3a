"""Every export of one simulated walk must give that walk back, or a message that names the cause."""

import zipfile

import numpy as np
import pytest
from scipy import signal as scipy_signal
from scipy.interpolate import CubicSpline

from gaitav.errors import GaitavError
from gaitav.gait.simulator import simulate_recordings
from gaitav.io import ou_isir
from gaitav.io.inertial import Hints, numbers, read_motion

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
    assert (motion.export, motion.units) == ("phyphox", {"acceleration": "m/s^2", "rotation": "rad/s"})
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


@pytest.mark.parametrize(
    ("content", "message", "hint"),
    [
        (table(PLAIN[5:], ACC, GYRO), "no time column.*--rate", {"rate": 100}),
        (plain(np.arange(800.0), TIME), "samples or milliseconds.*--rate", {"rate": 100}),
        (plain(TIME * 1e4, TIME), "no rate from 25.*--rate", {"rate": 100}),
        (plain(np.floor(TIME + 0.6), TIME), "only every 1 s.*--rate", {"rate": 100}),
        (WIDE, "--columns", {"columns": tuple(PLAIN.split(","))}),
        ("a,b,c,d,e,f,g" + WIDE, "--columns", {"columns": tuple(PLAIN.split(","))}),
        (plain(header=PLAIN.replace("acc_x", "acc_x (m/s^2)")), "--acc_unit=g", {"acc_unit": "g"}),
        (plain(header=PLAIN.replace("gyr_x", "gyr_x (deg/s)")), "--gyro_unit=rad/s", {"gyro_unit": "rad/s"}),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_ambiguous_file_names_the_flag_that_settles_it(tmp_path, content, message, hint):
    path = save(tmp_path, content)
    with pytest.raises(GaitavError, match=f"walk.csv: .*{message}"):
        read_motion(path)
    assert_is_the_walk(read_motion(path, Hints(**hint)))


def test_a_dead_gyroscope_channel_can_be_done_without(tmp_path):
    path = save(tmp_path, plain(gyro=np.array([[1, 0, 1]])))
    with pytest.raises(GaitavError, match=r"dead channel: gyr_y .*--ignore_gyroscope"):
        read_motion(path)
    assert_is_the_walk(read_motion(path, Hints(ignore_gyroscope=True)), slice(3, 6))


REFUSED = {
    "the file is empty": "",
    "no rows of numbers": PLAIN,
    "too short": plain(TIME[:5]),
    "dead channel: acc_y": plain(acc=np.array([[1, 0, 1]])),
    "gravity was removed": table(PLAIN, TIME, SI - GRAVITY, GYRO),
    "gravity was removed .*zip or folder": sensor_logger(Accelerometer=SI - GRAVITY, Gyroscope=GYRO),
    "no acceleration": sensor_logger(Gyroscope=GYRO),
    "calibrated": plain(acc=4096),
    "rad/s or deg/s: pass --gyro_unit": plain(gyro=12),
    "at least 25 Hz": plain(TIME[::10], header=PLAIN.replace("time", "time (s)")),
    "clock goes back": plain(np.append(TIME, TIME)),
    "truncated: 800 of 900": table("rows: 900\ncols: 6", WALK),
    "damaged.*oops": plain().replace("3.000000", "oops"),
    "damaged: rows differ": plain().replace("\n3.0", ",1\n3.0"),
    "decimal commas need": plain().replace(".", ","),
    "more than one recording": {"a.csv": plain(), "b.csv": plain()},
    "several sensors": table(PLAIN + ",acc_x,acc_y,acc_z", TIME, ACC, GYRO, ACC),
    "several time columns": table("t,ax,ay,az,t,gx,gy,gz", TIME, ACC, TIME + 0.2, GYRO),
    "holds no sensor table": {"notes.txt": "hello"},
    "no header names acc_x": np.random.default_rng(0).bytes(5000),
}


@pytest.mark.parametrize("message", REFUSED)
def test_an_unusable_file_names_the_cause(tmp_path, message):
    with pytest.raises(GaitavError, match=rf"^{tmp_path}/walk\.\w+: .*{message}"):
        read_motion(save(tmp_path, REFUSED[message]))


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
