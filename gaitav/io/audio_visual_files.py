"""Audio-visual corpora: what a reader lists, and how a listed recording is loaded."""

import glob
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from gaitav.errors import GaitavError
from gaitav.io.media import read_audio, read_frames, read_image, track_kinds

__all__ = [
    "CONDITIONS",
    "IMAGES_PER_FILE",
    "SAMPLE_RATE",
    "MarkedImages",
    "Source",
    "load_source",
    "matching_files",
    "shrunk",
]

CONDITIONS = ("controlled", "degraded", "adverse")
SAMPLE_RATE = 16000
IMAGES_PER_FILE = 5
# Raw frames of a full corpus would fill 20 GB, and a face is cropped to 64x80 in the end.
_MAX_SHORTER_SIDE = 480


class MarkedImages(list[np.ndarray]):
    """Images of one face each, with its `eyes` as a `Detection` has them, so that no detector is needed."""

    def __init__(self, images: Iterable[np.ndarray], eyes: Iterable[np.ndarray]) -> None:
        super().__init__(images)
        self.eyes = list(eyes)


class Source(NamedTuple):
    """Whose take it is, and where it is on disk. The video gives whatever `audio` and `images` do not."""

    name: str
    subject: str
    male: bool
    session: str  # "train", or "test" for the sessions that serve development and testing
    condition: str = "controlled"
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


def load_source(source: Source) -> tuple[np.ndarray, list[np.ndarray]]:
    """Its waveform and its RGB images, either of which may be empty."""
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
    return waveform, images


def shrunk(pixels: np.ndarray) -> np.ndarray:
    """The image with at most 480 pixels on its shorter side."""
    image = Image.fromarray(pixels)
    side = round(max(image.size) * _MAX_SHORTER_SIDE / min(image.size))
    image.thumbnail((side, side))
    return np.array(image)


def matching_files(folder: Path, pattern: str) -> Iterator[tuple[Path, re.Match[str]]]:
    """The files anywhere under `folder` whose lower-cased name matches, in order of path."""
    # Unlike Path.rglob, this follows linked folders and skips hidden ones.
    for name in sorted(glob.iglob("**/*", root_dir=folder, recursive=True)):  # noqa: PTH207
        path = folder / name
        if match := re.fullmatch(pattern, path.name.lower()):
            yield path, match
