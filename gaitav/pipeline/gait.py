"""From a sensor file to gender and age."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gaitav.gait.walk_network import WalkSizes
from gaitav.gait.walker import Walker, WalkPredictions, predict_walks
from gaitav.io.inertial import Motion, read_motion
from gaitav.pipeline.settings import Reading
from gaitav.pipeline.walks import chosen_walks

__all__ = ["CLASSES", "GaitSystem", "judge", "pooled", "read", "select"]

_MOST_WINDOWS = 24  # all of a 6 s walk; those of a longer one overlap less


class GaitSystem(NamedTuple):
    walker: Walker
    tasks: tuple[bool, ...]  # whether it had the labels for gender, age group and age


CLASSES = (GaitSystem, Walker, WalkSizes)


def read(path: Path, reading: Reading) -> Motion:
    return read_motion(path, reading)


def select(motion: Motion, reading: Reading) -> list[np.ndarray]:
    return [walk.signal for walk in chosen_walks(motion)]


def judge(system: GaitSystem, files: Sequence[Sequence[np.ndarray]]) -> np.ndarray:
    walks = [walk for file in files for walk in file]
    owners = np.repeat(np.arange(len(files)), list(map(len, files)))
    return pooled(system, predict_walks(system.walker, walks, _MOST_WINDOWS), walks, owners)[1]


def pooled(
    system: GaitSystem, answers: WalkPredictions, walks: Sequence[np.ndarray], owners: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The files that own the walks, and for each the means of P(male), P(teen) and age, weighted by duration."""
    files, file = np.unique(owners, return_inverse=True)
    lengths = np.array(list(map(len, walks)))
    means = [np.bincount(file, lengths * answer) / np.bincount(file, lengths) for answer in answers]
    return files, np.where(np.array([system.tasks]), np.column_stack(means), np.nan)
