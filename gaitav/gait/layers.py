"""Convolution and max pooling as plain matmuls.

`lax.conv` is several times slower on a CPU, and a `vmap` over weights turns it into a grouped convolution.
Arrays are `[time, batch, channels]`, so that a shift or a stride in time moves whole blocks of memory.
"""

from collections.abc import Sequence
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float

from gaitav.errors import GaitavError

__all__ = ["ConvPool", "check_layer_counts", "conv_pool", "dropout"]

Taps = Sequence[Float[ArrayLike, "channels filters"]]


class ConvPool(nn.Module):
    """`nn.Conv` with `padding`, then `nn.max_pool` with SAME padding, on `[time, batch, channels]`.

    `nn.Conv`'s `kernel[i]` is the parameter `tap_i` here: slicing one array would copy it in every step.
    """

    filters: int
    kernel: int
    stride: int = 1
    pool: int = 1
    pool_stride: int = 1
    padding: str = "SAME"

    @nn.compact
    def __call__(self, inputs: Float[Array, "time batch channels"]) -> Float[Array, "pooled batch filters"]:
        lecun_normal = nn.initializers.variance_scaling(1 / self.kernel, "fan_in", "truncated_normal")
        shape = (inputs.shape[-1], self.filters)
        taps = [self.param(f"tap_{index}", lecun_normal, shape) for index in range(self.kernel)]
        bias = self.param("bias", nn.initializers.zeros, (self.filters,))
        return (
            conv_pool(inputs, taps, self.stride, self.pool, self.pool_stride, self.padding) + bias[None, None]
        )


def check_layer_counts(sizes: Any) -> None:
    """Every tuple among a network's sizes must have an entry for each of its `filters`."""
    for name, value in vars(sizes).items():
        if isinstance(value, tuple | list) and len(value) != len(sizes.filters):
            raise GaitavError(f"filters lists {len(sizes.filters)} layers, but {name} lists {len(value)}")


def dropout(key: Array, values: Array, rate: ArrayLike) -> Array:
    """`nn.Dropout` cannot take a traced rate."""
    keep = 1 - jnp.asarray(rate)
    return values * (jax.random.bernoulli(key, keep, values.shape) / keep)


def conv_pool(
    inputs: Float[Array, "time batch channels"],
    taps: Taps,
    stride: int,
    pool: int,
    pool_stride: int,
    padding: str = "SAME",
) -> Float[Array, "pooled batch filters"]:
    """The maxima of a convolution, computed only where the pool reads it."""
    weights = list(map(jnp.asarray, taps))
    if (len(taps), stride, pool, pool_stride, padding) == (2, 1, 2, 2, "SAME"):
        return _conv_pool_of_pairs(inputs, weights)
    length, before, after = _same_padding(len(inputs), len(taps), stride)
    if padding == "VALID":
        length, before, after = (len(inputs) - len(taps)) // stride + 1, 0, 0
    pooled, pool_before, _ = _same_padding(length, pool, pool_stride)
    padded = _pad_time(inputs, before, after)
    kernel = jnp.concatenate(weights)
    largest = None
    for offset in range(-pool_before, pool - pool_before):
        # The pools whose element at this offset is no padding.
        inside = [index for index in range(pooled) if 0 <= index * pool_stride + offset < length]
        if not inside:
            continue
        first, last = ((index * pool_stride + offset) * stride for index in (inside[0], inside[-1]))
        shifted = [
            jax.lax.slice_in_dim(padded, first + tap, last + tap + 1, pool_stride * stride)
            for tap in range(len(taps))
        ]
        values = _matmul(jnp.concatenate(shifted, axis=-1), kernel)
        values = _pad_time(values, inside[0], pooled - 1 - inside[-1], -jnp.inf)
        largest = values if largest is None else _first_largest(largest, values)
    assert largest is not None
    return largest


def _conv_pool_of_pairs(inputs: Array, taps: Sequence[Array]) -> Array:
    """Two taps and pools of two, in three products a pool instead of four (Winograd's F(2, 2)):

    max(a u + b v, b u + c v) = b (u + v) + max((a - b) u, (c - b) v)
    """
    u, v = taps
    pairs, unpaired = divmod(len(inputs), 2)
    if not pairs:
        return _matmul(inputs, u)
    a, b = (jax.lax.slice_in_dim(inputs, start, None, 2) for start in (0, 1))
    c = _pad_time(a[1:], 0, 1 - unpaired)
    # An unpaired last position has only padding after it, so its value is (a - 0) u.
    left = _matmul(a - _pad_time(b, 0, unpaired), u)
    paired = _matmul(b, u + v) + _first_largest(left[:pairs], _matmul(c - b, v))
    return jnp.concatenate([paired, left[pairs:]])


def _same_padding(length: int, window: int, stride: int) -> tuple[int, int, int]:
    """The output's length, and the padding before and after the input."""
    outputs = -(-length // stride)
    padding = max((outputs - 1) * stride + window - length, 0)
    return outputs, padding // 2, padding - padding // 2


def _pad_time(values: Array, before: int, after: int, fill: float = 0.0) -> Array:
    return jax.lax.pad(values, jnp.asarray(fill, values.dtype), [(before, after, 0), (0, 0, 0), (0, 0, 0)])


def _matmul(values: Array, weights: Array) -> Array:
    # Flattened, so that the weights' gradient is one plain matmul too.
    return (values.reshape(-1, values.shape[-1]) @ weights).reshape(*values.shape[:-1], -1)


def _first_largest(first: Array, second: Array) -> Array:
    # On a tie the first gets the whole gradient, as in `nn.max_pool`; `jnp.maximum` would share it.
    return jnp.where(first >= second, first, second)
