"""Eigenfaces and fisherfaces: subspaces of aligned crops."""

from functools import partial

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Bool, Float, Integer, Real

from gaitav.subspace import Subspace, compose, fit_lda, fit_pca, project

__all__ = ["fit_eigenfaces", "fit_fisherfaces", "project_faces"]


def fit_eigenfaces(
    crops: Real[ArrayLike, "faces height width"],
    variance: Real[ArrayLike, ""] = 0.99,
    *,
    mask: Bool[ArrayLike, " faces"] | None = None,
) -> Subspace:
    """PCA of the pixels. Reshape `mean` or a row of `components` to a crop's shape to see it as a face."""
    return fit_pca(_pixels(crops), variance, mask=mask)


@partial(jax.jit, static_argnames="num_classes")
def fit_fisherfaces(
    crops: Real[ArrayLike, "faces height width"],
    labels: Integer[ArrayLike, " faces"] | Bool[ArrayLike, " faces"],
    num_classes: int = 2,
    *,
    variance: Real[ArrayLike, ""] = 0.99,
    shrinkage: Real[ArrayLike, ""] | None = None,
    mask: Bool[ArrayLike, " faces"] | None = None,
) -> Subspace:
    """LDA of the eigenface coordinates, as one map from pixels to `num_classes - 1` features.

    Belhumeur's recipe inverts the covariance of nearly as many directions as there are faces. That collapses each
    training class to a point, so training features look nothing like new ones. By default the covariance is shrunk
    by Ledoit and Wolf's estimate, which needs no tuning; `shrinkage=0.0` gives plain LDA, as in the paper.
    """
    eigenfaces = fit_eigenfaces(crops, variance, mask=mask)
    coordinates = project_faces(eigenfaces, crops)
    return compose(eigenfaces, fit_lda(coordinates, labels, num_classes, shrinkage=shrinkage, mask=mask))


def project_faces(
    subspace: Subspace, crops: Real[ArrayLike, "*batch height width"]
) -> Float[Array, "*batch directions"]:
    """The eigenface or fisherface features of one crop, or of any batch of them."""
    return project(subspace, _pixels(crops))


def _pixels(crops: ArrayLike) -> Array:
    return jax.lax.collapse(jnp.asarray(crops), -2)
