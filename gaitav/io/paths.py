"""Local paths and `gs://` ones, behind pathlib's interface."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gaitav.errors import GaitavError

__all__ = ["AnyPath", "as_path"]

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
    from upath import UPath

    return UPath(str(name).rstrip("/"), use_listings_cache=False)  # other hosts write there too
