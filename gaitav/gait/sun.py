"""The network of Sun, Lo and Lo, "A Deep Learning Approach on Gender and Age Recognition using a Single
Inertial Sensor"."""

import dataclasses

import flax.linen as nn
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float

from gaitav.gait.layers import ConvPool, check_layer_counts, dropout
from gaitav.settings import check_settings, setting

__all__ = ["SunNetwork", "SunSizes"]


@dataclasses.dataclass(frozen=True)
class SunSizes:
    """The defaults take 100 samples to 50, 17, 9, 5 and 3 positions, and so to the paper's 1,200 features."""

    filters: tuple[int, ...] = setting((200, 400, 400, 400), "Each convolution's filters.", 1, 8192)
    kernels: tuple[int, ...] = setting((5, 2, 2, 2), "Each convolution's kernel size.", 1, 128)
    strides: tuple[int, ...] = setting((2, 1, 1, 1), "Each convolution's stride.", 1, 128)
    pools: tuple[int, ...] = setting((2, 2, 2, 2), "Each max pool's size.", 1, 128)
    pool_strides: tuple[int, ...] = setting((3, 2, 2, 2), "Each max pool's stride.", 1, 128)
    hidden: int = setting(400, "Units of the hidden dense layer.", 1, 65536)

    def __post_init__(self) -> None:
        check_settings(self)
        check_layer_counts(self)

    @property
    def layers(self) -> list[tuple[int, int, int, int, int]]:
        return list(zip(self.filters, self.kernels, self.strides, self.pools, self.pool_strides, strict=True))


class SunNetwork(nn.Module):
    """Blocks of convolution, ReLU and max pooling; dropout; two dense layers that give the logits."""

    sizes: SunSizes = SunSizes()
    outputs: int = 2

    @nn.compact
    def __call__(
        self,
        windows: Float[ArrayLike, "batch time channels"],
        train: bool = False,
        dropout_rate: ArrayLike = 0.05,
    ) -> Float[Array, "batch outputs"]:
        values = jnp.swapaxes(windows, 0, 1)
        for number, layer in enumerate(self.sizes.layers):
            # Equal to pooling after the ReLU, which then has fewer values to work on.
            values = nn.relu(ConvPool(*layer, name=f"conv_{number}")(values))
        features = values.swapaxes(0, 1).reshape(values.shape[1], -1)
        if train:
            features = dropout(self.make_rng("dropout"), features, dropout_rate)
        hidden = nn.relu(nn.Dense(self.sizes.hidden, name="hidden")(features))
        return nn.Dense(self.outputs, name="logits")(hidden)
