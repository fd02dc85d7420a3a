"""Another project's pretrained weights: from the folder in `GAITAV_MODELS`, or downloaded once into the cache."""

import hashlib
import os
import threading
import time
from pathlib import Path
from typing import NamedTuple

from gaitav.errors import GaitavError, WeightsError
from gaitav.io.cache import cache_dir

__all__ = ["HubFile", "read_weights"]

_PAUSE_SECONDS = 60  # after a failed download, so that each thread or photo does not wait for its own
_downloading = threading.Lock()
_failures: dict[str, tuple[float, str]] = {}  # by address: when, and why


class HubFile(NamedTuple):
    """One version of a file on the Hugging Face Hub."""

    repository: str
    revision: str
    name: str
    size: int
    sha256: str

    @property
    def address(self) -> str:
        hub = (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")
        return f"{hub}/{self.repository}/resolve/{self.revision}/{self.name}"


def read_weights(file: HubFile) -> bytes:
    """The file's content, checked against its hash. With `GAITAV_MODELS` set, nothing is downloaded.

    Raises:
      WeightsError: with the cause, the file's address, and where to put it.
    """
    if named := os.environ.get("GAITAV_MODELS"):
        return _read(file, Path(named).expanduser())
    folder = cache_dir() / "models" / file.sha256[:16]
    with _downloading:
        if not _holds(file, folder):
            _download(file, folder)
    return _read(file, folder)


def _read(file: HubFile, folder: Path) -> bytes:
    path = folder / file.name
    try:
        content = path.read_bytes() if path.stat().st_size == file.size else b""
        if hashlib.sha256(content).hexdigest() == file.sha256:
            return content
        cause = f"not the file that gaitav knows, which has {file.size} bytes and the SHA-256 {file.sha256}"
    except OSError as error:
        cause = str(error.strerror).lower()
    raise WeightsError(f"{path}: {cause}. Download {file.address} to that path, or unset GAITAV_MODELS")


def _holds(file: HubFile, folder: Path) -> bool:
    try:
        return bool(_read(file, folder))
    except WeightsError:
        return False


def _download(file: HubFile, folder: Path) -> None:
    from gaitav.io.downloads import Download, downloaded  # requests is slow to import

    when, failure = _failures.get(file.address, (0.0, ""))
    if failure and time.monotonic() < when + _PAUSE_SECONDS:
        raise WeightsError(failure)
    by_hand = f"put {file.name} in a folder, and name that in GAITAV_MODELS"
    download = Download([file.address], "", silent_seconds=15, max_seconds=600, by_hand=by_hand)
    try:
        downloaded(download, folder, lambda fresh: _holds(file, fresh))
    except OSError as error:
        raise WeightsError(
            f"cannot write {folder}: {error.strerror}. Download {file.address} by hand, {by_hand}"
        ) from error
    except GaitavError as error:
        _failures[file.address] = time.monotonic(), str(error)
        raise WeightsError(str(error)) from error
