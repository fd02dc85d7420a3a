"""Orbax checkpoints: a wave's `step_N` while it trains, and each network's `final` once it is done.

Each process saves its own networks. For a bucket, Orbax writes to a local folder, which is then uploaded.
"""

import asyncio
import contextlib
import errno
import hashlib
import os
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
from gaitav.io.paths import AnyPath, as_path, remove_folder

__all__ = [
    "FINAL",
    "DamagedCheckpointError",
    "is_checkpoint",
    "is_verified",
    "latest_checkpoint",
    "load_checkpoint",
    "save_checkpoint",
]

FINAL = "final"
_METADATA = "_CHECKPOINT_METADATA"  # uploaded last
# Kept both in the tree and in the metadata, so that losing one does not pass for a checkpoint that never had any.
_CHECKSUM = "_sha256"


class DamagedCheckpointError(GaitavError):
    """A checkpoint is missing, or is not what was saved. After `remove_folder`, it can be saved again."""


def save_checkpoint(folder: AnyPath, tree: dict[str, Any], step: int | None = None) -> None:
    """Saves NumPy arrays as `step_N`, or without a step as `final`, and only then drops older checkpoints."""
    folder = as_path(folder)
    path = folder / (FINAL if step is None else f"step_{step}")
    try:
        if not is_checkpoint(path):
            _save(path, tree)
    except Exception as error:  # Orbax and TensorStore raise many kinds
        raise GaitavError(f"cannot save {path}: {_cause(error)}. The same command resumes.") from error
    for stale in {each.name for each in folder.glob("step_*")} - {path.name}:
        remove_folder(folder / stale)


def is_checkpoint(path: AnyPath) -> bool:
    """Whether it was saved to the end. Orbax renames a local one into place."""
    return path.is_dir() if isinstance(path, Path) else (path / _METADATA).exists()


def latest_checkpoint(folder: AnyPath) -> AnyPath | None:
    if is_checkpoint(folder / FINAL):
        return folder / FINAL
    steps = sorted(int(path.name[5:]) for path in folder.glob("step_*") if path.name[5:].isdecimal())
    return next(filter(is_checkpoint, (folder / f"step_{step}" for step in reversed(steps))), None)


def load_checkpoint(path: AnyPath | str) -> dict[str, Any]:
    """The saved tree, as NumPy arrays, whichever devices trained it. It is checked against its checksum."""
    return _load(as_path(path))[0]


def is_verified(path: AnyPath | str) -> bool:
    """Loads it, and says whether it has a checksum. One that an earlier gaitav saved has none."""
    return _load(as_path(path))[1]


def _load(path: AnyPath) -> tuple[dict[str, Any], bool]:
    try:
        if isinstance(path, Path):
            return _restore(path.absolute(), path)
        with tempfile.TemporaryDirectory() as copy:
            with contextlib.suppress(FileNotFoundError):
                path.fs.get(f"{path.path}/", copy, recursive=True)
            return _restore(Path(copy), path)
    except GaitavError:
        raise
    except Exception as error:  # a lost connection is no reason to train again
        raise GaitavError(f"cannot read {path}: {_cause(error)}") from error


def _restore(local: Path, name: AnyPath) -> tuple[dict[str, Any], bool]:
    try:
        noted = (_checkpointer().metadata(local).custom_metadata or {}).get(_CHECKSUM)
        tree = _checkpointer().restore(local)
        stated = {noted, tree.pop(_CHECKSUM).tobytes().hex() if _CHECKSUM in tree else None}
        if stated not in ({None}, {_checksum(tree).hex()}):
            raise ValueError("its content is not what was saved")
    except (MemoryError, PermissionError):
        raise
    except Exception as error:
        raise DamagedCheckpointError(
            f"{name} is missing or damaged; delete it to train again ({_cause(error)})"
        ) from error
    return tree, noted is not None


def _checksum(tree: dict[str, Any]) -> bytes:
    """By the leaves' names, since Orbax gives a named tuple back as a dict."""
    leaves = jax.tree.leaves_with_path(tree)
    named = {jax.tree_util.keystr(keys, simple=True, separator="/"): leaf for keys, leaf in leaves}
    digest = hashlib.sha256()
    for name, leaf in sorted(named.items()):
        digest.update(f"{name} {leaf.dtype} {leaf.shape}".encode() + leaf.tobytes())
    return digest.digest()


def _save(path: AnyPath, tree: dict[str, Any]) -> None:
    if isinstance(path, Path):
        checksum = _checksum(tree := jax.tree.map(np.asarray, tree))
        tree = {**tree, _CHECKSUM: np.frombuffer(checksum, np.uint8)}
        _checkpointer().save(path.absolute(), tree, custom_metadata={_CHECKSUM: checksum.hex()})
        return
    remove_folder(path)  # the part that a kill left
    with tempfile.TemporaryDirectory() as scratch:
        _save(local := Path(scratch) / path.name, tree)
        for file in sorted(filter(Path.is_file, local.rglob("*")), key=lambda f: f.name == _METADATA):
            write_atomically(path / file.relative_to(local).as_posix(), file.read_bytes())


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
