"""What `robust` sees in a photo: the edges of the whole head, and how sharp and how evenly lit it is."""

from collections.abc import Iterable

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, UInt8

from gaitav.audio_visual.robust import Evidence
from gaitav.vision.faces import images_with_eyes
from gaitav.vision.gradients import blur, oriented_gradients
from gaitav.vision.head_crops import HEAD_SHAPE, Head, crop_head

__all__ = ["FACE_QUALITY", "face_evidence", "find_heads"]

FACE_QUALITY = ("log_sharpness", "log_unevenness")
"""The face's fine detail over its coarse detail; and the spread of the light across it."""

_FACE = np.s_[28:88, 24:72]
_DARK = 0.05


def find_heads(images: Iterable[UInt8[np.ndarray, "_ _ 3"]]) -> list[Head]:
    """The head of the largest face in each RGB image that shows one."""
    return [crop_head(*face) for face in images_with_eyes(images)]


@jax.jit
def _analyse(head: Float[Array, "112 96"]) -> tuple[Array, Array]:
    # The mean with the mirror image halves the features, and the effect of light from one side.
    edges = (oriented_gradients(head) + oriented_gradients(head[:, ::-1])) / 2
    levels = jnp.log(head / jnp.maximum(head[_FACE].mean(), 1e-12) + _DARK)
    fine, middle, coarse, light = (blur(levels, sigma)[_FACE] for sigma in (0.7, 1.4, 2.8, 10.0))
    sharpness = (jnp.std(fine - middle) + 1e-6) / (jnp.std(middle - coarse) + 1e-6)
    return edges[..., : edges.shape[-1] // 2].ravel(), jnp.log(jnp.array([sharpness, light.std() + 1e-3]))


def face_evidence(heads: Iterable[Head]) -> Evidence:
    """A row for each head of one file: a photo's, or those of a video's frames."""
    analysed = [_analyse(jnp.asarray(head)) for head in heads]
    if not analysed:
        edges, _ = _analyse.eval_shape(jax.ShapeDtypeStruct(HEAD_SHAPE, np.float32))
        return Evidence(np.zeros((0, *edges.shape), np.float32), np.full(len(FACE_QUALITY), np.nan))
    features, quality = (np.array(column) for column in zip(*analysed, strict=True))
    return Evidence(features, quality.mean(axis=0, dtype=float))
