"""Which file gives which modality."""

import importlib
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType

from gaitav.errors import GaitavError
from gaitav.io.inertial.members import TABLE_SUFFIXES, is_bundle
from gaitav.io.media import is_image, track_kinds

__all__ = ["MODALITIES", "modalities_of", "modality_module", "row_sources"]

MODALITIES = ("gait", "voice", "face")
_TRACKS = {"voice": "audio", "face": "video"}
_COLUMNS = {"gait": "gait", "audio": "voice", "image": "face"}


def modality_module(modality: str) -> ModuleType:
    """`gaitav.pipeline.gait`, `voice` or `face`. Importing all three would double the time to answer one file.

    Each has `read(path, reading)`, `select(content, reading)`, which keeps what can be judged or raises why
    nothing can, `judge(system, selections)`, which gives rows of P(male), P(teen) and age, and the
    `CLASSES` that a stored system may hold.
    """
    return importlib.import_module(f"gaitav.pipeline.{modality}")


def modalities_of(path: Path) -> list[str]:
    """What a file holds. Only a table is told by its name, and only if that ends in .csv, .tsv or .txt."""
    if is_bundle(path) or path.suffix.lower() in TABLE_SUFFIXES:
        return ["gait"]
    if is_image(path):
        return ["face"]
    try:
        tracks = track_kinds(path)
    except GaitavError:
        with path.open("rb") as file:
            head = file.read(4096)
        if b"\n" in head and b"\0" not in head:
            return ["gait"]
        raise
    if not tracks:
        raise GaitavError(f"{path}: the file has no audio or video track")
    return [modality for modality, track in _TRACKS.items() if track in tracks]


def row_sources(files: Mapping[str, Path]) -> tuple[dict[str, Path], list[str]]:
    """By modality, the file that gives it for a manifest's row; and the faults of files that cannot be opened.

    A video gives what `audio` and `image` do not.
    """
    sources: dict[str, Path] = {}
    faults = []
    for column in files.keys() - _COLUMNS.keys():
        try:
            sources |= dict.fromkeys(modalities_of(files[column]), files[column])
        except (GaitavError, OSError) as error:
            faults.append(str(error))
    sources |= {modality: files[column] for column, modality in _COLUMNS.items() if column in files}
    return {modality: sources[modality] for modality in MODALITIES if modality in sources}, faults
