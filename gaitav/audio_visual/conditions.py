"""The degraded and adverse conditions, for a corpus that has the controlled one alone."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gaitav.audio.degrade import ROOM_SNR_DB, generated_noise, generated_room, noisy_room, poor_microphone
from gaitav.errors import GaitavError
from gaitav.io.fingerprint import fingerprint_files, fingerprint_value
from gaitav.io.media import read_audio
from gaitav.io.takes import SAMPLE_RATE, Corpus, Media, Recording
from gaitav.vision.degrade import poor_camera, poor_light

__all__ = ["Simulation", "load_simulation", "needs_simulation", "simulate", "takes"]


class Simulation(NamedTuple):
    noises: Sequence[np.ndarray]
    rooms: Sequence[np.ndarray]
    seed: int
    files: dict[str, list[dict[str, str]]]  # under "noises" and "rooms", each file's name and fingerprint


def needs_simulation(corpus: Corpus) -> bool:
    return all(recording.condition == "controlled" for recording in corpus.recordings)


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
    simulation: Simulation, name: str, media: Media, condition: str, adverse_snr_db: float = ROOM_SNR_DB
) -> Media:
    """A recording in the "degraded" or "adverse" condition. The seed and the name alone decide the result."""
    key = int(fingerprint_value([simulation.seed, name, condition]), 16)
    for_sound, for_images = np.random.default_rng(key).spawn(2)
    waveform = media.waveform
    if len(waveform) and condition == "degraded":
        waveform = poor_microphone(for_sound, waveform, SAMPLE_RATE, simulation.noises)
    elif len(waveform):
        waveform = noisy_room(for_sound, waveform, simulation.noises, simulation.rooms, adverse_snr_db)
    spoil = {"degraded": poor_camera, "adverse": poor_light}[condition]
    return Media(waveform, [spoil(for_images, image) for image in media.images])


def takes(corpus: Corpus, simulation: Simulation | None) -> Iterator[tuple[Recording, Media]]:
    """Every recording, and with a simulation each of the test session's again in the two other conditions."""
    recordings = {recording.name: recording for recording in corpus.recordings}
    for name, media in corpus.media():
        yield recordings[name], media
        if simulation and recordings[name].session == "test":
            for condition in ("degraded", "adverse"):
                yield (
                    recordings[name]._replace(condition=condition),
                    simulate(simulation, name, media, condition),
                )
