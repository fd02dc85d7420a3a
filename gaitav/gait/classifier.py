"""The paper's way of learning, for any Flax module: one target, from one standardised window at a time."""

import dataclasses
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array

from gaitav.gait.windows import gather_windows
from gaitav.methods.modules import keywords
from gaitav.settings import check_settings, setting
from gaitav.targets import GENDER, Target
from gaitav.training.heads import head_hits, head_losses
from gaitav.training.steps import Batch, Learner, RunInputs

__all__ = ["Recipe", "WindowData", "window_classifier", "window_outputs"]


@dataclasses.dataclass(frozen=True)
class Recipe:
    """The defaults are the paper's, which is silent on the windows' stride."""

    window: int = setting(100, "Samples in a window, at 100 Hz.", 1, 10**5)
    window_stride: int = setting(25, "Samples from one window's start to the next.", 1, 10**5)
    epochs: int = setting(5, "Passes over a split's training windows.", 1, 10**4)
    batch_size: int = setting(25, "Windows in a step.", 1, 4096)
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
    labels: Any  # [tasks, windows], as in `Target.values`


def window_outputs(module: nn.Module, variables: Any, windows: Any) -> Array:
    """Of standardised windows: the positive class's probability if there are two, and otherwise the logits."""
    logits: Any = module.apply(variables, windows, **keywords(module.__call__, train=False, dropout_rate=0.0))
    return jax.nn.softmax(logits)[:, 1] if logits.shape[1] == 2 else logits


def window_classifier(module: nn.Module, window: int, head: Target = GENDER) -> Learner:
    """Trains `module` with Adam on cross-entropy, for `head` or any target of its shape, and predicts `window_outputs`.

    `module` maps `[batch, window, channels]` to logits. It gets the keywords `train` and `dropout_rate` if its
    `__call__` names them, a "dropout" key, and keeps collections such as `batch_stats`. A run's settings are
    `Recipe.traced`, its row of the labels as "task", the channels' "mean" and "scale", and "target_0".
    """

    def offered(run: RunInputs, train: bool) -> dict[str, Any]:
        return keywords(module.__call__, train=train, dropout_rate=run.settings["dropout_rate"])

    def windows_of(data: WindowData, run: RunInputs, examples: Array) -> Array:
        windows = gather_windows(data.signal, data.positions[examples], window)
        return (windows - run.settings["mean"][None, None]) / run.settings["scale"][None, None]

    def init(data: WindowData, run: RunInputs, key: Array) -> Any:
        return module.init(key, windows_of(data, run, jnp.zeros(3, jnp.int32)), **offered(run, train=False))

    def loss(variables: Any, data: WindowData, run: RunInputs, batch: Batch, key: Array) -> Any:
        logits, changed = module.apply(
            variables,
            windows_of(data, run, batch.examples),
            rngs={"dropout": key},
            mutable=[name for name in variables if name != "params"],
            **offered(run, train=True),
        )
        judged = head, logits, data.labels[run.settings["task"], batch.examples], run.settings["target_0"]
        losses, accuracy = head_losses(*judged), jnp.average(head_hits(*judged), weights=batch.weights)
        return jnp.average(losses, weights=batch.weights), (accuracy, changed)

    def optimizer(run: RunInputs) -> optax.GradientTransformation:
        rate, decay, every = (run.settings[name] for name in ("learning_rate", "decay_rate", "decay_steps"))
        # `optax.exponential_decay` cannot take traced values.
        return optax.adam(lambda step: rate * decay ** (step // every))

    def predict(data: WindowData, run: RunInputs, variables: Any, examples: Array) -> Array:
        return window_outputs(module, variables, windows_of(data, run, examples))

    return Learner(init, loss, optimizer, predict)
