"""Synthetic voices with drawn faces, so that the experiment runs without any data."""

from pathlib import Path
from typing import Any

import numpy as np

from gaitav.audio import synthetic as voices
from gaitav.io.audio_visual_files import IMAGES_PER_FILE, SAMPLE_RATE, MarkedImages, Source
from gaitav.io.fingerprint import fingerprint_files, fingerprint_value
from gaitav.vision import synthetic as faces
from gaitav_datasets.audio_visual import AudioVisualBuilder

__all__ = ["SyntheticAudioVisual"]

_SESSIONS = ("train", "test")


class SyntheticAudioVisual(AudioVisualBuilder):
    DESCRIPTION = "SYNTHETIC voices and drawn faces: these figures describe no real people"
    synthetic = True

    def __init__(
        self,
        *,
        subjects: int = 52,
        seconds: float = 2.5,
        images: int = IMAGES_PER_FILE,
        seed: int = 0,
        **kwargs: Any,
    ) -> None:
        self._seconds, self._images, self._seed = seconds, images, seed
        self._sources = [
            Source(f"synthetic{subject:03}_{session}", f"synthetic{subject:03}", subject % 2 == 1, session)
            for subject in range(subjects)
            for session in _SESSIONS
        ]
        simulators = [fingerprint_files([Path(str(module.__file__))]) for module in (voices, faces)]
        super().__init__(
            fingerprint=fingerprint_value([simulators, subjects, seconds, images, seed]), **kwargs
        )

    def _load(self, index: int) -> tuple[np.ndarray, list[np.ndarray]]:
        male = self._sources[index].male
        person = np.random.default_rng([self._seed, 0, index // len(_SESSIONS)])
        voice, looks = voices.draw_voice(person, male), faces.draw_looks(person, male)
        take = np.random.default_rng([self._seed, 1, index])
        waveform = voices.speak(take, voice, self._seconds, SAMPLE_RATE)
        return waveform, [faces.photograph(shot, looks) for shot in self._shots(index)]

    def _face(self, index: int) -> MarkedImages:
        return MarkedImages(super()._face(index), map(faces.drawn_eyes, self._shots(index)))

    def _shots(self, index: int) -> list[np.random.Generator]:
        return np.random.default_rng([self._seed, 2, index]).spawn(self._images)

    def _holds(self, source: Source) -> tuple[bool, bool]:
        return self._seconds > 0, self._images > 0
