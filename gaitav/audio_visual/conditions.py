"""The degraded and adverse conditions, for a corpus that has the controlled one alone."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gaitav.audio.degrade import ROOM_SNR_DB, generated_noise, generated_room, noisy_room, poor_microphone
from gaitav.errors import GaitavError
from gaitav.io.audio_visual_files import SAMPLE_RATE, MarkedImages
from gaitav.io.fingerprint import fingerprint_files, fingerprint_value
from gaitav.io.media import read_audio
from gaitav.vision.degrade import draw_tilt, moved_points, poor_camera, poor_light

__all__ = ["Simulation", "load_simulation", "simulate"]


class Simulation(NamedTuple):
    noises: Sequence[np.ndarray]
    rooms: Sequence[np.ndarray]
    seed: int
    files: dict[str, list[dict[str, str]]]  # under "noises" and "rooms", each file's name and fingerprint


def load_simulation(
    noise_files: Sequence[Path | str], room_files: Sequence[Path | str], seed: int = 0
) -> Simulation:
    """Reads the noises and the rooms' impulse responses, and generates a kind that has no file."""
    noises, rooms = ([Path(name).expanduser() for name in names] for names in (noise_files, room_files))
    return Simulation(
        list(map(_read_sound, noises)) or [generated_noise(np.random.default_rng([seed, 0]), SAMPLE_RATE)],
        list(map(_read_sound, rooms)) or [generated_room(np.random.default_rng([seed, 1]), SAMPLE_RATE)],
        seed,
        {
            kind: [{"file": path.name, "fingerprint": fingerprint_files([path])} for path in paths]
            for kind, paths in [("noises", noises), ("rooms", rooms)]
        },
    )


def _read_sound(path: Path) -> np.ndarray:
    sound = read_audio(path, SAMPLE_RATE)
    if not np.ptp(sound):
        raise GaitavError(f"{path}: it is silent, so it cannot serve as a noise or a room")
    return sound


def simulate(
    simulation: Simulation, name: str, inputs: Mapping[str, Any], condition: str, snr_db: float = ROOM_SNR_DB
) -> dict[str, Any]:
    """A recording's loaded inputs, "degraded", or "adverse" at `snr_db`. The seed and the name alone decide them."""
    key = int(fingerprint_value([simulation.seed, name, condition]), 16)
    for_sound, for_images = np.random.default_rng(key).spawn(2)
    waveform = inputs.get("voice", np.zeros(0, np.float32))
    if len(waveform) and condition == "degraded":
        waveform = poor_microphone(for_sound, waveform, SAMPLE_RATE, simulation.noises)
    elif len(waveform):
        waveform = noisy_room(for_sound, waveform, simulation.noises, simulation.rooms, snr_db)
    return {"voice": waveform, "face": _spoiled(for_images, inputs.get("face", []), condition)}


def _spoiled(rng: np.random.Generator, images: Sequence[np.ndarray], condition: str) -> list[np.ndarray]:
    copies, tilts = [], []
    for image in images:
        tilts.append(tilt := 0.0 if condition == "degraded" else draw_tilt(rng))
        copies.append(poor_camera(rng, image) if condition == "degraded" else poor_light(rng, image, tilt))
    if isinstance(images, MarkedImages):
        return MarkedImages(copies, map(moved_points, images.eyes, images, copies, tilts))
    return copies
