"""How `WalkNetwork` learns: all targets at once, from augmented crops of whole walks."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array

from gaitav.gait.augment import augment, augment_channels
from gaitav.gait.body_frame import Walk
from gaitav.gait.domain_shifts import draw_shift, shifted
from gaitav.gait.walk_network import WalkNetwork, combine, is_output, symmetric_logits
from gaitav.gait.windows import gather_windows, resampled_windows
from gaitav.io.recordings import ADULT_AGE
from gaitav.settings import check_settings, setting, traced_settings
from gaitav.targets import AGE, Target
from gaitav.training.heads import head_hits, head_losses, split_logits
from gaitav.training.optimizers import fine_tuning, from_scratch
from gaitav.training.steps import Batch, Learner, RunInputs

__all__ = ["WalkData", "WalkRecipe", "standardised", "walk_learner"]


@dataclasses.dataclass(frozen=True)
class WalkRecipe:
    members: int = setting(4, "Networks in a split's ensemble, at least: see calibration_subjects.", 1, 1000)
    calibration_subjects: int = setting(
        30, "On small data, members are added, up to 8, until this many are held out.", 0, 10**6
    )
    steps: int = setting(
        2000, "Steps of each member, rounded up to whole epochs; in fine-tuning, the most.", 1, 10**7
    )
    batch_size: int = setting(64, "Windows in a step.", 1, 4096)
    learning_rate: float = setting(6e-3, "The highest learning rate.", 0, float(np.finfo(np.float32).max))
    weight_decay: float = setting(0.05, "The weights' decay, per unit of learning rate.", 0, 100)
    dropout_rate: float = setting(0.1, "The share of the features that training drops.", 0, 0.99)
    age_weight: float = setting(
        0.8, "The weight of the loss for a number, such as age; that for classes is 1.", 0, 100
    )
    turn_degrees: float = setting(8.0, "The deviation of a training window's turn about each axis.", 0, 180)
    gain_spread: float = setting(0.1, "The deviation of each channel's log gain in training.", 0, 2)
    channel_dropout: float = setting(0.1, "The chance that training silences a channel of a window.", 0, 1)
    shifted_share: float = setting(
        0.5, "The share of the windows that are changed as another lab's might be.", 0, 1
    )
    pace_spread: float = setting(
        0.15, "In those: the deviation of the log cadence, which the amplitudes follow.", 0, 1
    )
    offset_metres: float = setting(0.1, "In those: the deviation of the sensor's place on the body.", 0, 1)
    coupling_spread: float = setting(0.5, "In those: the deviation of the log gain of fast vibrations.", 0, 2)
    belt_shift: float = setting(
        1.0, "In those, on the trunk: 1 moves the sensor from the back to the front.", 0, 2
    )
    vigour_spread: float = setting(
        0.5, "In those, on a thigh: the deviation of all channels' log gain.", 0, 2
    )
    old_age_weight: float = setting(
        3.0, "The most that ages from 50 count in the estimate, where they are rare.", 1, 100
    )
    thigh_axes: bool = setting(
        True, "Where training walks swing like a thigh, take the axes from that swing."
    )
    balanced: bool = setting(True, "The classes weigh the same, however many subjects each has.")
    body_axes: bool = setting(
        True, "Three or six channels are one sensor's, to be turned into the body's axes."
    )

    def __post_init__(self) -> None:
        check_settings(self)

    @property
    def traced(self) -> dict[str, np.ndarray]:
        return traced_settings(self)


class WalkData(NamedTuple):
    """A training example is a walk's number. A scored example is a window's first sample in `signal`."""

    signal: Any  # [samples, 6], all walks end to end
    first: Any  # [walks], each one's first sample
    length: Any
    variability: Any
    values: Any  # [walks, targets], as in `Target.values`
    starts: Any = None  # the variables of trained members, of which a run's setting "start" names one


def standardised(signal: Any, settings: Mapping[str, Any]) -> Any:
    """Channels that are not in the body's axes have no known unit."""
    return (
        (signal - settings["mean"][None, None]) / settings["scale"][None, None]
        if "mean" in settings
        else signal
    )


