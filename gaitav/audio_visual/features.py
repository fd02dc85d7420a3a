"""Each recording's voiced frames and face crops, computed once for all draws and systems."""

import functools
import itertools
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from types import MappingProxyType
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np

from gaitav import audio
from gaitav.audio_visual.robust import Evidence
from gaitav.audio_visual.robust_face import crop_head, face_evidence
from gaitav.audio_visual.robust_training import face_views, voice_views
from gaitav.audio_visual.robust_voice import voice_evidence
from gaitav.io.takes import IMAGES_PER_FILE, SAMPLE_RATE, Media, Recording
from gaitav.parallel import usable_cores
from gaitav.vision import CROP_SHAPE, Face, find_face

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
    views: Mapping[str, Sequence[Sequence[Evidence]]] = MappingProxyType({})
    """For "robust_voice" and "robust_face": a test recording's one view, or all of a training recording's."""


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


def _face_pixels(faces: Sequence[Face | None]) -> np.ndarray:
    """Each crop has zero mean and unit variance, so that exposure is not a feature."""
    pixels = np.full((IMAGES_PER_FILE, np.prod(CROP_SHAPE)), np.nan, np.float32)
    for row, face in zip(pixels, faces, strict=False):
        if face:
            row[:] = (face.crop.ravel() - face.crop.mean()) / max(face.crop.std(), 1e-6)
    return pixels


def _faces_and_views(names: Collection[str], recording: Recording, media: Media) -> dict[str, Any]:
    """All but the paper's voice features. Faces are found once, for the paper's systems and ours."""
    found: dict[str, Any] = {}
    trains = recording.session == "train"
    images = media.images[:IMAGES_PER_FILE] if "face" in names or "robust_face" in names else []
    faces = list(map(find_face, images))
    if "face" in names:
        found["face"] = _face_pixels(faces)
    if "robust_face" in names:
        heads = [crop_head(image, face.eyes) for image, face in zip(images, faces, strict=True) if face]
        found["robust_face"] = face_views(heads) if trains else [face_evidence(heads)]
    if "robust_voice" in names:
        found["robust_voice"] = voice_views(media.waveform) if trains else [voice_evidence(media.waveform)]
    return found


def compute_features(
    takes: Iterable[tuple[Recording, Media]],
    names: Collection[str],
    on_analysed: Callable[[int], None] = lambda count: None,
) -> Features:
    """The named views, and blocks: "face", "f0", "formants", or cepstra such as "plp19", with "plp19_deltas"."""
    view_names = set(names) & {"robust_voice", "robust_face"}
    block_names = set(names) - view_names
    voice_names = tuple(sorted(block_names - {"face"}))
    found: dict[Recording, dict[str, Any]] = {}
    images = {}
    takes = iter(takes)
    with ThreadPoolExecutor(usable_cores()) as pool:
        while chunk := dict(itertools.islice(takes, _CHUNK)):
            analysed = pool.map(functools.partial(_faces_and_views, names), chunk, chunk.values())
            found.update(zip(chunk, analysed, strict=True))
            images.update({r: min(len(media.images), IMAGES_PER_FILE) for r, media in chunk.items()})
            if voice_names:
                voices = _voiced_frames([media.waveform for media in chunk.values()], voice_names)
                for recording, voice in zip(chunk, voices, strict=True):
                    found[recording].update(voice)
            on_analysed(len(found))
    recordings = sorted(found)
    blocks = {
        name: np.stack([found[recording].pop(name) for recording in recordings]) for name in block_names
    }
    views = {name: [found[recording][name] for recording in recordings] for name in view_names}
    return Features(recordings, blocks, np.array([images[recording] for recording in recordings]), views)
