"""Local paths and `gs://` ones, behind pathlib's interface."""

import contextlib
import os
import re
import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gaitav.errors import GaitavError, needing_extra

__all__ = ["AnyPath", "as_path", "printable", "refresh_folders", "remove_folder"]

if TYPE_CHECKING:
    from upath import UPath

    AnyPath = Path | UPath
else:  # commands that meet no bucket are spared the import
    AnyPath = Any


def as_path(name: AnyPath | str) -> AnyPath:
    """A `pathlib.Path`, or a `UPath` for `gs://BUCKET/FOLDER`."""
    scheme, is_url, place = str(name).partition("://")
    if not is_url and not re.match(r"\w{2,}:(/|$)", scheme):  # as pathlib mangles a bucket's name
        return Path(os.path.expanduser(str(name)))  # noqa: PTH111, since pathlib's raises for "~photo.png"
    if scheme != "gs" or not all(place.strip("/").partition("/")):
        raise GaitavError(f"{name} is neither a local path nor gs://BUCKET/FOLDER")
    with needing_extra("gcs", str(name)):
        import fsspec
        from upath import UPath

        fsspec.get_filesystem_class("gs")
    return UPath(str(name).rstrip("/"), use_listings_cache=False)  # other hosts write there too


def remove_folder(path: AnyPath | str) -> None:
    """With all that it holds, if it exists."""
    if not (path := as_path(path)).exists():
        return
    if isinstance(path, Path):
        shutil.rmtree(path)
    else:
        path.fs.rm(path.path, recursive=True)


def refresh_folders(top: AnyPath, below: str = "") -> None:
    """Opens `top`, its parent and each folder down to `below`, which makes NFS forget the names it found missing."""
    if isinstance(top, Path):
        for folder in (top.parent, *(top / part for part in [*Path(below).parents[::-1], Path(below)])):
            with contextlib.suppress(OSError):
                os.close(os.open(folder, os.O_RDONLY))


def printable(name: str) -> str:
    """A file's name as text, whatever the locale. Bytes that are not UTF-8 are shown as escapes."""
    return name.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")
