"""A manifest's rows as the takes and sessions of the audio-visual protocol."""

from collections import defaultdict
from itertools import zip_longest
from pathlib import Path

from gaitav.errors import GaitavError
from gaitav.io.manifest import Manifest
from gaitav.io.media import is_image
from gaitav.io.takes import Recording, Source
from gaitav.pipeline.sources import row_sources

__all__ = ["list_takes"]

_Take = tuple[Path | None, Path | None]  # the files of a voice and of a face


def list_takes(manifest: Manifest) -> tuple[list[Source], bool]:
    """The takes of the subjects with a gender, and whether everyone has two sessions.

    The first half of a subject's takes are the training session. If someone has one take only, or a file in both
    halves, there are no sessions, and every take is listed for testing.
    """
    rows: dict[tuple[str, bool], list[_Take]] = defaultdict(list)
    for entry in manifest.entries:
        sources, faults = row_sources(entry.files)
        if faults:
            raise GaitavError(f"{entry.place}: {faults[0]}")
        if entry.subject.gender and sources.keys() & {"voice", "face"}:
            rows[entry.subject.id, entry.subject.gender == "male"].append(
                (sources.get("voice"), sources.get("face"))
            )
    if not rows:
        raise GaitavError(f"{manifest.path}: no subject has a gender and an audio, image or video file")
    takes = {person: _paired(each) for person, each in rows.items()}
    sessions = all(map(_has_two_sessions, takes.values()))
    listed = []
    for (subject, male), each in takes.items():
        for number, (voice, face) in enumerate(each):
            session = "train" if sessions and number < len(each) // 2 else "test"
            recording = Recording(f"{subject}#{number + 1}", subject, male, session)
            photo = face and is_image(face)
            listed.append(
                Source(recording, voice, (face,) if face and photo else (), None if photo else face)
            )
    return listed, sessions


def _paired(rows: list[_Take]) -> list[_Take]:
    """Rows with a voice alone and rows with a face alone are joined, in their order."""
    voices, faces = [voice for voice, face in rows if not face], [face for voice, face in rows if not voice]
    return [*(row for row in rows if all(row)), *zip_longest(voices, faces)]


def _has_two_sessions(takes: list[_Take]) -> bool:
    first, second = (
        {path.resolve() for take in half for path in take if path}
        for half in (takes[: len(takes) // 2], takes[len(takes) // 2 :])
    )
    return bool(first) and not first & second
