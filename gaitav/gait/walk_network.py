"""The network of `best` and `fast`: from a stretch of a walk to the logits of its targets."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float

from gaitav.errors import GaitavError
from gaitav.gait.body_frame import GYROSCOPE, MIRROR, Walk
from gaitav.gait.layers import ConvPool, check_layer_counts, dropout
from gaitav.methods.modules import keywords, with_outputs
from gaitav.settings import check_settings, setting
from gaitav.targets import AGE, GENDER, Target
from gaitav.training.heads import head_width

__all__ = ["Opinion", "WalkNetwork", "WalkSizes", "combine", "is_output", "symmetric_logits"]

_TYPICAL = np.where(GYROSCOPE, 0.4, 0.2).astype(np.float32)[None, None]  # rad/s and g, in walking
_TYPICAL_LEVEL = 2 * np.log(_TYPICAL) - 4.5
_MOMENTUM = 0.95
_LEAST_GYROSCOPE_SHARE = 0.2


@dataclasses.dataclass(frozen=True)
class WalkSizes:
    crop: int = setting(96, "Samples that the network sees at a time, at 50 Hz.", 16, 10**4)
    filters: tuple[int, ...] = setting((32, 48, 64, 96), "Each convolution's filters.", 1, 8192)
    kernels: tuple[int, ...] = setting((5, 5, 3, 3), "Each convolution's kernel size.", 1, 128)
    strides: tuple[int, ...] = setting((2, 2, 2, 1), "Each convolution's stride.", 1, 128)
    hidden: int = setting(64, "Units of the hidden dense layer.", 1, 65536)
    motion_vote: float = setting(3.0, "The six-channel branch's weight; the accelerometer's is 1.", 0, 1000)
    variability_vote: float = setting(2.6, "The variability branch's weight, in all but gender.", 0, 1000)

    def __post_init__(self) -> None:
        check_settings(self)
        check_layer_counts(self)
        reach = 1 + sum(
            (kernel - 1) * math.prod(self.strides[:layer]) for layer, kernel in enumerate(self.kernels)
        )
        if self.crop < reach:
            raise GaitavError(f"crop is {self.crop}, but these kernels and strides need {reach} samples")


class Opinion(NamedTuple):
    logits: Array  # [batch, outputs]
    applies: Array  # [batch], whether the expert's input is there


class WalkNetwork(nn.Module):
    """Three experts, each with a loss of its own: on all six channels, the accelerometer's, and the variability.

    With a shared loss, the first learns its training subjects by heart and leaves the others nothing to explain.
    Without the body's axes there is one expert, on standardised channels. A user's `module` takes the experts' place.
    """

    sizes: WalkSizes = WalkSizes()
    heads: tuple[Target, ...] = (GENDER, AGE)
    body_axes: bool = True
    module: nn.Module | None = None

    @nn.compact
    def __call__(
        self, walks: Walk, train: bool = False, dropout_rate: ArrayLike = 0.0
    ) -> tuple[Opinion, ...]:
        outputs, always = sum(map(head_width, self.heads)), jnp.ones(len(walks.signal), bool)

        def opinion(name: str, features: Array, applies: Array) -> Opinion:
            self.sow("intermediates", f"{name}_features", features * applies[:, None])
            if train:
                features = dropout(self.make_rng("dropout"), features, dropout_rate)
            return Opinion(nn.Dense(outputs, kernel_init=nn.initializers.zeros, name=name)(features), applies)

        scaled = walks.signal / (_TYPICAL if self.body_axes else 1)
        if self.module:
            module = with_outputs(self.module, outputs).clone(parent=self, name="own")
            offered = keywords(module.__call__, train=train, dropout_rate=dropout_rate)
            return (Opinion(module(scaled, **offered), always),)
        scaled = jnp.swapaxes(scaled, 0, 1)
        values = scaled * jax.lax.rsqrt(0.25 + jnp.abs(scaled))  # keeps heel strikes from ruling
        if not self.body_axes:
            return (opinion("motion", _Shape(self.sizes, name="motion_shape")(values, train), always),)
        # A network that hardly met a gyroscope in training must ignore one.
        turning = jnp.any(walks.signal[..., :3], axis=(1, 2))
        met = self.variable("batch_stats", "gyroscope_share", jnp.ones, ())
        if train:
            met.value += (1 - _MOMENTUM) * (turning.mean() - met.value)
        turning &= met.value > _LEAST_GYROSCOPE_SHARE

        levels = jnp.where(GYROSCOPE[None, None] & ~turning[:, None, None], jnp.nan, walks.variability)
        known = ~jnp.isnan(levels[:, 0])
        levels = jnp.hstack([jnp.nan_to_num(levels - _TYPICAL_LEVEL).reshape(len(known), -1), known])
        return (
            opinion("motion", _Shape(self.sizes, name="motion_shape")(values, train), turning),
            opinion(
                "acceleration",
                _Shape(self.sizes, name="acceleration_shape")(values[..., 3:], train),
                always,
            ),
            opinion(
                "variability", nn.relu(nn.Dense(self.sizes.hidden, name="hidden")(levels)), known.any(axis=1)
            ),
        )


class _Shape(nn.Module):
    """Convolutions with batch norm, then each filter's mean and deviation over time."""

    sizes: WalkSizes

    @nn.compact
    def __call__(
        self, values: Float[Array, "time batch channels"], train: bool
    ) -> Float[Array, "batch features"]:
        for layer in zip(self.sizes.filters, self.sizes.kernels, self.sizes.strides, strict=True):
            values = nn.relu(
                nn.BatchNorm(not train, momentum=_MOMENTUM)(ConvPool(*layer, padding="VALID")(values))
            )
        return jnp.hstack([values.mean(axis=0), jnp.sqrt(values.var(axis=0) + 1e-4)])


def is_output(path: Sequence[str]) -> bool:
    """Whether this path in the parameters leads to an expert's last layer, whose last axis is the logits'."""
    return path[0] in ("motion", "acceleration", "variability")


def combine(network: WalkNetwork, opinions: tuple[Opinion, ...]) -> Float[Array, "batch logits"]:
    """The weighted mean of the experts that apply."""
    if len(opinions) == 1:
        return opinions[0].logits
    logits, applies = (jnp.stack(each) for each in zip(*opinions, strict=True))
    sizes, heads = network.sizes, network.heads
    votes = np.array(
        [[sizes.motion_vote, 1, sizes.variability_vote * (head != GENDER)] for head in heads], np.float32
    )
    return jnp.average(
        logits, 0, applies[..., None] * votes.repeat(list(map(head_width, heads)), axis=0).T[:, None]
    )


def symmetric_logits(network: WalkNetwork, variables: Any, walks: Walk) -> Float[Array, "batch logits"]:
    """The experts' combined logits; in the body's axes, averaged over each window and its mirror image."""
    both = walks
    if network.body_axes:
        mirrored = walks._replace(signal=walks.signal * MIRROR[None, None])
        both = jax.tree.map(lambda *halves: jnp.concatenate(halves), walks, mirrored)
    opinions: Any = network.apply(variables, both)
    return combine(network, opinions).reshape(1 + network.body_axes, len(walks.signal), -1).mean(axis=0)
