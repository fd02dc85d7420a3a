"""Histograms of oriented gradients, in a form that light, blur and noise change little."""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float

__all__ = ["blur", "oriented_gradients"]

_CELL = 8
_ORIENTATIONS = 12
_BLUR_PIXELS = 0.8
_DARK = 0.1  # Of the mean grey level. Below it the logarithm flattens, so noise in shadows is not magnified.
_FAINT = 0.02  # Gradients weaker than this, per pixel, are not raised to full contrast.


def _apply(rows: np.ndarray, images: Array, columns: np.ndarray) -> Array:
    """`rows @ image @ columns.T` for each image, with every row of weights scaled to sum to 1."""
    rows, columns = ((w / w.sum(axis=1, keepdims=True)).astype(np.float32) for w in (rows, columns))
    return jnp.einsum("ay,...yx,bx->...ab", rows, images, columns, precision="highest")


def blur(images: Float[Array, "*batch height width"], sigma: float) -> Float[Array, "*batch height width"]:
    """A Gaussian blur. At the borders, the weights that are left are scaled up."""
    rows, columns = (np.subtract.outer(np.arange(n), np.arange(n)) / sigma for n in images.shape[-2:])
    return _apply(np.exp(-(rows**2) / 2), images, np.exp(-(columns**2) / 2))


def _cell_weights(size: int) -> np.ndarray:
    centres = _CELL * (np.arange(size // _CELL) + 0.5) - 0.5
    return np.maximum(1 - np.abs(np.subtract.outer(centres, np.arange(size))) / _CELL, 0)


@jax.jit
def oriented_gradients(grey: Float[ArrayLike, "height width"]) -> Float[Array, "orientations rows columns"]:
    """For each cell of 8x8 pixels, the strength of edges in 12 directions, from the x axis toward the y axis.

    Unlike in the usual HOG, the gradients are those of the image's logarithm, which turns uneven
    light into a faint offset. They keep their sign, so a dark brow differs from a bright one. Each cell is
    divided by the contrast around it, and then its square root is taken.
    """
    grey = jnp.asarray(grey, jnp.float32)
    down, right = jnp.gradient(jnp.log(blur(grey / jnp.maximum(grey.mean(), 1e-12), _BLUR_PIXELS) + _DARK))
    turn = jnp.arctan2(down, right)[None] * (_ORIENTATIONS / (2 * np.pi))
    away = (turn - jnp.arange(_ORIENTATIONS)[:, None, None] + _ORIENTATIONS / 2) % _ORIENTATIONS
    votes = jax.nn.relu(1 - jnp.abs(away - _ORIENTATIONS / 2)) * jnp.hypot(down, right)[None]
    cells = _apply(_cell_weights(grey.shape[0]), votes, _cell_weights(grey.shape[1]))
    contrast = jnp.sqrt(blur(jnp.square(cells).sum(axis=0), 1.0) + _FAINT**2)
    return jnp.sqrt(cells / contrast[None])
