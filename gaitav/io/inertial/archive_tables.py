"""The tables of a recording: those of one file, or of the files in a zip or a folder."""

import contextlib
import functools
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from gaitav.errors import GaitavError, naming
from gaitav.io.inertial.devices import DEVICE_SUFFIXES, device_table
from gaitav.io.limits import FilePath, local_file
from gaitav.io.table_formats import (
    SIGNATURES,
    TABLE_SUFFIXES,
    ZIP,
    Table,
    check_packing,
    foreign_format,
    parsing,
    tables_in,
)

__all__ = ["TABLE_SUFFIXES", "file_tables", "is_bundle", "is_sensor_file", "open_tables", "table_files"]

_MAX_TABLES = 200
# Hidden files, an open workbook's lock, and a watch or earphones that a phone records beside its own sensors.
_SIDE_FILE = re.compile(r"^(\.|~\$|(Watch|Wrist)[A-Z]|Headphone)")
_TEXT = re.compile(rb"(?!P[1-7fF]\s|YUV4MPEG|#!AMR)[^\0-\x08\x0e-\x1f]*")  # some media start with text


def is_bundle(path: Path) -> bool:
    if path.is_dir():
        return True
    with local_file(path).open("rb") as file:
        return file.read(4) in ZIP


def is_sensor_file(path: FilePath) -> bool:
    """Whether `read_motion` is the reader that reads this file or folder, or says best why it cannot."""
    path = Path(path)
    if path.name.lower().endswith((*TABLE_SUFFIXES, *DEVICE_SUFFIXES, ".zip")) or foreign_format(path.name):
        return True
    try:
        if not path.is_file():
            return path.is_dir()
        with path.open("rb") as file:
            head = file.read(4096)
    except OSError:
        return False
    return head.startswith(SIGNATURES) or bool(re.search(rb"[\r\n]", head) and _TEXT.fullmatch(head))


def table_files(path: Path) -> list[Path]:
    """The files on disk that `open_tables` may read."""
    if not path.is_dir():
        return [path]
    return sorted(file for file in path.iterdir() if file.is_file() and _is_table(file.name))


def file_tables(file: Path) -> list[Table]:
    return tables_in(file.name, file.stat().st_size, functools.partial(file.open, "rb"))


@contextlib.contextmanager
def open_tables(path: Path) -> Iterator[tuple[str, list[Table]]]:
    """What kind of thing the path is, and its tables. Nothing is unpacked to disk.

    Whatever is raised, also in the body, becomes a `GaitavError` that names the path.
    """
    with parsing(path):
        if path.is_dir():
            files = table_files(path)
            _check_count(len(files))
            tables = []
            for file in files:
                with parsing(file.name):
                    tables += file_tables(file)
            yield "folder of tables", tables
        elif path.suffix.lower() in DEVICE_SUFFIXES:
            table = device_table(local_file(path))
            yield table.name, [table]
        elif not is_bundle(path) or foreign_format(path.name):
            yield "table", file_tables(path)
        else:
            with zipfile.ZipFile(path) as archive:
                if "xl/workbook.xml" in archive.namelist():
                    yield "table", file_tables(path)
                else:
                    yield "zip of tables", _zipped_tables(archive)


def _zipped_tables(archive: zipfile.ZipFile) -> list[Table]:
    check_packing(archive)
    entries = [entry for entry in archive.infolist() if _is_table(PurePosixPath(entry.filename).name)]
    _check_count(len(entries))
    tables = []
    for entry in entries:
        with naming(name := PurePosixPath(entry.filename).name):
            tables += tables_in(name, entry.file_size, functools.partial(archive.open, entry))
    return tables


def _check_count(tables: int) -> None:
    if tables > _MAX_TABLES:
        raise GaitavError(f"holds {tables} tables, too many for one recording: name the files")


def _is_table(name: str) -> bool:
    return name.lower().endswith(TABLE_SUFFIXES) and not _SIDE_FILE.search(name) and not foreign_format(name)
