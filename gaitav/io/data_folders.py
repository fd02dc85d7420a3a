"""What one `--data_dir` means for several corpora."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gaitav.errors import GaitavError

__all__ = ["absolute_folders", "folders_for", "source_folder"]


def source_folder(source_dir: str | Path | None, dataset: str) -> Path:
    """The folder of the user's copy of a corpus, which must exist."""
    if not source_dir:
        raise GaitavError(f"the data set {dataset} needs --data_dir, the folder of your copy")
    folder = Path(source_dir).expanduser()
    if not folder.is_dir():
        raise GaitavError(f"{folder}: no such folder")
    return folder


def folders_for(names: Sequence[str], needed: Sequence[bool], data_dir: Any) -> list[Any]:
    """Each corpus's folder, or None.

    Args:
      needed: whether each corpus is read from files at all.
      data_dir: a parent that holds a folder of each name; or a folder for each, as a list or with commas between.
        An empty one is none. For a single corpus, it is that corpus's folder, whatever commas it has.
    """
    if data_dir is None:
        return [None] * len(names)
    if not isinstance(data_dir, list | tuple):
        if len(names) == 1:
            return [data_dir]
        if len(listed := _listed(str(data_dir))) == 1:
            return [Path(data_dir, name) if need else None for name, need in zip(names, needed, strict=True)]
        data_dir = listed
    if len(data_dir) != len(names):
        raise GaitavError(
            f"--data_dir names {len(data_dir)} folders for {len(names)} data sets: name one for each, "
            f"or one that holds {' and '.join(f'{name}/' for name in names)}"
        )
    return [folder or None for folder in data_dir]


def absolute_folders(text: str) -> str:
    """A `--data_dir` of several corpora, so that it means the same from any working folder."""
    folders = [each and str(Path(each).expanduser().absolute()) for each in _listed(text)]
    if len(folders) == 1:
        return folders[0]
    csv.writer(line := io.StringIO(), lineterminator="").writerow(folders)
    return line.getvalue()


def _listed(text: str) -> list[str]:
    """A folder that exists may have commas in its name. In a list, such a name stands in double quotes."""
    if "," not in text or Path(text).expanduser().is_dir():
        return [text]
    return next(csv.reader(io.StringIO(text)))
