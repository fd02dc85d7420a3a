import numpy as np
import pytest
from scipy import signal
from scipy.spatial.transform import Rotation

from gaitav.errors import GaitavError
from gaitav.gait.bouts import find_walking, walking_bouts
from gaitav.gait.simulator import simulate_outing, simulate_recordings
from gaitav.io import ou_isir
from gaitav.io.inertial import Stretch

WALKS = [recording.signal for recording in simulate_recordings(8, seconds=6.0)]
TIME = np.arange(3000)[:, None] / 100
UPRIGHT = np.array([[0, 0, 0, 0, -1.0, 0]])


def bouts_of(values):
    return walking_bouts([Stretch(0.0, values.astype(np.float32))])


def noise(scale, band=None):
    values = np.random.default_rng(0).normal(size=(len(TIME), 6))
    if band:
        values = signal.sosfilt(signal.butter(4, band, "band", fs=100, output="sos"), values, axis=0)
    return scale * values / values.std()


def waves(*hertz):
    return sum(0.25 / n * np.sin(2 * np.pi * f * TIME + np.arange(6)[None]) for n, f in enumerate(hertz, 1))


@pytest.mark.parametrize("samples", [180, 600])
@pytest.mark.parametrize("channels", [3, 6])
def test_a_clean_walk_is_kept_whole_however_the_sensor_is_mounted(samples, channels):
    for seed, walk in enumerate(WALKS):
        turned = Rotation.random(rng=seed).apply(walk[:samples].reshape(-1, 3)).reshape(-1, 6)
        assert [len(bout.signal) for bout in bouts_of(turned[:, -channels:])] == [samples]


def test_standing_and_turning_are_cut_away():
    for walk in WALKS:
        bouts, others = find_walking([Stretch(100.0, simulate_outing([walk, walk]))])
        np.testing.assert_allclose([bout.start for bout in bouts], [105, 116], atol=0.35)
        np.testing.assert_allclose([bout.seconds for bout in bouts], 6, atol=0.6)
        assert others["still"] > 8 and others["turning"] > 3


@pytest.mark.parametrize("unrest", [0.005, 0.05])
def test_a_walk_between_rests_is_found_to_a_few_samples(unrest):
    rest = UPRIGHT + noise(unrest)
    (bout,) = bouts_of(np.concatenate([rest, WALKS[0], rest]))
    assert (bout.start, bout.seconds) == pytest.approx((30, 6), abs=0.12)


NO_WALKS = {
    "still": UPRIGHT + noise(0.01),
    "vibration or noise": UPRIGHT + waves(25) + noise(0.01),
    "vibration or noise ": UPRIGHT + noise(0.3),
    "swaying like a machine": UPRIGHT + waves(2) + noise(0.01),
    "swaying like a machine ": UPRIGHT + waves(2, 4, 6)[:, :1] + noise(0.005),
    "irregular movement": UPRIGHT + noise(0.2, (1, 6)),
    "turning": WALKS[0] + 1.5 * np.roll(UPRIGHT, 3),
    "too violent": UPRIGHT + 5 * (WALKS[0] - WALKS[0].mean(axis=0, keepdims=True)),
    "with a gyroscope that does not follow": WALKS[0] * np.repeat([[0.017, 1]], 3, axis=1),
    "with a dead channel": WALKS[0] * np.array([[1, 0, 1, 1, 1, 1]]) + noise(0.001)[:600],
    "in stretches under 1.5 s": WALKS[0][:120],
}


@pytest.mark.parametrize("cause", NO_WALKS)
def test_what_is_no_walk_is_named(cause):
    with pytest.raises(GaitavError, match=rf"no walking: [\d.]+ s {cause.strip()}"):
        bouts_of(NO_WALKS[cause])


def test_the_part_after_a_channel_dies_is_not_judged():
    walk = simulate_recordings(1, seconds=20.0)[0].signal
    walk[1000:, 3] = 0
    (bout,) = bouts_of(walk)
    assert bout.seconds == pytest.approx(10, abs=0.5)


@pytest.mark.parametrize("sensor", ["IMUZCenter", "IMUZLeft", "Android"])
def test_real_walks_are_accepted(real_data, sensor):
    files = sorted((real_data("ou_isir") / "ManualExtractionData" / sensor).glob("*Walk1.csv"))
    for path in [min(files, key=lambda path: path.stat().st_size), *files[::25]]:
        walk = ou_isir.read_signal(path, has_gyroscope=sensor != "Android")
        assert sum(len(bout.signal) for bout in bouts_of(walk)) > 0.7 * len(walk), path
