"""The paper's way of learning, for any Flax module: two classes, from one standardised window at a time."""

import dataclasses
import inspect
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array

from gaitav.errors import GaitavError
from gaitav.training.steps import Batch, Learner, RunInputs
from gaitav.gait.windows import gather_windows
from gaitav.settings import check_settings, setting

__all__ = ["Recipe", "WindowData", "run_settings", "window_classifier"]


@dataclasses.dataclass(frozen=True)
class Recipe:
    """The defaults are the paper's, which is silent on the windows' stride."""

    window: int = setting(100, "Samples in a window, at 100 Hz.", 1, 10**5)
    window_stride: int = setting(25, "Samples from one window's start to the next.", 1, 10**5)
    epochs: int = setting(5, "Passes over a split's training windows.", 1, 10**4)
    batch_size: int = setting(25, "Windows in a step.", 1, 10**5)
    learning_rate: float = setting(1e-3, "Adam's first learning rate.", 0, float(np.finfo(np.float32).max))
    decay_rate: float = setting(0.96, "What the learning rate is multiplied by every decay_steps.", 0, 1)
    decay_steps: int = setting(10_000, "Steps between decays of the learning rate.", 1, 10**9)
    dropout_rate: float = setting(0.05, "The share of the features that training drops.", 0, 0.99)

    def __post_init__(self) -> None:
        check_settings(self)

    @property
    def traced(self) -> dict[str, np.ndarray]:
        """The settings that may differ between the runs of one program."""
        rates = ("learning_rate", "decay_rate", "dropout_rate")
        traced = {name: np.array(getattr(self, name), np.float32) for name in rates}
        return {**traced, "decay_steps": np.array(self.decay_steps, np.int32)}


class WindowData(NamedTuple):
    signal: Any  # [samples, channels]
    positions: Any  # [windows]
    labels: Any  # [tasks, windows], 1 for the positive class


def run_settings(recipe: Recipe, task: int, mean: np.ndarray, scale: np.ndarray) -> dict[str, np.ndarray]:
    """What `window_classifier` traces, and so what may differ between the runs of one program."""
    return {**recipe.traced, "task": np.array(task, np.int32), "mean": mean, "scale": scale}


def window_classifier(module: nn.Module, window: int) -> Learner:
    """Trains `module` with Adam on cross-entropy, and predicts the probability of the positive class.

    `module` maps `[batch, window, channels]` to `[batch, 2]` logits. It gets the keywords `train` and
    `dropout_rate` if its `__call__` names them, a "dropout" key, and keeps collections such as `batch_stats`.
    """
    accepted = inspect.signature(module.__call__).parameters

    def keywords(run: RunInputs, train: bool) -> dict[str, Any]:
        offered = {"train": train, "dropout_rate": run.settings["dropout_rate"]}
        return {name: value for name, value in offered.items() if name in accepted}

    def windows_of(data: WindowData, run: RunInputs, examples: Array) -> Array:
        windows = gather_windows(data.signal, data.positions[examples], window)
        return (windows - run.settings["mean"][None, None]) / run.settings["scale"][None, None]

    def init(data: WindowData, run: RunInputs, key: Array) -> Any:
        windows = windows_of(data, run, jnp.zeros(3, jnp.int32))
        logits, variables = module.init_with_output(key, windows, **keywords(run, train=False))
        if (shape := getattr(logits, "shape", type(logits).__name__)) != (3, 2):
            raise GaitavError(f"the model must give logits of shape (3, 2) for 3 windows, but gave {shape}")
        if "params" not in variables:
            raise GaitavError("the model has no parameters to train")
        return variables

    def loss(variables: Any, data: WindowData, run: RunInputs, batch: Batch, key: Array) -> Any:
        logits, changed = module.apply(
            variables,
            windows_of(data, run, batch.examples),
            rngs={"dropout": key},
            mutable=[name for name in variables if name != "params"],
            **keywords(run, train=True),
        )
        labels = data.labels[run.settings["task"], batch.examples]
        losses = optax.softmax_cross_entropy_with_integer_labels(logits, labels)
        accuracy = jnp.average(logits.argmax(axis=-1) == labels, weights=batch.weights)
        return jnp.average(losses, weights=batch.weights), (accuracy, changed)

    def optimizer(run: RunInputs) -> optax.GradientTransformation:
        rate, decay, every = (run.settings[name] for name in ("learning_rate", "decay_rate", "decay_steps"))
        # `optax.exponential_decay` cannot take traced values.
        return optax.adam(lambda step: rate * decay ** (step // every))

    def predict(data: WindowData, run: RunInputs, variables: Any, examples: Array) -> Array:
        logits: Any = module.apply(variables, windows_of(data, run, examples), **keywords(run, train=False))
        return jax.nn.softmax(logits)[:, 1]

    return Learner(init, loss, optimizer, predict)
