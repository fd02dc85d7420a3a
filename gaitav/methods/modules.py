"""Any Flax module, Linen or NNX, as a network from windows to logits."""

import dataclasses
import inspect
from collections.abc import Callable
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp

from gaitav.errors import GaitavError

__all__ = ["FromNnx", "Headed", "keywords", "output_width", "with_outputs"]


def keywords(function: Callable, **offered: Any) -> dict[str, Any]:
    """Those of the offered arguments that the function names."""
    accepted = inspect.signature(function).parameters
    return {name: value for name, value in offered.items() if name in accepted}


class FromNnx(nn.Module):
    """An NNX module, whose class gets `rngs`, `channels` and `outputs` if it names them."""

    kind: type
    arguments: tuple[tuple[str, Any], ...] = ()
    outputs: int = 2

    @nn.compact
    def __call__(self, windows: Any, train: bool = False, dropout_rate: Any = 0.0) -> Any:
        from flax import nnx

        # It is made anew in each trace, with this step's keys. XLA drops the first weights that nothing reads.
        stream = "params" if self.is_initializing() else "dropout"
        rngs = nnx.Rngs(self.make_rng(stream) if train or self.is_initializing() else 0)
        offered = keywords(self.kind.__init__, rngs=rngs, channels=windows.shape[-1], outputs=self.outputs)  # type: ignore[misc]
        module = self.kind(**{**dict(self.arguments), **offered})
        kept = []
        for path, node in nnx.iter_graph(module):
            if isinstance(node, nnx.Variable) and not isinstance(node, nnx.RngState):
                collection = "params" if isinstance(node, nnx.Param) else "batch_stats"
                stored = self.variable(collection, "_".join(map(str, path)), node.get_value)
                node.set_value(stored.value)
                kept += [(stored, node)] * (collection != "params")
        module.train() if train else module.eval()
        outputs = module(windows, **keywords(module.__call__, train=train, dropout_rate=dropout_rate))
        for stored, node in kept if train else ():
            stored.value = node.get_value()
        return outputs


class Headed(nn.Module):
    """A module's outputs as the features of one more dense layer."""

    module: nn.Module
    outputs: int

    @nn.compact
    def __call__(self, windows: Any, train: bool = False, dropout_rate: Any = 0.0) -> Any:
        features = self.module(
            windows, **keywords(self.module.__call__, train=train, dropout_rate=dropout_rate)
        )
        return nn.Dense(self.outputs, name="head")(features)


def with_outputs(module: nn.Module, outputs: int) -> nn.Module:
    """Through the module's own argument `outputs`, or else with a layer on top."""
    if isinstance(module, FromNnx):
        named = bool(keywords(module.kind.__init__, outputs=outputs))  # type: ignore[misc]
    else:
        named = any(field.name == "outputs" for field in dataclasses.fields(module))
    return module.clone(outputs=outputs) if named else Headed(module, outputs)


def output_width(module: nn.Module, window: int, channels: int) -> int:
    """Traces the module, and refuses one that cannot be trained."""

    def first(key: jax.Array) -> Any:
        offered = keywords(module.__call__, train=False, dropout_rate=0.0)
        return module.init_with_output(key, jnp.zeros((3, window, channels)), **offered)

    outputs, variables = jax.eval_shape(first, jax.random.key(0))
    shape = getattr(outputs, "shape", type(outputs).__name__)
    if not isinstance(shape, tuple) or len(shape) != 2 or shape[0] != 3:
        raise GaitavError(
            f"the model must give one row for each of 3 windows, such as (3, 2), but gave {shape}"
        )
    if "params" not in variables:
        raise GaitavError("the model has no parameters to train")
    return shape[1]
