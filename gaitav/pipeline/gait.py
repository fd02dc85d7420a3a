"""From a sensor file to gender and age."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gaitav.gait.walk_network import WalkSizes
from gaitav.gait.walker import Walker, predict_walks
from gaitav.io.inertial import Motion, read_motion
from gaitav.pipeline.settings import Reading
from gaitav.pipeline.walks import chosen_walks

__all__ = ["CLASSES", "GaitSystem", "judge", "read", "select"]


class GaitSystem(NamedTuple):
    walker: Walker
    gyroscope: bool  # whether it was trained with one


CLASSES = (GaitSystem, Walker, WalkSizes)


def read(path: Path, reading: Reading) -> Motion:
    return read_motion(path, reading)


def select(motion: Motion, reading: Reading) -> list[np.ndarray]:
    return [walk.signal for walk in chosen_walks(motion)]


def judge(system: GaitSystem, files: Sequence[Sequence[np.ndarray]]) -> np.ndarray:
    """For each file's walks, the means of P(male), P(teen) and age, weighted by duration."""
    walks = [walk if system.gyroscope else walk[:, -3:] for file in files for walk in file]
    lengths = np.array([[len(walk)] for walk in walks])
    starts = np.cumsum([0, *map(len, files[:-1])])
    answers = np.column_stack(predict_walks(system.walker, walks))
    return np.add.reduceat(lengths * answers, starts) / np.add.reduceat(lengths, starts)
