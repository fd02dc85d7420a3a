"""A trained ensemble as the start of another, for the same targets or new ones."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gaitav.errors import GaitavError
from gaitav.gait.walk_network import is_output
from gaitav.gait.walker import Walker, own_walker
from gaitav.methods.model import Model
from gaitav.targets import AGE, Target
from gaitav.training.heads import heads_of
from gaitav.training.pretrained_outputs import inherited_edges, inherited_outputs, with_outputs

__all__ = [
    "check_channels",
    "inherited_settings",
    "start_of",
    "starting_variables",
    "tuning_settings",
    "tuning_steps",
]

_STEPS_EACH, _LEAST_STEPS = 3, 100  # for each training recording, and in all
_RATE_OF_ONE, _MOST_RATE = 1 / 3, 5 / 3  # as shares of the learning rate


def start_of(model: Model) -> Walker:
    if walker := own_walker(model):
        return walker
    raise GaitavError(
        f"the model ({model.card.get('method', 'of format 1')}) cannot be fine-tuned: only best and fast can"
    )


def check_channels(start: Walker, walks: Sequence[np.ndarray]) -> None:
    if others := {walk.shape[1] for walk in walks} - set(start.channels):
        raise GaitavError(
            f"the model to start from takes {' or '.join(map(str, start.channels))} channels, "
            f"and these walks have {min(others)}"
        )


def inherited_settings(start: Walker, learned: Sequence[Target], values: np.ndarray) -> dict[str, Any]:
    """What the start's weights rely on: its channels' scaling, and the bands of a number that they still span.

    `values` are the training walks', with a row for each of `learned`.
    """
    settings = {name: start.settings[name] for name in ("mean", "scale") if name in start.settings}
    for place, target in enumerate(learned):
        if not target.classes and target != AGE:
            edges = inherited_edges(start.targets, start.settings, target, values[place])
            settings |= {} if edges is None else {f"target_{place}": edges}
    return settings


def tuning_steps(recordings: int, most: int) -> int:
    return min(max(_STEPS_EACH * recordings, _LEAST_STEPS), most)


def tuning_settings(start: Walker, heads: Sequence[Target], member: int, subjects: int) -> dict[str, Any]:
    """A member's, for `gaitav.training.optimizers.fine_tuning`. The more subjects, the further it may move."""
    return {
        "start": np.int32(member % start.members),
        "fresh": inherited_outputs(heads_of(start.targets), heads) < 0,
        "inherited_rate": np.float32(min(_RATE_OF_ONE * np.sqrt(subjects), _MOST_RATE)),
    }


def starting_variables(start: Walker, heads: Sequence[Target]) -> Mapping[str, Any]:
    """The members' variables, with output layers for `heads`: the start's own where it has that head, else zeros."""
    return with_outputs(start.variables, inherited_outputs(heads_of(start.targets), heads), is_output)