def _pace_suits(target: Target, values: Array, paces: Array) -> Array:
    """Cadence tells of age and size, so a window at another pace teaches no number, unless it agrees all the more."""
    return jnp.where(values < ADULT_AGE, paces >= 1, paces <= 1) if target == AGE else paces == 1


def walk_learner(network: WalkNetwork, targets: Sequence[Target], with_shifts: bool = True) -> Learner:
    """It predicts the network's logits; its accuracy is the first head's.

    `targets` are the columns of the data's values, and include the network's heads. Without shifts, it compiles sooner.
    """
    crop, places = network.sizes.crop, [targets.index(head) for head in network.heads]

    def windows_at(data: WalkData, run: RunInputs, starts: Array, walks: Array) -> Walk:
        return Walk(
            standardised(gather_windows(data.signal, starts, crop), run.settings), data.variability[walks]
        )

    def training_windows(data: WalkData, run: RunInputs, walks: Array, key: Array) -> tuple[Walk, Array]:
        """Also returns each one's factor on the cadence."""
        first, length = data.first[walks], data.length[walks]
        if not (with_shifts and network.body_axes):
            starts = first + jax.random.randint(key, first.shape, 0, length - crop + 1)
            return windows_at(data, run, starts, walks), jnp.ones(len(walks))
        keys = jax.random.split(jax.random.fold_in(key, 1), len(walks))
        shifts = jax.vmap(draw_shift, (0, None))(keys, run.settings)
        shifts = shifts._replace(pace=jnp.minimum(shifts.pace, (length - 1) / (crop - 1)))
        spans = jnp.minimum(jnp.ceil(shifts.pace * (crop - 1) - 1e-3).astype(int) + 1, length)
        starts = first + jax.random.randint(key, first.shape, 0, length - spans + 1)
        signal = resampled_windows(data.signal, starts, shifts.pace, crop)
        return jax.vmap(shifted)(Walk(signal, data.variability[walks]), shifts), shifts.pace

    def init(data: WalkData, run: RunInputs, key: Array) -> Any:
        if data.starts:
            return jax.tree.map(lambda leaf: leaf[run.settings["start"]], data.starts)
        return network.init(key, Walk(data.signal[None, :crop], data.variability[:1]))

    def loss(variables: Any, data: WalkData, run: RunInputs, batch: Batch, key: Array) -> Any:
        values = data.values[batch.examples]
        crop_key, augment_key, dropout_key = jax.random.split(key, 3)
        windows, paces = training_windows(data, run, batch.examples, crop_key)
        windows = jax.vmap(augment if network.body_axes else augment_channels, (0, 0, None))(
            jax.random.split(augment_key, len(values)), windows, run.settings
        )
        mutable = [name for name in variables if name != "params"]
        # A few subjects would give the batch norms worse statistics than they inherit.
        opinions, changed = network.apply(
            variables,
            windows,
            not data.starts,
            run.settings["dropout_rate"],
            rngs=dropout_key,
            mutable=mutable,
        )

        def head_means(measure: Any, logits: Array, applies: Any) -> list[Array]:
            means = []
            for place, own in zip(places, split_logits(network.heads, logits), strict=True):
                weights = batch.weights * (applies & ~jnp.isnan(values[:, place]))
                if not targets[place].classes:
                    weights *= _pace_suits(targets[place], values[:, place], paces)
                measured = measure(targets[place], own, values[:, place], run.settings[f"target_{place}"])
                means.append((weights * measured).sum() / jnp.maximum(weights.sum(), 1))
            return means

        shares = [1 if head.classes else run.settings["age_weight"] for head in network.heads]
        losses = [sum(map(jnp.multiply, shares, head_means(head_losses, *opinion))) for opinion in opinions]
        return sum(losses) / len(losses), (
            head_means(head_hits, combine(network, opinions), True)[0],
            changed,
        )

    def optimizer(run: RunInputs) -> optax.GradientTransformation:
        return fine_tuning(run, is_output) if "start" in run.settings else from_scratch(run)

    def predict(data: WalkData, run: RunInputs, variables: Any, examples: Array) -> Array:
        walks = jnp.searchsorted(data.first, examples, side="right") - 1
        return symmetric_logits(network, variables, windows_at(data, run, examples, walks))

    return Learner(init, loss, optimizer, predict)
