"""The network of `best` and `fast`: from a stretch of a walk in the body's axes to gender and age."""

import dataclasses
import math
from typing import Any, NamedTuple, cast

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float

from gaitav.errors import GaitavError
from gaitav.gait.ages import AGE_CLASSES
from gaitav.gait.body_frame import GYROSCOPE, MIRROR, Walk
from gaitav.gait.layers import ConvPool, check_layer_counts, dropout
from gaitav.settings import check_settings, setting

__all__ = ["Opinions", "WalkNetwork", "WalkSizes", "combined_logits"]

_TYPICAL = np.where(GYROSCOPE, 0.4, 0.2).astype(np.float32)[None, None]  # rad/s and g, in walking
_TYPICAL_LEVEL = 2 * np.log(_TYPICAL) - 4.5


@dataclasses.dataclass(frozen=True)
class WalkSizes:
    crop: int = setting(64, "Samples that the network sees at a time, at 50 Hz.", 16, 10**4)
    filters: tuple[int, ...] = setting((32, 48, 64, 96), "Each convolution's filters.", 1, 8192)
    kernels: tuple[int, ...] = setting((5, 3, 3, 3), "Each convolution's kernel size.", 1, 128)
    strides: tuple[int, ...] = setting((2, 2, 2, 1), "Each convolution's stride.", 1, 128)
    hidden: int = setting(64, "Units of the hidden dense layer.", 0, 65536)

    def __post_init__(self) -> None:
        check_settings(self)
        check_layer_counts(self)
        reach = 1 + sum(
            (kernel - 1) * math.prod(self.strides[:layer]) for layer, kernel in enumerate(self.kernels)
        )
        if self.crop < reach:
            raise GaitavError(f"crop is {self.crop}, but these kernels and strides need {reach} samples")


class Opinions(NamedTuple):
    male: Array  # [batch] log-odds
    age_by_shape: Array  # [batch, classes] logits of `gaitav.gait.ages`'s bands
    age_by_variability: Array  # the same
    has_variability: Array  # [batch]


class WalkNetwork(nn.Module):
    """Two experts. One sees a window's shape: convolutions, then each filter's mean and deviation over time.
    The other judges age from the recording's stride variability, through one hidden layer (`hidden=0`: not at all).

    Each has a loss of its own. With a shared one, the first learns its training subjects by heart, and leaves
    the second nothing to explain.
    """

    sizes: WalkSizes = WalkSizes()

    @nn.compact
    def __call__(self, walks: Walk, train: bool = False, dropout_rate: ArrayLike = 0.0) -> Opinions:
        def logits(features: Array, count: int, name: str) -> Array:
            if train:
                features = dropout(self.make_rng("dropout"), features, dropout_rate)
            return nn.Dense(count, kernel_init=nn.initializers.zeros, name=name)(features)

        scaled = jnp.swapaxes(walks.signal, 0, 1) / _TYPICAL
        values = scaled * jax.lax.rsqrt(0.25 + jnp.abs(scaled))  # keeps heel strikes from ruling
        for number, layer in enumerate(
            zip(self.sizes.filters, self.sizes.kernels, self.sizes.strides, strict=True)
        ):
            values = ConvPool(*layer, padding="VALID", name=f"conv_{number}")(values)
            values = nn.relu(nn.BatchNorm(not train, momentum=0.95, name=f"norm_{number}")(values))
        pooled = jnp.concatenate([values.mean(axis=0), jnp.sqrt(values.var(axis=0) + 1e-4)], axis=1)
        by_shape = logits(pooled, 1 + AGE_CLASSES, "by_shape")
        if not self.sizes.hidden:
            return Opinions(by_shape[:, 0], by_shape[:, 1:], by_shape[:, 1:], jnp.zeros(len(pooled), bool))

        known = ~jnp.isnan(walks.variability[:, 0])
        levels = jnp.nan_to_num(walks.variability - _TYPICAL_LEVEL).reshape(len(known), -1)
        hidden = nn.relu(nn.Dense(self.sizes.hidden, name="hidden")(jnp.hstack([levels, known])))
        by_variability = logits(hidden, AGE_CLASSES, "by_variability")
        return Opinions(by_shape[:, 0], by_shape[:, 1:], by_variability, known.any(axis=1))


def combined_logits(network: WalkNetwork, variables: Any, walks: Walk) -> Float[Array, "batch logits"]:
    """The logit of male, then the age bands': the mean of both experts, on each window and its mirror image."""
    both = jax.tree.map(
        lambda *halves: jnp.concatenate(halves),
        walks,
        walks._replace(signal=walks.signal * MIRROR[None, None]),
    )
    male, by_shape, by_variability, has_variability = cast(Opinions, network.apply(variables, both))
    age = jnp.where(has_variability[:, None], (by_shape + by_variability) / 2, by_shape)
    return jnp.hstack([male[:, None], age]).reshape(2, len(walks.signal), -1).mean(axis=0)
