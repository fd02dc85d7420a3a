"""The tables of a recording: one file, or those in a zip or a folder."""

import contextlib
import functools
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from gaitav.errors import GaitavError
from gaitav.io.limits import local_file

__all__ = ["TABLE_SUFFIXES", "Member", "is_bundle", "open_members", "table_files"]

TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
_MAX_TABLES = 200
# Hidden files, and second copies of a quantity from a raw or wrist-worn sensor.
_SIDE_FILE = re.compile(r"^\.|uncalibrated|^watch", re.IGNORECASE)


class Member(NamedTuple):
    name: str  # without folders
    size: int  # bytes, unpacked
    open: Callable[[], Any]  # a binary stream


def is_bundle(path: Path) -> bool:
    if path.is_dir():
        return True
    with local_file(path).open("rb") as file:
        return file.read(4) in (b"PK\3\4", b"PK\5\6")


def table_files(path: Path) -> list[Path]:
    """The files on disk that `open_members` may read."""
    if not path.is_dir():
        return [path]
    return sorted(file for file in path.iterdir() if file.is_file() and _is_table(file.name))


@contextlib.contextmanager
def open_members(path: Path) -> Iterator[list[Member]]:
    """Nothing is unpacked to disk. Faults of the disk or the archive, also in the body, are `GaitavError`s."""
    try:
        with contextlib.ExitStack() as stack:
            if path.is_dir() or not is_bundle(path):
                members = [
                    Member(file.name, file.stat().st_size, functools.partial(io.FileIO, file))
                    for file in table_files(path)
                ]
            else:
                archive = stack.enter_context(zipfile.ZipFile(path))
                members = [
                    Member(name, entry.file_size, functools.partial(archive.open, entry))
                    for entry in archive.infolist()
                    if _is_table(name := PurePosixPath(entry.filename).name)
                ]
                if any(entry.flag_bits & 1 for entry in archive.infolist()):
                    raise GaitavError(f"{path}: the zip has a password; unpack it, and name the folder")
            if len(members) > _MAX_TABLES:
                raise GaitavError(f"{path}: holds {len(members)} tables, too many for one recording")
            yield members
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise GaitavError(f"{path}: the zip is corrupt or truncated ({error})") from error
    except OSError as error:
        raise GaitavError(f"{path}: {error.strerror or error}") from error


def _is_table(name: str) -> bool:
    return name.lower().endswith(TABLE_SUFFIXES) and not _SIDE_FILE.search(name)
