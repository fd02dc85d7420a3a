"""SVM kernels as matmuls: `exp(-gamma |x - y|^2)`, or for a gamma of 0 the linear kernel `x . y`."""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

__all__ = ["gram_matrix", "kernel_factors", "kernel_product"]

# Scoring runs in tiles of one shape, so that sets of any size share a compilation.
_TILE = 512
_WIDTH_STEP = 8


def kernel_factors(x: np.ndarray, y: np.ndarray, gamma: float) -> tuple[np.ndarray, np.ndarray]:
    """`a` and `b` such that `a @ b.T` is `-gamma |x - y|^2` for every pair of rows."""
    x_term, y_term = (-gamma * np.sum(rows * rows, axis=1, dtype=np.float64) for rows in (x, y))
    return np.column_stack([2 * gamma * x, x_term, np.ones(len(x))]), np.column_stack(
        [y, np.ones(len(y)), y_term]
    )


def gram_matrix(x: Float[np.ndarray, "n d"], gamma: float) -> Float[np.ndarray, "n n"]:
    """The RBF kernel of `x` with itself, in float64."""
    rows = x.astype(np.float64)
    a, b = kernel_factors(rows, rows, gamma)
    return np.exp(a @ b.T)


@jax.jit
def _accumulate(total: Array, a: Array, b: Array, weights: Array) -> Array:
    kernel = jnp.exp(jnp.matmul(a, b.T, precision="highest"))
    return total + jnp.matmul(kernel, weights, precision="highest")


def _tiles(rows: np.ndarray) -> list[Array]:
    padded = np.pad(rows.astype(np.float32), [(0, -len(rows) % _TILE), (0, -rows.shape[1] % _WIDTH_STEP)])
    return jax.device_put([padded[start : start + _TILE] for start in range(0, len(padded), _TILE)])


def kernel_product(
    x: Float[np.ndarray, "n d"], y: Float[np.ndarray, "m d"], weights: Float[np.ndarray, "m k"], gamma: float
) -> Float[np.ndarray, "n k"]:
    """The kernel of `x` with `y`, times `weights`: in JAX, and without ever holding the whole kernel."""
    if gamma == 0 or not len(x):
        return x @ (y.T @ weights)
    a, b = kernel_factors(x, y, gamma)
    columns = list(zip(_tiles(b), _tiles(weights), strict=True))
    zeros = jnp.zeros_like(columns[0][1])
    totals = []
    for rows in _tiles(a):
        total = zeros
        for b_tile, weight_tile in columns:
            total = _accumulate(total, rows, b_tile, weight_tile)
        totals.append(total)
    return np.concatenate(totals)[: len(x), : weights.shape[1]]
