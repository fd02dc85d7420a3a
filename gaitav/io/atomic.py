"""Writing a file so that a kill or a full disk leaves the old content or the new, never a part."""

import contextlib
import os
from pathlib import Path

from gaitav.errors import GaitavError
from gaitav.io.paths import AnyPath, as_path

__all__ = ["PARTIAL_SUFFIX", "write_atomically"]

PARTIAL_SUFFIX = ".partial"


def write_atomically(path: AnyPath, content: str | bytes) -> None:
    """Of two writers at once, the later wins. A kill may leave `NAME.partial-*` beside the file."""
    path, content = (
        as_path(path),
        content.encode(errors="surrogateescape") if isinstance(content, str) else content,
    )
    try:
        if isinstance(path, Path):
            _write_and_rename(path, content)
        else:  # a bucket has no folders, and shows an object only once it is whole
            path.fs.pipe_file(path.path, content)
    except Exception as error:  # a bucket's faults are not all OSErrors
        raise GaitavError(f"cannot write {path}: {getattr(error, 'strerror', None) or error}") from error


def _write_and_rename(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}{PARTIAL_SUFFIX}-{os.urandom(6).hex()}")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()
