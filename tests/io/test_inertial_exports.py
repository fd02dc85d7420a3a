"""The sensor files of the data folder's `exports/` give the results that its README states."""

import numpy as np
import pytest

from gaitav.errors import GaitavError
from gaitav.io.inertial import Hints, is_one_recording, is_sensor_file, read_motion


def test_every_layout_gives_the_reference(real_data):
    folder = real_data("exports") / "one_walk"
    ((_, reference),) = read_motion(folder / "reference.csv").stretches
    table = np.loadtxt(folder / "reference.csv", delimiter=",", skiprows=1)
    np.testing.assert_allclose(reference[::2], table[:, [4, 5, 6, 1, 2, 3]], atol=1e-5)
    for path in sorted(folder.iterdir()):
        assert is_sensor_file(path)
        assert is_one_recording(path) == path.is_dir()
        ((_, signal),) = read_motion(path, Hints(rate=50 if "50hz" in path.name else 0)).stretches
        expected = reference[:, 3:] if "no_gyroscope" in path.name else reference
        # The spline bridges the row without rotation, at 6 s.
        rows = np.abs(np.arange(len(expected)) - 600) > (15 if "error_cell" in path.name else -1)
        np.testing.assert_allclose(signal[rows], expected[rows], atol=1e-3, err_msg=path.name)


@pytest.mark.parametrize(
    ("name", "given", "rate", "units", "size"),
    [
        ("ximu3.csv", 0, 50, ["g", "deg/s"], 1.0),
        ("gaitmap_foot.csv", 102.4, 102.4, ["m/s^2", "deg/s"], 2.05),
        ("axivity_ax3.cwa", 0, 99, ["g"], 0.96),
    ],
)
def test_real_files(real_data, name, given, rate, units, size):
    motion = read_motion(real_data("exports") / "real" / name, Hints(rate=given))
    ((_, signal),) = motion.stretches
    assert list(motion.units.values()) == units
    assert motion.rates["acceleration"] == pytest.approx(rate, rel=0.01)
    assert np.median(np.linalg.norm(signal[:, -3:], axis=1)) == pytest.approx(size, rel=0.1)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("twenty_hertz.csv", "sampled at 20 Hz"),
        ("gigahertz.csv", "past the limit of 10,000 Hz"),
        ("bzip2_bomb.zip", "packed with bzip2"),
        ("damaged_lzma.zip", "damaged"),
    ],
)
@pytest.mark.parametrize("rate", [0, 100])
def test_bad_files(real_data, name, message, rate):
    with pytest.raises(GaitavError, match=f"{name}: .*{message}"):
        read_motion(real_data("exports") / "bad" / name, Hints(rate=rate))
