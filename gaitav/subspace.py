"""Linear subspaces: principal components (PCA) and Fisher's linear discriminants (LDA).

A fit returns a `Subspace` whose shapes depend on the input's shape alone, so it runs under `jit` and `vmap`.
Directions that the data does not fill, or that the variance cut drops, are rows of zeros; `trim` removes them.

>>> x = jnp.array([[0.0, 0.0, 1.0], [2.0, 0.1, 1.0], [4.0, 0.0, 1.0], [6.0, 0.1, 1.0]])
>>> project(trim(fit_pca(x, variance=0.99)), x).shape
(4, 1)
"""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Bool, Float, Int, Integer, Real

from gaitav.errors import GaitavError

__all__ = ["Subspace", "compose", "fit_lda", "fit_pca", "project", "trim"]

_matmul = partial(jnp.matmul, precision="highest")


class Subspace(NamedTuple):
    """The map `x -> (x - mean) @ components.T`. Each direction's largest entry is positive."""

    mean: Float[Array, "*batch features"]
    components: Float[Array, "*batch directions features"]
    shares: Float[Array, "*batch directions"]
    """Each direction's share of the variance (PCA), or of the variance between classes (LDA)."""
    size: Int[Array, "*batch"]
    """How many leading directions are in use. The others are zero."""


@jax.jit
def fit_pca(
    x: Real[ArrayLike, "samples features"],
    variance: Real[ArrayLike, ""] = 0.99,
    *,
    max_size: Integer[ArrayLike, ""] | None = None,
    mask: Bool[ArrayLike, " samples"] | None = None,
) -> Subspace:
    """The fewest orthonormal directions that hold more than the share `variance` of the variance of `x`.

    As scikit-learn's `PCA(n_components=variance)`. A share of 1 keeps every direction that float32 resolves.
    `max_size` caps their number. Only rows where `mask` is true count, so that one `vmap` fits many subsets.
    """
    x, weights = _masked(x, mask)
    mean, centred = _centre(x, weights)
    values, axes = _principal_axes(centred)
    shares = _divide(values, jnp.sum(centred**2))
    enough = (jnp.cumsum(shares) - shares > variance) & jnp.less(variance, 1)
    keep = (values != 0) & ~enough  # So written that NaN is kept, and shows.
    if max_size is not None:
        keep &= jnp.arange(len(keep)) < max_size
    return _subspace(mean, axes, shares, keep)


@partial(jax.jit, static_argnames="num_classes")
def fit_lda(
    x: Real[ArrayLike, "samples features"],
    labels: Integer[ArrayLike, " samples"] | Bool[ArrayLike, " samples"],
    num_classes: int = 2,
    *,
    shrinkage: Real[ArrayLike, ""] | None = 0.0,
    mask: Bool[ArrayLike, " samples"] | None = None,
) -> Subspace:
    """Up to `num_classes - 1` directions `w` that maximise `w' B w / w' W w`, scaled to `w' W w = 1`.

    `B` and `W` are the covariances between and within classes. Labels run from 0 to `num_classes - 1`; any
    other label gives NaN. With `shrinkage` s, `W` becomes `(1 - s) W + s tr(W) / d I` over the d features that
    vary; `None` estimates s as Ledoit and Wolf do. Without shrinkage a singular `W` is inverted on its range,
    as by scikit-learn's default solver.
    """
    if num_classes < 2:
        raise GaitavError(f"num_classes must be at least 2, not {num_classes}")
    x, weights = _masked(x, mask)
    mean, centred = _centre(x, weights)
    members = jax.nn.one_hot(jnp.asarray(labels, int), num_classes, dtype=x.dtype) * weights[:, None]
    counts, total = members.sum(0), weights.sum()
    class_means = _divide(_matmul(members.T, centred), counts[:, None])
    within = centred - _matmul(members, class_means)
    varying = jnp.any(centred != 0, axis=0).sum()

    # Without shrinkage the answer does not depend on each feature's unit, so equal units cost no precision.
    plain = False if shrinkage is None else shrinkage == 0
    spread = jnp.sum(within**2, 0) / total
    unit = (
        jnp.where(plain & (spread > _tolerance(x) ** 2 * jnp.sum(centred**2, 0) / total), spread, 1) ** -0.5
    )
    within *= unit[None]
    values, axes = _principal_axes(within)
    values /= total
    shrinkage = _ledoit_wolf(within, values, total, varying) if shrinkage is None else jnp.asarray(shrinkage)
    ridge = shrinkage * _divide(values.sum(), varying)
    elsewhere = _inverse_root(ridge)
    along = _inverse_root((1 - shrinkage) * values + ridge) - elsewhere

    def whiten(rows: Array) -> Array:
        return elsewhere * rows + _matmul(_matmul(rows, axes.T) * along[None], axes)

    between = whiten(_centre(class_means, counts)[1] * unit[None]) * _inverse_root(counts)[:, None]
    separations, directions = (part[: num_classes - 1] for part in _principal_axes(between))
    directions = whiten(directions) * unit[None]
    fitted = _subspace(mean, directions, _divide(separations, separations.sum()), separations != 0)
    return fitted._replace(components=jnp.where(counts.sum() == total, fitted.components, jnp.nan))


