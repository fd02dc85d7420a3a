"""Orbax checkpoints of one network: `step_N` while it trains, and `final` once it is done."""

import shutil
from pathlib import Path
from typing import Any

import orbax.checkpoint as ocp

from gaitav.errors import GaitavError

__all__ = ["FINAL", "latest_checkpoint", "load_checkpoint", "save_checkpoint"]

FINAL = "final"


def save_checkpoint(folder: Path, tree: dict[str, Any], step: int | None = None) -> None:
    """Saves NumPy arrays as `step_N`, or without a step as `final`, and only then drops older checkpoints."""
    path = folder.absolute() / (FINAL if step is None else f"step_{step}")
    if not path.exists():
        _checkpointer().save(path, tree)  # Orbax writes elsewhere and renames
    for stale in folder.glob("step_*"):
        if stale.name != path.name:
            shutil.rmtree(stale)


def latest_checkpoint(folder: Path) -> Path | None:
    if (folder / FINAL).is_dir():
        return folder / FINAL
    steps = {int(number): path for path in folder.glob("step_*") if (number := path.name[5:]).isdecimal()}
    return steps[max(steps)] if steps else None


def load_checkpoint(path: Path | str) -> dict[str, Any]:
    """The saved tree, as NumPy arrays, whichever devices trained it."""
    try:
        return _checkpointer().restore(Path(path).absolute())
    except Exception as error:  # Orbax and TensorStore raise many kinds
        cause = str(error).partition("\n")[0][:200]
        raise GaitavError(f"{path} is missing or damaged; delete it to train again ({cause})") from error


def _checkpointer() -> ocp.Checkpointer:
    # Weights hardly compress, and trying costs more than writing them.
    return ocp.Checkpointer(ocp.PyTreeCheckpointHandler(use_compression=False))
