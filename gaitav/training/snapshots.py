"""The states of a wave's unfinished networks, in one checkpoint however many they are.

Its folder lists their names, so a job of another layout finds each network's state too.
"""

import contextlib
import json
from collections.abc import Mapping, Sequence
from typing import Any

import jax
import numpy as np

from gaitav.io.atomic import write_atomically
from gaitav.io.checkpoints import DamagedCheckpointError, latest_checkpoint, load_checkpoint, save_checkpoint
from gaitav.io.fingerprint import fingerprint_value
from gaitav.io.paths import AnyPath
from gaitav.training.steps import Progress, TrainState

__all__ = ["Snapshots", "find_snapshots", "load_states", "save_snapshot", "snapshot_folder"]

_PREFIX, _NAMES_FILE = "wave_", "runs.json"

Snapshots = Mapping[AnyPath, Sequence[str]]  # by a wave's folder, its runs' names


def snapshot_folder(folder: AnyPath, names: Sequence[str]) -> AnyPath:
    return folder / f"{_PREFIX}{fingerprint_value(list(names))[:16]}"


def save_snapshot(
    folder: AnyPath, names: Sequence[str], state: TrainState, progress: Sequence[Progress]
) -> None:
    """`state` has a lane for each name, and may have more."""
    state, longest = (
        jax.tree.map(lambda leaf: leaf[: len(names)], jax.device_get(state)),
        max(len(each.loss) for each in progress),
    )
    curves = np.stack([np.pad(each, [(0, 0), (0, longest - len(each.loss))]) for each in progress])
    if not ((own := snapshot_folder(folder, names)) / _NAMES_FILE).exists():
        write_atomically(own / _NAMES_FILE, json.dumps(list(names)))
    save_checkpoint(own, {"state": jax.tree.leaves(state), "curves": curves}, int(state.step.sum()))


def find_snapshots(folder: AnyPath) -> Snapshots:
    found = {}
    for own in folder.glob(f"{_PREFIX}*"):
        with contextlib.suppress(FileNotFoundError, ValueError):  # its networks train again
            found[own] = json.loads((own / _NAMES_FILE).read_bytes())
    return found


def load_states(folder: AnyPath, snapshots: Snapshots, names: Sequence[str]) -> dict[str, dict[str, Any]]:
    """By name, the furthest intact "state", as its leaves, and its "curves", as `Progress` has them."""
    wanted, found = set(names), []
    for own, listed in snapshots.items():
        if wanted.intersection(listed) and (stored := _latest(own)):
            found += [
                (name, jax.tree.map(lambda leaf: leaf[lane, ...], stored))  # noqa: B023
                for lane, name in enumerate(listed)
                if name in wanted
            ]
    for name in names:  # runs of format 1 have a checkpoint for each network
        if stored := _latest(folder / name):
            found.append((name, stored | {"curves": np.array(Progress(**stored["progress"]))}))
    return dict(sorted(found, key=lambda each: int(each[1]["state"][0])))


def _latest(folder: AnyPath) -> dict[str, Any] | None:
    with contextlib.suppress(DamagedCheckpointError):
        if path := latest_checkpoint(folder):
            return load_checkpoint(path)
    return None
