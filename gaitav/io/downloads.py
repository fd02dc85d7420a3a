"""Fetches an open corpus or model from its authors into a folder that is whole and checked, or absent."""

import contextlib
import shutil
import tempfile
import time
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import filelock
import requests

from gaitav.errors import GaitavError
from gaitav.io.atomic import PARTIAL_SUFFIX
from gaitav.io.table_formats import check_packing

__all__ = ["Download", "downloaded"]

_CHUNK_BYTES = 2**16


class Download(NamedTuple):
    addresses: Sequence[str]  # of zips, and of single files
    members: str  # a pattern for the ends of the paths to take out of a zip
    max_bytes: int = 500_000_000  # of each file, and of what is taken out of it
    silent_seconds: float = 30.0  # the longest wait for the server
    max_seconds: float = 3600.0  # for each file
    by_hand: str = "unpack into one folder, and name that with --data_dir"  # what to do if it fails


def downloaded(download: Download, folder: Path, is_right: Callable[[Path], bool]) -> Path:
    """`folder`, with the files fetched and unpacked unless it holds them already.

    Args:
      is_right: whether a folder has the expected content. It may also raise a `GaitavError`.

    Raises:
      GaitavError: with the address, the cause, and how to do without the download.
    """
    folder.parent.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(folder.with_name(f"{folder.name}.lock")):
        with contextlib.suppress(GaitavError):  # a damaged copy is replaced
            if folder.is_dir() and is_right(folder):
                return folder
        prefix = f"{folder.name}{PARTIAL_SUFFIX}-"
        for killed in folder.parent.glob(f"{prefix}*"):
            shutil.rmtree(killed, ignore_errors=True)
        with tempfile.TemporaryDirectory(prefix=prefix, dir=folder.parent) as scratch:
            (fresh := Path(scratch, folder.name)).mkdir()
            _fill(download, fresh, is_right)
            shutil.rmtree(folder, ignore_errors=True)
            fresh.rename(folder)
    return folder


def _fill(download: Download, folder: Path, is_right: Callable[[Path], bool]) -> None:
    everything = " and ".join(download.addresses)
    try:
        for at_fault in download.addresses:
            file = folder / at_fault.rpartition("/")[2]
            _fetch(download, at_fault, file)
            if file.suffix == ".zip":
                _unpack(download, file)
        at_fault = everything
        if not is_right(folder):
            raise GaitavError("the content differs from what gaitav knows")
    except Exception as error:  # those of requests, zipfile and its codecs have no common base
        raise GaitavError(
            f"cannot download {at_fault}: {_cause(error)}. Download {'it' if at_fault == everything else everything} "
            f"by hand, {download.by_hand}"
        ) from error


def _fetch(download: Download, address: str, file: Path) -> None:
    deadline = time.monotonic() + download.max_seconds
    with requests.get(address, stream=True, timeout=download.silent_seconds) as reply, file.open("wb") as out:
        if not reply.ok:
            raise GaitavError(f"the server answers {reply.status_code} {reply.reason}")
        for chunk in reply.iter_content(_CHUNK_BYTES):
            _check_size(download, out.tell() + len(chunk))
            if time.monotonic() > deadline:
                raise GaitavError(f"not done after {download.max_seconds:g} s")
            out.write(chunk)


def _unpack(download: Download, file: Path) -> None:
    """zipfile keeps each member inside the folder, makes no links, and writes no more than a member's stated size."""
    with zipfile.ZipFile(file) as archive:
        check_packing(archive)
        wanted = [each for each in archive.infolist() if PurePosixPath(each.filename).match(download.members)]
        _check_size(download, sum(each.file_size for each in wanted))
        archive.extractall(file.parent, wanted)
    file.unlink()


def _check_size(download: Download, size: int) -> None:
    if size > download.max_bytes:
        raise GaitavError(f"larger than the limit of {download.max_bytes / 1e6:g} MB")


def _cause(error: Exception) -> str:
    causes = {
        requests.Timeout: "the server does not answer in time",
        requests.exceptions.SSLError: "no trusted connection",
        requests.ConnectionError: "no connection",
        requests.exceptions.ChunkedEncodingError: "the connection broke",
    }
    return next((text for kind, text in causes.items() if isinstance(error, kind)), str(error))
