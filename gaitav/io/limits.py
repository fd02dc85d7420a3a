"""What the readers of media and sensor files agree to open. Sizes are checked on a file's header, before decoding."""

import os
from pathlib import Path

from gaitav.errors import GaitavError

__all__ = [
    "MAX_BYTES",
    "MAX_PIXELS",
    "MAX_SECONDS",
    "FilePath",
    "check_pixels",
    "check_seconds",
    "first_line",
    "local_file",
]

FilePath = str | os.PathLike[str]

MAX_BYTES = 32 * 2**30
MAX_PIXELS = 80_000_000
_MAX_SIDE = 32_000  # OpenCV warps no longer image.
MAX_SECONDS = 4 * 3600.0


def local_file(path: FilePath) -> Path:
    """The absolute path of a regular file that has content: never a URL, device or pipe."""
    file = Path(path)
    if not file.is_file():
        raise GaitavError(f"{path}: {'not a regular file' if file.exists() else 'no such local file'}")
    size = file.stat().st_size
    if size == 0:
        raise GaitavError(f"{path}: the file is empty")
    if size > MAX_BYTES:
        raise GaitavError(f"{path}: the file is past the limit of {MAX_BYTES / 2**30:g} GiB")
    return file.absolute()


def check_pixels(path: FilePath, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise GaitavError(f"{path}: {width}x{height} is past the limit of {MAX_PIXELS / 1e6:g} megapixels")
    if max(width, height) > _MAX_SIDE:
        raise GaitavError(f"{path}: {width}x{height} is past the limit of {_MAX_SIDE:,} pixels a side")


def check_seconds(path: FilePath, seconds: float, limit: float) -> None:
    if seconds > limit:
        raise GaitavError(f"{path}: the recording is longer than the limit of {limit:g} s")


def first_line(error: Exception) -> str:
    """What a decoder raised, short enough for a file's status."""
    return (getattr(error, "strerror", None) or str(error) or type(error).__name__).partition("\n")[0][:200]