@jax.jit
def project(subspace: Subspace, x: Real[ArrayLike, "*batch features"]) -> Float[Array, "*batch directions"]:
    """The coordinates of one vector, or of any batch of them."""
    return _matmul(x - jnp.broadcast_to(subspace.mean, jnp.shape(x)), subspace.components.T)


def compose(first: Subspace, second: Subspace) -> Subspace:
    """One map that projects on `first`, whose directions are orthonormal, and the result on `second`."""
    mean = first.mean + _matmul(second.mean, first.components)
    components = _matmul(second.components, first.components)
    return _subspace(mean, components, second.shares, jnp.arange(len(components)) < second.size)


def trim(subspace: Subspace) -> Subspace:
    """Drops the unused directions. The new shape depends on the data, so call it outside `jit`."""
    size = int(subspace.size)
    return subspace._replace(components=subspace.components[:size], shares=subspace.shares[:size])


def _masked(x: ArrayLike, mask: ArrayLike | None) -> tuple[Array, Array]:
    x = jnp.asarray(x)
    if len(x) < 2 or x.size == 0:
        raise GaitavError(
            f"a subspace needs at least 2 samples and 1 feature, not an array of shape {x.shape}"
        )
    x = x.astype(jnp.promote_types(x.dtype, jnp.float32))
    mask = jnp.ones(len(x), bool) if mask is None else jnp.asarray(mask)
    return jnp.where(mask[:, None], x, 0), mask.astype(x.dtype)


def _centre(x: Array, weights: Array) -> tuple[Array, Array]:
    # Measured from one of the samples, a constant feature is exactly zero and a large offset costs no precision.
    origin = x[weights.argmax()]
    shifted = x - origin[None]
    offset = _matmul(weights, shifted) / weights.sum()
    return origin + offset, (shifted - offset[None]) * weights[:, None]


def _principal_axes(x: Array) -> tuple[Array, Array]:
    """The eigenvalues of `x' x`, largest first, and its eigenvectors as rows. Unresolved ones are zero.

    Decomposes the smaller of `x' x` and `x x'`, which share their non-zero eigenvalues.
    """
    wide = x.shape[0] < x.shape[1]
    values, vectors = _eigh(_matmul(x, x.T) if wide else _matmul(x.T, x))
    values, vectors = values[::-1], vectors.T[::-1]
    values = jnp.where(values <= _tolerance(x) * values[0], 0, values)
    if wide:
        return values, _matmul(vectors * _inverse_root(values)[:, None], x)
    return values, vectors * (values > 0)[:, None]


@jax.custom_jvp
def _eigh(matrix: Array) -> tuple[Array, Array]:
    """`eigh`, with a finite derivative where eigenvalues tie, as the zeros of a singular matrix do."""
    with jax.default_matmul_precision("highest"):
        values, vectors = jnp.linalg.eigh(matrix)
    return values, vectors


@_eigh.defjvp
def _eigh_jvp(
    primals: tuple[Array], tangents: tuple[Array]
) -> tuple[tuple[Array, Array], tuple[Array, Array]]:
    values, vectors = _eigh(*primals)
    change = _matmul(vectors.T, _matmul(tangents[0], vectors))
    inverse_gaps = _divide(1.0, values[None] - values[:, None])
    return (values, vectors), (jnp.diagonal(change), _matmul(vectors, inverse_gaps * change))


def _ledoit_wolf(centred: Array, variances: Array, samples: Array, features: Array) -> Array:
    """The shrinkage that minimises the expected squared error of a covariance with eigenvalues `variances`."""
    trace = variances.sum()  # Dividing by it keeps fourth powers inside float32's range.
    energy = jnp.sum(_divide(variances, trace) ** 2)
    noise = (jnp.sum(_divide(jnp.sum(centred**2, 1), trace) ** 2) / samples - energy) / samples
    distance = energy - _divide(1.0, features)
    return jnp.where(noise >= distance, 1, _divide(jnp.maximum(noise, 0), distance))


def _subspace(mean: Array, components: Array, shares: Array, keep: Array) -> Subspace:
    signs = jnp.where(components.max(1) >= -components.min(1), 1, -1)
    return Subspace(mean, components * (signs * keep)[:, None], shares * keep, keep.sum())


def _tolerance(x: Array) -> float:
    return 8 * float(jnp.finfo(x.dtype).eps)


def _divide(a: ArrayLike, b: Array) -> Array:
    return jnp.where(b == 0, 0, a / jnp.where(b == 0, 1, b))


def _inverse_root(a: Array) -> Array:
    return jnp.where(a <= 0, 0, jax.lax.rsqrt(jnp.where(a <= 0, 1, a)))
