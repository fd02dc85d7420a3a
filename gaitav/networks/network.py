"""A modality's trunk with an output layer for each of its experts."""

import importlib
from collections.abc import Sequence
from types import ModuleType
from typing import Any

import flax.linen as nn
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float

from gaitav.gait.layers import dropout
from gaitav.networks.config import NetSizes

__all__ = ["Network", "front_end", "is_output", "mean_logits"]


def front_end(modality: str) -> ModuleType:
    """`gaitav.networks.face` or `voice`, each of which loads its own libraries.

    Each has `views(content)`, a stack of arrays of one shape; `profile(content)`; a `Trunk`, which gives each expert's
    features; `prepared(views)`, the inputs whose logits an answer averages; and `augmented(key, view, strength)`.
    """
    return importlib.import_module(f"gaitav.networks.{modality}")


class Network(nn.Module):
    modality: str
    sizes: NetSizes
    width: int  # of all heads together

    @nn.compact
    def __call__(
        self, inputs: Array, train: bool = False, dropout_rate: ArrayLike | None = None
    ) -> Float[Array, "experts batch width"]:
        experts = front_end(self.modality).Trunk(self.sizes, name="trunk")(inputs, train)
        if dropout_rate is not None:
            experts = [dropout(self.make_rng("dropout"), each, dropout_rate) for each in experts]
        return jnp.stack([nn.Dense(self.width, kernel_init=nn.initializers.zeros)(each) for each in experts])


def is_output(path: Sequence[str]) -> bool:
    """Whether this path in the parameters leads to an output layer, whose last axis is the logits'."""
    return path[0] != "trunk"


def mean_logits(network: Network, variables: Any, views: Array) -> Float[Array, "batch width"]:
    inputs = front_end(network.modality).prepared(views)
    logits: Any = network.apply(variables, jnp.concatenate(inputs))
    return logits.reshape(-1, len(views), network.width).mean(0)
