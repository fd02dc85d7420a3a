"""Each recording's voiced frames and face crops, computed once for all draws and systems."""

import dataclasses
import functools
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np

from gaitav import audio
from gaitav.audio_visual.conditions import Simulation, simulate
from gaitav.audio_visual.protocol import Draw, conditions_of, role_mask, serves
from gaitav.audio_visual.sessions import digests_of, load_inputs
from gaitav.audio_visual.systems import METHODS
from gaitav.cores import usable_cores
from gaitav.errors import GaitavError
from gaitav.inputs.contents import refuse_copies
from gaitav.inputs.sources import modality_module
from gaitav.io.audio_visual_files import CONDITIONS, IMAGES_PER_FILE, SAMPLE_RATE
from gaitav.io.recordings import Recording
from gaitav.methods.base import Method
from gaitav.profiles import Profile
from gaitav.progress import OnProgress, ignore_progress
from gaitav.targets import GENDER
from gaitav.vision.align import CROP_SHAPE
from gaitav.vision.faces import crop_face, images_with_eyes
from gaitav.vision.head_crops import crop_head

__all__ = [
    "FRAMES_PER_FILE",
    "Features",
    "compute_features",
    "face_pixels",
    "in_threads",
    "prepared",
    "voiced_frames",
]

FRAMES_PER_FILE = 130  # 1.3 s
_OF_FACES = {"face", "robust_face"}


class Features(NamedTuple):
    """A row for each recording, in order of name, and for each of its simulated conditions."""

    recordings: Sequence[Recording]
    blocks: dict[str, np.ndarray]
    """By name, (recordings, frames or images, values), with NaN where there is no voiced frame or no face."""
    images: np.ndarray
    """How many images each recording has, with a face or without."""
    prepared: Mapping[str, Sequence[Any]] = {}
    """For each of `METHODS`, what its `prepare` gives, or None where there is nothing to judge."""
    digests: Mapping[str, Sequence[int]] = {}
    """By a recording's name, those that a copy of it shares."""
    profiles: Sequence[Mapping[str, Profile]] = ()
    """By modality, of the recordings that `METHODS` may train on."""

    @property
    def conditions(self) -> list[str]:
        return conditions_of(self.recordings)

    def mask(self, draw: Draw, role: str, condition: str = "controlled") -> np.ndarray:
        return role_mask(self.recordings, draw, role, condition)

    def people(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Whether each of these recordings is a man's, and whose it is."""
        subjects = [recording.subject for recording in self.recordings]
        return (GENDER.values(subjects) == 1)[rows], np.array([subject.id for subject in subjects])[rows]

    def sizes(self, draw: Draw, role: str, condition: str) -> dict[str, Any]:
        """A row of the paper's Table 1, with what voice and face detection found in the set."""
        male, subjects = self.people(mask := self.mask(draw, role, condition))
        counts = {"female": len(set(subjects[~male])), "male": len(set(subjects[male]))}
        counts |= {"known": len(set(subjects) & set(draw.train)), "files": len(subjects)}
        counts |= {"images": int(self.images[mask].sum())} if self.images.any() else {}
        for name, block in sorted(self.blocks.items()):
            found = int(np.isfinite(block[mask, :, 0]).sum())
            counts["images_with_a_face" if name == "face" else "voiced_frames"] = found
        return {"role": role, "condition": condition, **counts}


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


def voiced_frames(waveform: np.ndarray, names: Collection[str]) -> dict[str, np.ndarray]:
    """The named blocks of the first 130 voiced frames."""
    ordered = tuple(sorted(names))
    ((voiced, blocks),) = audio.extract(_analyse, [waveform], SAMPLE_RATE, batch_size=1, names=ordered)
    return {name: frames[voiced][:FRAMES_PER_FILE] for name, frames in blocks.items()}


def face_pixels(crops: Sequence[np.ndarray]) -> np.ndarray:
    """A row for each crop, with zero mean and unit variance, so that exposure is not a feature."""
    rows = [(crop - crop.mean()) / max(crop.std(), 1e-6) for crop in crops]
    return np.array(rows, np.float32).reshape(-1, np.prod(CROP_SHAPE))


def prepared(method: Method, content: Any) -> Any:
    try:
        return method.prepare(content)
    except GaitavError:  # there is nothing to judge
        return None


def in_threads(function: Callable, items: Sequence[Any], on_progress: OnProgress) -> list[Any]:
    results = []
    with ThreadPoolExecutor(usable_cores()) as pool:
        for result in pool.map(function, items):
            results.append(result)
            on_progress(len(results), len(items))
    return results


def _padded(rows: np.ndarray, count: int) -> np.ndarray:
    return np.pad(rows, [(0, count - len(rows)), (0, 0)], constant_values=np.nan)


def _row(recording: Recording, inputs: Mapping[str, Any], names: Collection[str]) -> dict[str, Any]:
    """Faces are found once, for the paper's systems and ours."""
    waveform, images = inputs.get("voice", np.zeros(0, np.float32)), inputs.get("face", [])
    faces = images_with_eyes(images)
    row: dict[str, Any] = {"recording": recording, "images": len(images), "profiles": {}}
    if "face" in names:
        row["face"] = _padded(face_pixels([crop_face(*face) for face in faces]), IMAGES_PER_FILE)
    if of_voice := set(names) - {"face", *METHODS}:
        for name, frames in voiced_frames(waveform, of_voice).items():
            row[name] = _padded(frames, FRAMES_PER_FILE)
    for name in METHODS.keys() & names:
        method = METHODS[name] if serves(recording, "train") else METHODS[name].for_prediction()
        content = [crop_head(*face) for face in faces] if name in _OF_FACES else waveform
        row[name] = prepared(method, content)
        if row[name] and serves(recording, "train"):
            row["profiles"][method.modality] = modality_module(method.modality).profile(content)
    return row


def compute_features(
    recordings: Sequence[Recording],
    names: Collection[str],
    simulation: Simulation | None = None,
    on_progress: OnProgress = ignore_progress,
) -> Features:
    """`names` are of `METHODS`, and of blocks: "face", "f0", "formants", or cepstra such as "plp19_deltas".

    With a simulation, each recording of the test session comes again in the two other conditions.
    """
    modalities = {"face" if name in _OF_FACES else "voice" for name in names}

    def analyse(recording: Recording) -> tuple[list[int], list[dict[str, Any]]]:
        inputs = load_inputs(recording, modalities)
        rows = [_row(recording, inputs, names)]
        if simulation and serves(recording, "test"):
            for condition in CONDITIONS[1:]:
                twin = dataclasses.replace(recording, facts={"session": "test", "condition": condition})
                rows.append(_row(twin, simulate(simulation, recording.name, inputs, condition), names))
        return digests_of(inputs), rows

    recordings = sorted(recordings, key=lambda recording: recording.name)
    digests, twins = zip(*in_threads(analyse, recordings, on_progress), strict=True)
    refuse_copies(zip(recordings, digests, strict=True))
    columns = {name: [row[name] for rows in twins for row in rows] for name in twins[0][0]}
    blocks = {name: np.stack(columns[name]) for name in names if name not in METHODS}
    of_methods = {name: columns[name] for name in names if name in METHODS}
    by_name = {recording.name: each for recording, each in zip(recordings, digests, strict=True)}
    return Features(
        columns["recording"], blocks, np.array(columns["images"]), of_methods, by_name, columns["profiles"]
    )
