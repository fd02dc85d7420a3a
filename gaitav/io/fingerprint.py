"""Content hashes, which tie caches and stored runs to the data that made them."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from gaitav.errors import GaitavError

__all__ = ["digest", "fingerprint_content", "fingerprint_files", "fingerprint_value"]


def fingerprint_value(value: Any) -> str:
    """The SHA-256 of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def fingerprint_files(paths: Iterable[Path], root: Path | None = None) -> str:
    """The SHA-256 of the files' contents and names, in any order.

    Names count from `root` (without it, the last component alone), so a moved copy keeps its fingerprint.
    """
    entries = [
        (path.relative_to(root).as_posix() if root else path.name, fingerprint_content(path))
        for path in paths
    ]
    return fingerprint_value(sorted(entries))


def fingerprint_content(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise GaitavError(f"{path}: {error.strerror}") from error


def digest(values: np.ndarray) -> int:
    """63 bits of the SHA-256 of an array's values."""
    return int.from_bytes(hashlib.sha256(np.ascontiguousarray(values).data).digest()[:8]) >> 1
