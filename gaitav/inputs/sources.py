"""Which input of a recording gives which modality."""

import dataclasses
import importlib
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from gaitav.errors import GaitavError
from gaitav.io.inertial import is_one_recording, is_sensor_file
from gaitav.io.media import is_image, track_kinds
from gaitav.io.recordings import Recording

__all__ = ["MODALITIES", "files_in", "modalities_of", "modality_module", "refuse_unused", "sources_of"]

MODALITIES = ("gait", "voice", "face")
# What each setting is for. All others of `Reading` are for gait.
_SETTINGS = {
    "largest_face": {"face"},
    "media_model": {"voice", "face"},
    "seed": {"voice", "face"},
    "max_excluded_share": set(),
    "targets": set(),
}
_TRACKS = {"voice": "audio", "face": "video"}


def modality_module(modality: str) -> ModuleType:
    """`gaitav.inputs.gait`, `voice` or `face`. Importing all three would double the time to answer one file.

    Each has `read(path, reading)`; `select(content, reading)`, which keeps what can be judged or raises why
    nothing can; `profile(selected)`, for a model's domain; and `digests(content)`, one of which a copy shares.
    """
    return importlib.import_module(f"gaitav.inputs.{modality}")


def modalities_of(path: Path) -> list[str]:
    if is_sensor_file(path):
        return ["gait"]
    if is_image(path):
        return ["face"]
    tracks = track_kinds(path)
    if not tracks:
        raise GaitavError(f"{path}: the file has no audio or video track")
    return [modality for modality, track in _TRACKS.items() if track in tracks]


def files_in(name: str) -> Iterator[str]:
    """The name itself, or for a folder that is not one sensor export, those in it and below it, but for hidden ones."""
    path = Path(name)
    try:
        inside = sorted(path.glob("[!.]*")) if path.is_dir() and not is_one_recording(path) else []
    except OSError:  # reading it will name the fault
        inside = []
    if not inside:
        yield name
    for each in inside:
        yield from [str(each)] if each.is_symlink() else files_in(str(each))  # a link may lead in a circle


def sources_of(recording: Recording) -> tuple[dict[str, Any], str]:
    """By modality, the input that gives it; and the fault of a file whose modalities cannot be told."""
    if unknown := recording.inputs.keys() - {*MODALITIES, "file"}:
        raise GaitavError(
            f"{recording.name}: the input {min(unknown)!r} is none of {', '.join(MODALITIES)}, file"
        )
    given = {kind: Path(each) if isinstance(each, str) else each for kind, each in recording.inputs.items()}
    sources, fault = {} if recording.signal is None else {"gait": recording.signal}, ""
    try:
        if "file" in given:
            sources = dict.fromkeys(modalities_of(given["file"]), given["file"]) | sources
    except (GaitavError, OSError) as error:
        fault = str(error)
    sources |= given
    return {modality: sources[modality] for modality in MODALITIES if modality in sources}, fault


def refuse_unused(
    settings: Any, recordings: Iterable[Recording], wanted: Collection[str] = MODALITIES
) -> None:
    """A setting for a modality that is not wanted, or that no recording has, would be ignored, so it is an error."""
    changed = [
        each.name for each in dataclasses.fields(settings) if getattr(settings, each.name) != each.default
    ]
    unused = {name: uses for name in changed if (uses := _SETTINGS.get(name, {"gait"}))}
    for recording in recordings if unused else ():
        sources, fault = sources_of(recording)
        unused = {name: uses for name, uses in unused.items() if not uses & sources.keys() & set(wanted)}
        if fault or not unused:
            return
    for name, uses in unused.items():
        raise GaitavError(f"--{name} does not apply, as no {' or '.join(sorted(uses))} is judged")
