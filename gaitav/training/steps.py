"""Training and scoring of one run, as pure functions that `gaitav.parallel.map_runs` maps over many."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array

__all__ = ["Batch", "Learner", "Progress", "RunInputs", "TrainState", "init_state", "score", "train_steps"]


class Batch(NamedTuple):
    examples: Any  # [batch] numbers of examples, which the learner gathers from the data on the device
    weights: Any  # [batch], 0 for the examples that only fill an epoch's last batch


class RunInputs(NamedTuple):
    """All that sets one run apart from another. It is traced, so runs that differ share one program."""

    key: Any  # a key's raw data
    steps: Any
    settings: Any  # a pytree that only the learner reads: hyperparameters, scaling, the task


class TrainState(NamedTuple):
    step: Any
    variables: Any  # Flax's collections; "params" are trained
    optimizer: Any


class Progress(NamedTuple):
    """Each step's mean loss and accuracy on its own batch."""

    loss: Any
    accuracy: Any


class Learner(NamedTuple):
    """A model with its way of learning. `data` is what all runs share, and `run` is a `RunInputs`.

    Attributes:
      init: `(data, run, key) -> variables`.
      loss: `(variables, data, run, batch, key) -> (loss, (accuracy, collections that changed))`.
      optimizer: `run -> optax.GradientTransformation`.
      predict: `(data, run, variables, examples) -> array with a row for each example`.
    """

    init: Callable[..., Any]
    loss: Callable[..., Any]
    optimizer: Callable[[RunInputs], optax.GradientTransformation]
    predict: Callable[..., Array]


def init_state(learner: Learner, data: Any, run: RunInputs) -> TrainState:
    variables = learner.init(data, run, _keys(run)[0])
    return TrainState(jnp.zeros((), jnp.int32), variables, learner.optimizer(run).init(variables["params"]))


def train_steps(
    learner: Learner, data: Any, state: TrainState, run: RunInputs, batches: Batch
) -> tuple[TrainState, Progress]:
    """Takes a step on each of `batches`, but stops at the run's own last step; later progress reads 0.

    A step's key depends on its number alone, so how training is cut into calls changes nothing.
    """
    optimizer = learner.optimizer(run)
    step_key = _keys(run)[1]

    def step(index: Array, carry: tuple[TrainState, Progress]) -> tuple[TrainState, Progress]:
        state, progress = carry
        batch = Batch(batches.examples[index], batches.weights[index])
        key = jax.random.fold_in(step_key, state.step)

        def loss_of(params: Any) -> Any:
            return learner.loss({**state.variables, "params": params}, data, run, batch, key)

        params = state.variables["params"]
        (loss, (accuracy, changed)), gradients = jax.value_and_grad(loss_of, has_aux=True)(params)
        updates, optimizer_state = optimizer.update(gradients, state.optimizer, params)
        variables = {**state.variables, **changed, "params": optax.apply_updates(params, updates)}
        progress = Progress(progress.loss.at[index].set(loss), progress.accuracy.at[index].set(accuracy))
        return TrainState(state.step + 1, variables, optimizer_state), progress

    offered = len(batches.examples)
    no_progress = Progress(jnp.zeros(offered), jnp.zeros(offered))
    return jax.lax.fori_loop(0, jnp.clip(run.steps - state.step, 0, offered), step, (state, no_progress))


def score(learner: Learner, data: Any, run: RunInputs, variables: Any, examples: Array) -> Array:
    """Training may round products to bfloat16 or TF32, but stored weights must give the same answers anywhere."""
    with jax.default_matmul_precision("highest"):
        return learner.predict(data, run, variables, examples)


def _keys(run: RunInputs) -> Array:
    return jax.random.split(jax.random.wrap_key_data(run.key, impl="threefry2x32"))
