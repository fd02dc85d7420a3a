"""Where things that can be made again are kept."""

import os
from pathlib import Path

__all__ = ["cache_dir"]


def cache_dir() -> Path:
    """`$GAITAV_CACHE`, or `gaitav` in the user's cache folder. It is always safe to delete."""
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
    return Path(os.environ.get("GAITAV_CACHE") or user_cache / "gaitav").expanduser().absolute()
