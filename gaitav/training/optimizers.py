"""How a network learns from nothing, and from a trained one. All read the run's traced settings."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array

from gaitav.training.steps import RunInputs

__all__ = ["fine_tuning", "from_scratch", "orthogonalised"]

_WARM_UP_SHARE = 0.1
_ORTHOGONAL_RATE = 4.0  # in learning rates
_MOMENTUM, _LONGEST_GRADIENT = 0.9, 3.0


def from_scratch(run: RunInputs) -> optax.GradientTransformation:
    """AdamW with a warm-up and a cosine decay."""

    def matrices(params: Any) -> Any:
        return jax.tree.map(lambda leaf: leaf.ndim > 1, params)

    return optax.adamw(_rate(run), weight_decay=run.settings["weight_decay"], mask=matrices)


def orthogonalised(run: RunInputs, is_output: Callable[[list[str]], bool]) -> optax.GradientTransformation:
    """Muon (Jordan and others, 2024) for the hidden layers' matrices, and AdamW for the rest.

    A deep network that gets few epochs learns more from each. Its steps are longer, and its decay is as much weaker.
    """
    rate = _rate(run)

    def axes(path: Any, leaf: Array) -> Any:
        is_hidden = leaf.ndim > 1 and not is_output([each.key for each in path])
        return optax.contrib.MuonDimensionNumbers(tuple(range(leaf.ndim - 1)), -1) if is_hidden else None

    return optax.contrib.muon(
        lambda step: _ORTHOGONAL_RATE * rate(step),
        ns_steps=4,
        beta=_MOMENTUM,
        weight_decay=run.settings["weight_decay"] / _ORTHOGONAL_RATE,
        adam_learning_rate=rate,
        muon_weight_dimension_numbers=lambda params: jax.tree.map_with_path(axes, params),
    )


def fine_tuning(run: RunInputs, is_output: Callable[[list[str]], bool]) -> optax.GradientTransformation:
    """Momentum SGD, at the share "inherited_rate" of the rate; and AdamW for the outputs that "fresh" marks.

    Unlike Adam's, SGD's steps shrink with the error, so a network that already suits a few subjects moves less.
    """
    rate, afresh = _rate(run), from_scratch(run)
    gently = optax.chain(
        optax.clip_by_global_norm(_LONGEST_GRADIENT),
        optax.sgd(lambda step: rate(step) * run.settings["inherited_rate"], _MOMENTUM),
    )

    def chosen(path: Any, new: Array, inherited: Array) -> Array:
        fresh = run.settings["fresh"] if is_output([each.key for each in path]) else False
        return jnp.where(jnp.broadcast_to(fresh, new.shape), new, inherited)

    def update(gradients: Any, states: Any, params: Any = None) -> Any:
        steps = [
            each.update(gradients, state, params)
            for each, state in zip((afresh, gently), states, strict=True)
        ]
        updates, states = zip(*steps, strict=True)
        return jax.tree.map_with_path(chosen, *updates), states

    return optax.GradientTransformation(lambda params: (afresh.init(params), gently.init(params)), update)


def _rate(run: RunInputs) -> Callable[[Any], Array]:
    def rate(step: Any) -> Array:  # optax's schedules cannot take a traced length
        done = (step + 0.5) / jnp.maximum(run.steps, 1)
        shape = jnp.minimum(done / _WARM_UP_SHARE, 1) * (1 + jnp.cos(jnp.pi * done)) / 2
        return run.settings["learning_rate"] * shape

    return rate
