"""Scalars for TensorBoard."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

from tensorboardX import SummaryWriter

from gaitav.io.atomic import write_atomically
from gaitav.io.paths import AnyPath

__all__ = ["write_scalars"]


def write_scalars(folder: AnyPath, scalars: Iterable[tuple[str, float, int]]) -> None:
    """Writes `(tag, value, step)`s as the folder's one event file, so that a second call adds no second curve."""
    with tempfile.TemporaryDirectory() as scratch:
        with SummaryWriter(scratch) as writer:
            for scalar in scalars:
                writer.add_scalar(*scalar)
        (events,) = Path(scratch).iterdir()
        write_atomically(folder / "events.out.tfevents.gaitav", events.read_bytes())
