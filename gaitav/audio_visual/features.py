"""Each recording's voiced frames and face crops, computed once for all draws and systems."""

import functools
import itertools
from collections.abc import Callable, Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np

from gaitav import audio
from gaitav.io.takes import IMAGES_PER_FILE, SAMPLE_RATE, Media, Recording
from gaitav.parallel import usable_cores
from gaitav.vision import CROP_SHAPE, find_face

__all__ = ["FRAMES_PER_FILE", "Features", "compute_features"]

FRAMES_PER_FILE = 130  # 1.3 s
_CHUNK = 32  # recordings in memory at a time


class Features(NamedTuple):
    """A row for each recording, in order of name and condition."""

    recordings: Sequence[Recording]
    blocks: dict[str, np.ndarray]
    """By name, (recordings, frames or images, values), with NaN where there is no voiced frame or no face."""
    images: np.ndarray
    """How many images each recording has, with a face or without."""


def _cepstra(function: Callable, count: int, waveform: Any, sample_rate: int, length: Any) -> Any:
    return function(waveform, sample_rate, count + 1, length=length)[:, 1:]


def _formants(waveform: Any, sample_rate: int, length: Any) -> Any:
    return jnp.concatenate(audio.formants(waveform, sample_rate, length=length), axis=1)


_STATIC: dict[str, Callable] = {
    **{f"plp{count}": functools.partial(_cepstra, audio.plp, count) for count in (9, 13, 19)},
    "mfcc19": functools.partial(_cepstra, audio.mfcc, 19),
    "lpcc19": functools.partial(_cepstra, audio.lpcc, 19),
    "formants": _formants,
}
_DELTAS = "_deltas"


def _analyse(waveform: Any, sample_rate: int, length: Any, names: tuple[str, ...]) -> tuple[Any, dict]:
    track = audio.pitch(waveform, sample_rate, length=length)
    blocks = {"f0": track.f0[:, None]}
    for name, function in _STATIC.items():
        if name in names:
            blocks[name] = function(waveform, sample_rate, length)
            blocks[name + _DELTAS] = audio.deltas(
                blocks[name], length=audio.Framing().count(length, sample_rate)
            )
    return track.voiced, {name: blocks[name] for name in names}


def _padded(rows: np.ndarray, count: int) -> np.ndarray:
    return np.pad(rows[:count], [(0, max(0, count - len(rows))), (0, 0)], constant_values=np.nan)


def _voiced_frames(waveforms: list[np.ndarray], names: tuple[str, ...]) -> list[dict[str, np.ndarray]]:
    return [
        {name: _padded(frames[voiced], FRAMES_PER_FILE) for name, frames in blocks.items()}
        for voiced, blocks in audio.extract(_analyse, waveforms, SAMPLE_RATE, names=names)
    ]


def _face_pixels(images: Sequence[np.ndarray]) -> np.ndarray:
    """Each crop has zero mean and unit variance, so that exposure is not a feature."""
    pixels = np.full((IMAGES_PER_FILE, np.prod(CROP_SHAPE)), np.nan, np.float32)
    for row, image in zip(pixels, images, strict=False):
        if face := find_face(image):
            row[:] = (face.crop.ravel() - face.crop.mean()) / max(face.crop.std(), 1e-6)
    return pixels


def compute_features(
    takes: Iterable[tuple[Recording, Media]],
    names: Collection[str],
    on_progress: Callable[[int], None] = lambda done: None,
) -> Features:
    """The named blocks: "face", "f0", "formants", or cepstra such as "plp19", with "plp19_deltas"."""
    voice_names = tuple(sorted(set(names) - {"face"}))
    found: dict[Recording, dict[str, np.ndarray]] = {}
    images = {}
    takes = iter(takes)
    with ThreadPoolExecutor(usable_cores()) as pool:
        while chunk := dict(itertools.islice(takes, _CHUNK)):
            for recording, media in chunk.items():
                found[recording] = {}
                images[recording] = min(len(media.images), IMAGES_PER_FILE)
            if voice_names:
                voices = _voiced_frames([media.waveform for media in chunk.values()], voice_names)
                found.update(zip(chunk, voices, strict=True))
            if "face" in names:
                faces = pool.map(_face_pixels, [media.images for media in chunk.values()])
                for recording, pixels in zip(chunk, faces, strict=True):
                    found[recording]["face"] = pixels
            on_progress(len(found))
    recordings = sorted(found)
    blocks = {name: np.stack([found[recording].pop(name) for recording in recordings]) for name in set(names)}
    return Features(recordings, blocks, np.array([images[recording] for recording in recordings]))
