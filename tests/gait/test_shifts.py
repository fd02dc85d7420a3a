import jax.numpy as jnp
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from gaitav.gait.body_frame import MIRROR, Walk, body_walk, swings_like_a_thigh
from gaitav.gait.domain_shifts import Shift, shifted
from gaitav.gait.simulator import simulate_recordings
from gaitav.gait.windows import resampled_windows
from gaitav.targets import AGE
from gaitav.training.heads import BANDS, head_settings, old_age_weights, raw_answers

NO_SHIFT = Shift(jnp.ones(()), jnp.ones(6), jnp.zeros(3), jnp.ones(6), jnp.ones(2))


def thigh():
    """It swings forward, which is negative about the sideways axis, faster than back."""
    stride = 2 * np.pi * 0.9 * np.arange(400) / 100
    pitch = -1.5 * np.cos(stride) - 0.6 * np.cos(2 * stride)
    up, forward = 1 + 0.3 * np.sin(2 * stride), 0.3 * np.sin(stride)
    return np.column_stack(
        [pitch, 0.4 * np.sin(3 * stride), 0.1 * np.sin(4 * stride), 0 * stride, up, forward]
    )


@pytest.mark.parametrize("seed", range(4))
def test_a_thighs_axes_are_found_under_any_mounting_and_sign(seed):
    walk = thigh()
    turned = Rotation.random(rng=seed).apply(walk.reshape(-1, 3)).reshape(walk.shape)
    found = body_walk(turned).signal
    np.testing.assert_allclose(found[10:-10, :3], walk[::2][10:-10, :3], atol=0.08)
    np.testing.assert_allclose(
        body_walk(turned * [[1, 1, 1, -1, -1, -1]]).signal, found * MIRROR[None], atol=1e-5
    )
    assert swings_like_a_thigh(turned) and not swings_like_a_thigh(turned[:, 3:])


def test_no_shift_changes_nothing():
    walk = Walk(*map(jnp.asarray, body_walk(simulate_recordings(1)[0].signal)))
    np.testing.assert_array_equal(shifted(walk, NO_SHIFT).signal, walk.signal)


def test_an_offset_adds_the_acceleration_of_that_point_of_a_rigid_body():
    time, offset = np.arange(150) / 50, np.array([0.1, 0.05, 0.2])
    turns = Rotation.from_rotvec(np.outer(0.4 * np.sin(2 * np.pi * time), [0.6, 0.8, 0]))
    rates = np.outer(0.8 * np.pi * np.cos(2 * np.pi * time), [0.6, 0.8, 0])
    in_world = np.gradient(np.gradient(turns.apply(offset), time, axis=0), time, axis=0)
    expected = turns.inv().apply(in_world) / 9.81
    walk = Walk(jnp.asarray(np.hstack([rates, 0 * rates])), jnp.zeros((6, 6)))
    moved = shifted(walk, NO_SHIFT._replace(offset=jnp.asarray(offset))).signal[:, 3:]
    np.testing.assert_allclose(moved[5:-5], (expected - expected.mean(axis=0))[5:-5], atol=0.012)
    assert np.abs(expected).max() > 0.2


def test_resampled_windows_are_numpys_interpolation():
    signal = np.random.default_rng(0).normal(size=(40, 2)).astype(np.float32)
    windows = resampled_windows(jnp.asarray(signal), jnp.array([3, 30]), jnp.array([1.3, 1.0]), 10)
    np.testing.assert_allclose(
        windows[0, :, 1], np.interp(3 + 1.3 * np.arange(10), np.arange(40), signal[:, 1]), atol=1e-5
    )
    np.testing.assert_array_equal(windows[1], signal[30:])


@pytest.mark.parametrize(("old", "weight"), [(0, 1), (2, 3), (10, 2), (40, 1)])
def test_old_ages_weigh_more_only_where_they_are_rare(old, weight):
    weights = old_age_weights(np.array([8.0] * 50 + [30.0] * 20 + [65.0] * old + [np.nan]), 3.0)
    assert weights[0] == 1 and weights[-1] == weight
    settings, logits = {"target_0": head_settings(AGE, np.zeros(0), False)}, np.zeros((1, BANDS))
    plain, weighed = (
        raw_answers([AGE], each, logits)["age"][0, 0]
        for each in (settings, settings | {"old_age_weights": weights})
    )
    assert (weighed > plain) == (weight > 1)
