import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.ndimage import map_coordinates

from gaitav.errors import GaitavError
from gaitav.vision import CROP_EYES, CROP_SHAPE, align_face, crop_face

Y, X = np.indices((400, 400), np.float32)


def eyes_at(centre, distance, degrees):
    eyes = centre + distance * np.exp(1j * np.radians(degrees)) * np.array([-0.5, 0.5])
    return np.column_stack([eyes.real, eyes.imag]).astype(np.float32)


def reference(image, eyes):
    """SciPy's spline samples at the crop's pixels: right for smooth images only."""
    source, target = eyes @ [1, 1j], np.array(CROP_EYES) @ [1, 1j]
    y, x = np.indices(CROP_SHAPE)
    points = source[0] + (x + 1j * y - target[0]) * np.diff(source) / np.diff(target)
    return map_coordinates(image, [points.imag, points.real], mode="nearest")


def through_host(image, eyes):
    return crop_face(np.dstack([np.uint8(255 * image + 0.5)] * 3), eyes)


@pytest.mark.parametrize("crop", [align_face, through_host])
@pytest.mark.parametrize("seed", range(6))
def test_smooth_images_agree_with_scipy(crop, seed):
    rng = np.random.default_rng(seed)
    distance = 15 + 22 * seed
    eyes = eyes_at(complex(*rng.uniform(150, 250, 2)), distance, rng.uniform(-180, 180))
    image = 0.5 + 0.25 * np.sin(6 * X / distance) + 0.25 * np.cos(5 * Y / distance)
    errors = np.abs(crop(image, eyes) - reference(image, eyes))
    assert errors.mean() < 0.004
    assert errors.max() < 0.04


@pytest.mark.parametrize("crop", [align_face, through_host])
@pytest.mark.parametrize("period", [2.1, 2.5, 3.0])
def test_stripes_finer_than_the_crop_vanish(crop, period):
    image, eyes = 0.5 + 0.5 * np.sin(2 * np.pi * X / period), eyes_at(200 + 160j, 85, 10)
    assert reference(image, eyes).std() > 0.25
    assert np.std(crop(image, eyes)) < 0.015


def test_the_border_repeats():
    np.testing.assert_allclose(align_face(np.ones_like(X), eyes_at(5 + 390j, 200, 30)), 1, atol=1e-5)


def test_vmap_and_grad():
    eyes = np.stack([eyes_at(200 + 150j, 40, 0), eyes_at(180 + 170j, 55, 20)])
    brightness = jax.value_and_grad(lambda eyes: align_face(X + 2 * Y, eyes).mean())
    values, slopes = jax.jit(jax.vmap(brightness))(eyes)
    np.testing.assert_allclose(values, [reference(X + 2 * Y, pair).mean() for pair in eyes], rtol=1e-3)
    np.testing.assert_allclose(jnp.sum(slopes, 1), [[1, 2]] * 2, atol=0.05)


def test_one_compilation_serves_every_size(caplog):
    crop_face(np.zeros((99, 99, 3), np.uint8), eyes_at(50 + 50j, 20, 0))
    with jax.log_compiles():
        for height, width in [(40, 30), (481, 640), (3000, 2000)]:
            eyes = eyes_at(complex(width, height) / 2, width / 4, 5)
            np.testing.assert_allclose(
                crop_face(np.full((height, width, 3), 51, np.uint8), eyes), 0.2, atol=1e-5
            )
        assert "Compiling" not in caplog.text
        jax.jit(lambda x: x + 1)(0)
        assert "Compiling" in caplog.text


@pytest.mark.parametrize("eyes", [[[5, 5], [5, 5]], [[500, 5], [540, 5]], [[np.nan, 5], [9, 5]]])
def test_impossible_eyes_are_refused(eyes):
    with pytest.raises(GaitavError, match="eyes must be"):
        crop_face(np.zeros((99, 99, 3), np.uint8), np.array(eyes))
