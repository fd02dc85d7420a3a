"""Audio-visual corpora: what a reader lists, and how a listed recording is loaded."""

import glob
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gaitav.errors import GaitavError
from gaitav.io.media import read_audio, read_frames, read_image, track_kinds

__all__ = [
    "CONDITIONS",
    "IMAGES_PER_FILE",
    "SAMPLE_RATE",
    "Corpus",
    "Media",
    "Recording",
    "Source",
    "load_media",
    "matching_files",
    "usual_modalities",
]

CONDITIONS = ("controlled", "degraded", "adverse")
SAMPLE_RATE = 16000
IMAGES_PER_FILE = 5


class Recording(NamedTuple):
    """One "file" of the paper: a take of one person, with sound, pictures or both."""

    name: str
    subject: str
    male: bool
    session: str  # "train", or "test" for the sessions that serve development and testing
    condition: str = "controlled"


class Media(NamedTuple):
    waveform: np.ndarray  # at SAMPLE_RATE; empty where there is no sound
    images: Sequence[np.ndarray]  # RGB


class Source(NamedTuple):
    """Where a recording is on disk. The video gives whatever `audio` and `images` do not."""

    recording: Recording
    audio: Path | None = None
    images: tuple[Path, ...] = ()
    video: Path | None = None
    audio_seconds: tuple[float, float] | None = None  # the stretch to keep

    @property
    def files(self) -> list[Path]:
        return [path for path in (self.audio, *self.images, self.video) if path]

    @property
    def sound_file(self) -> Path | None:
        return self.audio or (self.video if self.video and "audio" in track_kinds(self.video) else None)


class Corpus(NamedTuple):
    """What an experiment runs on."""

    name: str
    description: str  # printed with every result
    fingerprint: str
    recordings: Sequence[Recording]
    media: Callable[[], Iterator[tuple[str, Media]]]  # each recording's name and content, in any order
    modalities: tuple[str, ...] = ("audio", "visual")
    noise_files: tuple[Path, ...] = ()  # for simulated conditions, unless the experiment names others
    room_files: tuple[Path, ...] = ()
    disjoint: bool = False  # the sessions share their takes, so a subject who trains must not be tested
    synthetic: bool = False


def load_media(source: Source) -> Media:
    sound_file = source.sound_file
    waveform = read_audio(sound_file, SAMPLE_RATE) if sound_file else np.zeros(0, np.float32)
    images = [read_image(path) for path in source.images[:IMAGES_PER_FILE]]
    if source.video and not images:
        images = list(read_frames(source.video, IMAGES_PER_FILE))
    if source.audio_seconds:
        start, stop = (round(seconds * SAMPLE_RATE) for seconds in source.audio_seconds)
        if len(waveform) < stop - SAMPLE_RATE // 100:
            raise GaitavError(
                f"{sound_file}: truncated: it lasts {len(waveform) / SAMPLE_RATE:.2f} s, "
                f"and {stop / SAMPLE_RATE:g} s are needed"
            )
        waveform = waveform[start:stop]
    return Media(waveform, images)


def usual_modalities(sources: Sequence[Source]) -> tuple[str, ...]:
    """Those that more than half of the recordings have, so that one stray video starts no face system."""
    counts = {
        "audio": sum(bool(source.sound_file) for source in sources),
        "visual": sum(bool(source.images or source.video) for source in sources),
    }
    return tuple(name for name, count in counts.items() if 2 * count > len(sources))


def matching_files(folder: Path, pattern: str) -> Iterator[tuple[Path, re.Match[str]]]:
    """The files anywhere under `folder` whose lower-cased name matches, in order of path."""
    # Unlike Path.rglob, this follows linked folders and skips hidden ones.
    for name in sorted(glob.iglob("**/*", root_dir=folder, recursive=True)):  # noqa: PTH207
        path = folder / name
        if match := re.fullmatch(pattern, path.name.lower()):
            yield path, match
