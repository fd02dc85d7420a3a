import numpy as np
import pytest

from gaitav.errors import GaitavError
from gaitav.gait.simulator import simulate_recordings
from gaitav.io import ou_isir
from gaitav.io.inertial import Hints, check_walk, read_motion

WALKS = [recording.signal for recording in simulate_recordings(4)]
WALK = WALKS[0]


def scaled(gyroscope=1.0, acceleration=1.0):
    return WALK * np.repeat([[gyroscope, acceleration]], 3, axis=1)


def test_walks_pass():
    for walk in [*WALKS, WALK[:, 3:], WALK[:80], scaled(gyroscope=0), WALK.tolist()]:
        check_walk(walk)


WRONG = {
    r"in m/s\^2.*divide the last three channels by 9.80665": scaled(acceleration=9.80665),
    r"in m/s\^2": 9.80665 * WALK[:, 3:],
    "in mg.*by 1000": scaled(acceleration=1000),
    "gravity reads 5": scaled(acceleration=4200),
    "deg/s.*np.radians": scaled(gyroscope=180 / np.pi),
    r"acceleration first.*signal\[:, \[3, 4, 5, 0, 1, 2\]\]": WALK[:, [3, 4, 5, 0, 1, 2]],
    "acceleration first": scaled(180 / np.pi, 9.80665)[:, [3, 4, 5, 0, 1, 2]],
    r"channels first: pass signal\.T": WALK.T,
    "no gravity": WALK - WALK.mean(axis=0),
    "hold no gravity": 9.80665 * (WALK - WALK.mean(axis=0))[:, 3:],
    "NaN or infinite value at sample 7": np.where(
        np.arange(WALK.size).reshape(WALK.shape) == 42, np.nan, WALK
    ),
    r"shape \[\d+, 4\]": WALK[:, :4],
    r"shape \[0, 6\]": WALK[:0],
    "real numbers": WALK.astype(str),
}


@pytest.mark.parametrize("message", WRONG)
def test_a_wrong_array_is_told_how_to_convert(message):
    with pytest.raises(GaitavError, match=message):
        check_walk(WRONG[message])


def test_real_walks_pass(real_data):
    for path in sorted(real_data("ou_isir").rglob("T0_*.csv"))[::100]:
        check_walk(ou_isir.read_signal(path, has_gyroscope=False))
        check_walk(read_motion(path).stretches[0].signal)
    for path in sorted(real_data("motionsense").rglob("sub_24.csv")):  # in one, the phone lost its way up
        motion = read_motion(path, Hints(rate=50))
        assert set(motion.columns) == {"linear", "gravity", "rotation"}
        check_walk(motion.stretches[0].signal)
