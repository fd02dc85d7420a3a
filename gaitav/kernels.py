"""SVM kernels as JAX matmuls, in tiles of one shape so that sets of any size share a compilation."""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

__all__ = ["gram_matrix", "kernel", "kernel_product"]

_TILE = 512
_FEATURE_STEP = 8


@jax.jit
def kernel(
    x: Float[Array, "n d"], y: Float[Array, "m d"], gamma: Float[Array, ""] | float
) -> Float[Array, "n m"]:
    """exp(-gamma |x - y|^2) for every pair of rows; a gamma of 0 stands for the linear kernel x . y."""
    dots = jnp.matmul(x, y.T, precision="highest")
    distances = jnp.sum(x * x, axis=1)[:, None] + jnp.sum(y * y, axis=1)[None, :] - 2 * dots
    return jnp.where(gamma > 0, jnp.exp(-gamma * jnp.maximum(distances, 0)), dots)


@jax.jit
def _accumulate(total: Array, x: Array, y: Array, weights: Array, gamma: Array | float) -> Array:
    return total + jnp.matmul(kernel(x, y, gamma), weights, precision="highest")


def _tiles(rows: np.ndarray) -> list[Array]:
    """Zero-padded blocks of rows. Zero columns change neither a distance nor a dot product."""
    padded = np.pad(rows.astype(np.float32), [(0, -len(rows) % _TILE), (0, -rows.shape[1] % _FEATURE_STEP)])
    return jax.device_put([padded[start : start + _TILE] for start in range(0, len(padded), _TILE)])


def gram_matrix(x: Float[np.ndarray, "n d"], gamma: float) -> Float[np.ndarray, "n n"]:
    """The kernel of `x` with itself, in float64 as LIBSVM reads it."""
    gram = np.empty((len(x), len(x)))
    tiles = _tiles(x)
    for i, rows in enumerate(tiles):
        for j, block in enumerate([kernel(rows, columns, gamma) for columns in tiles]):
            target = gram[i * _TILE : (i + 1) * _TILE, j * _TILE : (j + 1) * _TILE]
            target[:] = np.asarray(block)[: target.shape[0], : target.shape[1]]
    return gram


def kernel_product(
    x: Float[np.ndarray, "n d"], y: Float[np.ndarray, "m d"], weights: Float[np.ndarray, "m k"], gamma: float
) -> Float[np.ndarray, "n k"]:
    """`kernel(x, y, gamma) @ weights`, without ever holding the whole kernel."""
    if gamma == 0 or not len(x):
        return x @ (y.T @ weights)
    columns = list(zip(_tiles(y), _tiles(weights), strict=True))
    zeros = jnp.zeros_like(columns[0][1])
    totals = []
    for rows in _tiles(x):
        total = zeros
        for y_tile, weight_tile in columns:
            total = _accumulate(total, rows, y_tile, weight_tile, gamma)
        totals.append(total)
    return np.concatenate(totals)[: len(x), : weights.shape[1]]
