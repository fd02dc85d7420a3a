"""Where things that can be made again are kept."""

import os
import shutil
from pathlib import Path

__all__ = ["cache_dir", "forget_manifests"]


def cache_dir() -> Path:
    """`$GAITAV_CACHE`, or `gaitav` in the user's cache folder. It is always safe to delete."""
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
    return Path(os.environ.get("GAITAV_CACHE") or user_cache / "gaitav").expanduser().absolute()


def forget_manifests() -> None:
    """Removes the copies of manifests' recordings that an earlier gaitav kept, for subjects who withdraw."""
    for builder in ("manifest_gait", "manifest_audio_visual"):
        for copy in cache_dir().glob(f"datasets/*/{builder}"):
            shutil.rmtree(copy, ignore_errors=True)  # another command may be removing it too
