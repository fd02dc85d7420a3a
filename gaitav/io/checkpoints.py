"""Orbax checkpoints of one network: `step_N` while it trains, and `final` once it is done.

Each process saves its own networks. For a bucket, Orbax writes to a local folder, which is then uploaded.
"""

import asyncio
import errno
import os
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jax
import numpy as np
import orbax.checkpoint as ocp
import tensorstore

from gaitav.cluster import process_number
from gaitav.errors import GaitavError
from gaitav.io.atomic import write_atomically
from gaitav.io.paths import AnyPath, as_path

__all__ = ["FINAL", "is_checkpoint", "latest_checkpoint", "load_checkpoint", "save_checkpoint"]

FINAL = "final"
_UPLOADED_LAST = "_CHECKPOINT_METADATA"


def save_checkpoint(folder: AnyPath, tree: dict[str, Any], step: int | None = None) -> None:
    """Saves NumPy arrays as `step_N`, or without a step as `final`, and only then drops older checkpoints."""
    path = folder / (FINAL if step is None else f"step_{step}")
    try:
        if not is_checkpoint(path):
            _save(path, tree)
    except Exception as error:  # Orbax and TensorStore raise many kinds
        raise GaitavError(f"cannot save {path}: {_cause(error)}. The same command resumes.") from error
    for stale in {each.name for each in folder.glob("step_*")} - {path.name}:
        _remove(folder / stale)


def is_checkpoint(path: AnyPath) -> bool:
    """Whether it was saved to the end. Orbax renames a local one into place."""
    return path.is_dir() if isinstance(path, Path) else (path / _UPLOADED_LAST).exists()


def latest_checkpoint(folder: AnyPath) -> AnyPath | None:
    if is_checkpoint(folder / FINAL):
        return folder / FINAL
    steps = sorted(int(path.name[5:]) for path in folder.glob("step_*") if path.name[5:].isdecimal())
    return next(filter(is_checkpoint, (folder / f"step_{step}" for step in reversed(steps))), None)


def load_checkpoint(path: AnyPath | str) -> dict[str, Any]:
    """The saved tree, as NumPy arrays, whichever devices trained it."""
    source = as_path(path)
    try:
        if isinstance(source, Path):
            return _checkpointer().restore(source.absolute())
        with tempfile.TemporaryDirectory() as copy:
            source.fs.get(f"{source.path}/", copy, recursive=True)
            return _checkpointer().restore(copy)
    except Exception as error:
        raise GaitavError(
            f"{path} is missing or damaged; delete it to train again ({_cause(error)})"
        ) from error


def _save(path: AnyPath, tree: dict[str, Any]) -> None:
    if isinstance(path, Path):
        _checkpointer().save(path.absolute(), jax.tree.map(np.asarray, tree))
        return
    if path.exists():  # the part that a kill left
        _remove(path)
    with tempfile.TemporaryDirectory() as scratch:
        _save(local := Path(scratch) / path.name, tree)
        for file in sorted(filter(Path.is_file, local.rglob("*")), key=lambda f: f.name == _UPLOADED_LAST):
            write_atomically(path / file.relative_to(local).as_posix(), file.read_bytes())


def _remove(path: AnyPath) -> None:
    if isinstance(path, Path):
        shutil.rmtree(path)
    else:
        path.fs.rm(path.path, recursive=True)


def _cause(error: Exception) -> str:
    full = os.strerror(errno.ENOSPC)  # TensorStore buries it in a long message
    return full if full in str(error) else str(error).partition("\n")[0][:200]


class _OwnArrays(ocp.type_handlers.NumpyHandler):
    """Orbax's own handler takes NumPy arrays for the same everywhere, and silently writes only process 0's."""

    async def serialize(self, values: Sequence[np.ndarray], infos: Sequence[Any], args: Any = None) -> list:
        async def write(value: np.ndarray, info: Any) -> None:
            spec = ocp.type_handlers.get_json_tspec_write(
                info, True, value.shape, value.shape, value.dtype, 0
            )
            stored = await tensorstore.open(spec, create=True, open=True, context=info.ts_context)
            await stored.write(value)

        # All writes end before a fault is raised, or the rest would report to a closed loop.
        for fault in filter(None, await asyncio.gather(*map(write, values, infos), return_exceptions=True)):
            raise fault
        return []


def _checkpointer() -> ocp.Checkpointer:
    alone = ocp.options.MultiprocessingOptions(process_number(), {process_number()})
    usual = [(kind, ocp.type_handlers.get_type_handler(kind)) for kind in (np.number, jax.Array)]
    handler = ocp.PyTreeCheckpointHandler(
        use_compression=False,  # weights hardly compress, and trying costs more than writing them
        multiprocessing_options=alone,
        type_handler_registry=ocp.type_handlers.create_type_handler_registry(
            (np.ndarray, _OwnArrays()), *usual
        ),
    )
    return ocp.Checkpointer(handler, multiprocessing_options=alone)
