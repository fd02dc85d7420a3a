"""The network of `best` and `fast`: from a stretch of a walk in the body's axes to gender and age."""

import dataclasses
from typing import Any

import flax.linen as nn
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float

from gaitav.gait.ages import AGE_CLASSES
from gaitav.gait.body_frame import GYROSCOPE, MIRROR
from gaitav.gait.layers import ConvPool, check_layer_counts, dropout
from gaitav.settings import check_settings, setting

__all__ = ["WalkNetwork", "WalkSizes", "symmetric_logits"]

_TYPICAL = np.where(GYROSCOPE, 0.4, 0.2).astype(np.float32)  # rad/s and g, in walking


@dataclasses.dataclass(frozen=True)
class WalkSizes:
    crop: int = setting(96, "Samples that the network sees at a time, at 50 Hz.", 16, 10**4)
    filters: tuple[int, ...] = setting((32, 48, 64, 96), "Each convolution's filters.", 1, 8192)
    kernels: tuple[int, ...] = setting((5, 5, 3, 3), "Each convolution's kernel size.", 1, 128)
    strides: tuple[int, ...] = setting((2, 2, 2, 1), "Each convolution's stride.", 1, 128)

    def __post_init__(self) -> None:
        check_settings(self)
        check_layer_counts(self)


class WalkNetwork(nn.Module):
    """Convolutions with batch norm; each filter's mean and deviation over time; one dense layer.

    The first logit is of male, and the others are of `gaitav.gait.ages`'s bands.
    """

    sizes: WalkSizes = WalkSizes()

    @nn.compact
    def __call__(
        self, windows: Float[ArrayLike, "batch time 6"], train: bool = False, dropout_rate: ArrayLike = 0.0
    ) -> Float[Array, "batch logits"]:
        values = jnp.swapaxes(windows, 0, 1) / _TYPICAL[None, None]
        for layer in zip(self.sizes.filters, self.sizes.kernels, self.sizes.strides, strict=True):
            values = nn.relu(nn.BatchNorm(not train, momentum=0.95)(ConvPool(*layer)(values)))
        features = jnp.concatenate([values.mean(axis=0), jnp.sqrt(values.var(axis=0) + 1e-4)], axis=1)
        if train:
            features = dropout(self.make_rng("dropout"), features, dropout_rate)
        return nn.Dense(1 + AGE_CLASSES, kernel_init=nn.initializers.zeros)(features)


def symmetric_logits(
    network: WalkNetwork, variables: Any, windows: Float[Array, "batch time 6"]
) -> Float[Array, "batch logits"]:
    """The mean for each window and its mirror image."""
    logits: Any = network.apply(variables, jnp.concatenate([windows, windows * MIRROR[None, None]]))
    return logits.reshape(2, len(windows), -1).mean(axis=0)
