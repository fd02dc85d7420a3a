"""How features change from frame to frame."""

import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float, Shaped

from gaitav.audio.framing import Length, compiled
from gaitav.errors import GaitavError

__all__ = ["deltas"]


@compiled
def deltas(
    features: Shaped[ArrayLike, "frames *values"], width: int = 2, *, length: Length = None
) -> Float[Array, "frames *values"]:
    """Each feature's least-squares slope over time, `sum_k k x[t + k] / sum_k k^2` for |k| <= `width`.

    The first and last frames repeat beyond the ends, as in HTK and Kaldi's `add-deltas`.

    >>> deltas(jnp.arange(5.0), width=1).tolist()
    [0.5, 1.0, 1.0, 1.0, 0.5]

    Args:
        features: Time runs along the first axis.
        width: Frames on either side.
        length: How many *frames* are not padding (see `Framing.count`). The rest come out as zero.
    """
    if width < 1:
        raise GaitavError(f"width is {width}: it must be at least 1")
    values = jnp.asarray(features, jnp.result_type(features, jnp.float32))
    if not len(values):
        return values
    last = len(values) - 1 if length is None else jnp.minimum(length, len(values)) - 1
    inside = (jnp.arange(len(values)) <= last).reshape(-1, *[1] * (values.ndim - 1))
    values = jnp.where(inside, values, values[last][None])
    padded = jnp.concatenate([values[:1].repeat(width, axis=0), values, values[-1:].repeat(width, axis=0)])
    steps = range(1, width + 1)
    slope = sum(k * (padded[width + k :][: len(values)] - padded[width - k :][: len(values)]) for k in steps)
    return jnp.where(inside, slope / (2 * sum(k * k for k in steps)), 0)
