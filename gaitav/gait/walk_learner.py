"""How `WalkNetwork` learns: gender and age at once, from augmented crops of whole walks."""

import dataclasses
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array

from gaitav.gait.ages import soft_age_labels
from gaitav.gait.augment import augment
from gaitav.gait.body_frame import Walk
from gaitav.training.steps import Batch, Learner, RunInputs
from gaitav.gait.walk_network import WalkNetwork, combine, symmetric_logits
from gaitav.gait.windows import gather_windows
from gaitav.settings import check_settings, setting

__all__ = ["WalkData", "WalkRecipe", "walk_learner"]

_WARM_UP_SHARE = 0.1


@dataclasses.dataclass(frozen=True)
class WalkRecipe:
    members: int = setting(8, "Networks in a split's ensemble, at least: see calibration_subjects.", 1, 1000)
    calibration_subjects: int = setting(
        30, "On small data, members are added, up to 8, until this many are held out.", 0, 10**6
    )
    steps: int = setting(2400, "Steps of each member, rounded up to whole epochs.", 1, 10**7)
    batch_size: int = setting(64, "Windows in a step.", 1, 10**5)
    learning_rate: float = setting(4e-3, "The highest learning rate.", 0, float(np.finfo(np.float32).max))
    weight_decay: float = setting(0.05, "The weights' decay, per unit of learning rate.", 0, 100)
    dropout_rate: float = setting(0.1, "The share of the features that training drops.", 0, 0.99)
    age_weight: float = setting(0.4, "The weight of the loss for age; that for gender is 1.", 0, 100)
    turn_degrees: float = setting(8.0, "The deviation of a training window's turn about each axis.", 0, 180)
    gain_spread: float = setting(0.1, "The deviation of each channel's log gain in training.", 0, 2)
    channel_dropout: float = setting(0.1, "The chance that training silences a channel of a window.", 0, 1)

    def __post_init__(self) -> None:
        check_settings(self)

    @property
    def traced(self) -> dict[str, np.ndarray]:
        """The settings that may differ between the runs of one program."""
        names = [field.name for field in dataclasses.fields(self) if field.type is float]
        return {name: np.array(getattr(self, name), np.float32) for name in names}


class WalkData(NamedTuple):
    """A training example is a walk's number. A scored example is a window's first sample in `signal`."""

    signal: Any  # [samples, 6], all walks end to end
    first: Any  # [walks], each one's first sample
    length: Any
    variability: Any
    male: Any  # 1, 0, or NaN if unknown
    age: Any  # years, or NaN


def walk_learner(network: WalkNetwork) -> Learner:
    """AdamW with a warm-up and a cosine decay. It predicts the network's logits, and its accuracy is gender's."""
    crop = network.sizes.crop

    def windows_at(data: WalkData, starts: Array, walks: Array) -> Walk:
        return Walk(gather_windows(data.signal, starts, crop), data.variability[walks])

    def init(data: WalkData, run: RunInputs, key: Array) -> Any:
        return network.init(key, Walk(data.signal[None, :crop], data.variability[:1]))

    def loss(variables: Any, data: WalkData, run: RunInputs, batch: Batch, key: Array) -> Any:
        first, length, male, age = (
            each[batch.examples] for each in (data.first, data.length, data.male, data.age)
        )
        crop_key, augment_key, dropout_key = jax.random.split(key, 3)
        starts = first + jax.random.randint(crop_key, first.shape, 0, length - crop + 1)
        windows = jax.vmap(augment, (0, 0, None))(
            jax.random.split(augment_key, len(starts)),
            windows_at(data, starts, batch.examples),
            run.settings,
        )
        opinions, changed = network.apply(
            variables, windows, True, run.settings["dropout_rate"], rngs=dropout_key, mutable=["batch_stats"]
        )

        def mean_over(values: Array, known: Array) -> Array:
            return (batch.weights * known * values).sum() / jnp.maximum((batch.weights * known).sum(), 1)

        def expert_loss(logits: Array, applies: Array) -> Array:
            gender = optax.sigmoid_binary_cross_entropy(logits[:, 0], jnp.nan_to_num(male))
            years = optax.softmax_cross_entropy(logits[:, 1:], soft_age_labels(jnp.nan_to_num(age)))
            return mean_over(gender, applies & has_gender) + run.settings["age_weight"] * mean_over(
                years, applies & has_age
            )

        has_gender, has_age = ~jnp.isnan(male), ~jnp.isnan(age)
        accuracy = mean_over((combine(network.sizes, opinions)[:, 0] > 0) == male, has_gender)
        return sum(expert_loss(*opinion) for opinion in opinions) / len(opinions), (accuracy, changed)

    def optimizer(run: RunInputs) -> optax.GradientTransformation:
        def rate(step: Any) -> Array:  # optax's schedules cannot take a traced length
            done = (step + 0.5) / jnp.maximum(run.steps, 1)
            shape = jnp.minimum(done / _WARM_UP_SHARE, 1) * (1 + jnp.cos(jnp.pi * done)) / 2
            return run.settings["learning_rate"] * shape

        def matrices(params: Any) -> Any:
            return jax.tree.map(lambda leaf: leaf.ndim > 1, params)

        return optax.adamw(rate, weight_decay=run.settings["weight_decay"], mask=matrices)

    def predict(data: WalkData, run: RunInputs, variables: Any, examples: Array) -> Array:
        walks = jnp.searchsorted(data.first, examples, side="right") - 1
        return symmetric_logits(network, variables, windows_at(data, examples, walks))

    return Learner(init, loss, optimizer, predict)
