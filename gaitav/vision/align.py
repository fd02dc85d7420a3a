"""Levels a face's eyes and crops it to 64x80, in JAX."""

import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.ndimage import map_coordinates
from jaxtyping import Array, ArrayLike, Float, Real

from gaitav.errors import GaitavError

__all__ = ["CROP_EYES", "CROP_RADIUS", "CROP_SHAPE", "align_face"]

CROP_SHAPE = (80, 64)
"""Rows and columns."""
CROP_EYES = ((16.5, 21.5), (46.5, 21.5))
"""Where the eyes land, as (x, y) with the first pixel's centre at (0, 0)."""

_EYE_DISTANCE = CROP_EYES[1][0] - CROP_EYES[0][0]
_REACH = 69  # Crop pixels from between the eyes to the farthest corner, and the filter's margin.
_FINE = 2

CROP_RADIUS = _REACH / _EYE_DISTANCE
"""How far from between the eyes the crop reads, in eye distances."""


@jax.jit
def align_face(image: Real[ArrayLike, "*pixels"], eyes: Real[ArrayLike, "2 2"]) -> Float[Array, "80 64"]:
    """Turns, scales and crops a grey image so that `eyes` land on `CROP_EYES`. Grey levels keep their unit.

    `eyes` holds (x, y) of the eye on the left of an upright picture, then of the other. Past the image's border
    the edge is repeated. Differentiable in both arguments. A pixel that is NaN makes the whole crop NaN.

    Scaling comes first, with a filter as wide as the reduction, and the turn is made at twice the crop's
    resolution. So detail finer than a crop pixel is removed, not folded into false patterns.
    """
    image, eyes = jnp.asarray(image, jnp.float32), jnp.asarray(eyes, jnp.float32)
    if image.ndim != 2 or not image.size:
        raise GaitavError(f"the image has shape {image.shape}: it must be grey, or else go to crop_face")
    centre, line = eyes.mean(0)[::-1], eyes[1] - eyes[0]
    distance = jnp.hypot(*line)
    cos, sin = line / distance
    zoom, middle = _FINE * _EYE_DISTANCE / distance, _FINE * _REACH
    window = jax.image.scale_and_translate(
        image, (2 * middle + 1,) * 2, (0, 1), jnp.full(2, zoom), middle + 0.5 - zoom * (centre + 0.5), "cubic"
    )

    eye_x, eye_y = np.mean(CROP_EYES, 0)
    y, x = np.indices(_FINE * np.array(CROP_SHAPE), np.float32) + 0.5
    y, x = y - np.float32(_FINE * (eye_y + 0.5)), x - np.float32(_FINE * (eye_x + 0.5))
    first, last = jnp.ceil(-zoom * centre), jnp.floor(zoom * (jnp.array(image.shape) - 1 - centre))
    rows = jnp.clip(sin * x + cos * y, first[0], last[0]) + middle
    columns = jnp.clip(cos * x - sin * y, first[1], last[1]) + middle
    fine = map_coordinates(window, [rows, columns], order=1, mode="nearest")
    return jax.image.resize(fine, CROP_SHAPE, "cubic")
