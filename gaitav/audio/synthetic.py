"""Synthetic voices: glottal pulses through vowel resonances, with pitches that overlap between genders."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float
from scipy import signal

__all__ = ["Voice", "draw_voice", "speak"]

# Round figures for the first four formants of a man's five vowels, in Hz.
_VOWELS = np.array(
    [
        [280, 2250, 2950, 3600],
        [520, 1800, 2500, 3500],
        [720, 1150, 2450, 3400],
        [550, 880, 2400, 3350],
        [320, 900, 2250, 3300],
    ]
)
_BANDWIDTHS = np.array([80, 100, 140, 200])
_SYLLABLE_SECONDS = (0.15, 0.3)


class Voice(NamedTuple):
    f0: float  # Hz
    formant_scale: float
    breathiness: float  # noise beside the pulses, as a ratio of amplitudes


def draw_voice(rng: np.random.Generator, male: bool) -> Voice:
    f0, scale = (120, 1.0) if male else (200, 1.15)
    return Voice(f0 * rng.lognormal(0, 0.16), scale * rng.lognormal(0, 0.05), rng.uniform(0.02, 0.15))


def _vowel(rng: np.random.Generator, voice: Voice, length: int, sample_rate: int) -> np.ndarray:
    start, end = rng.lognormal(0, 0.08, 2)
    f0 = voice.f0 * np.geomspace(start, end, length)
    phase = 2 * np.pi * np.cumsum(f0) / sample_rate
    harmonics = np.arange(1, 0.45 * sample_rate // f0.max() + 1)
    pulses = np.cos(np.outer(phase, harmonics)).sum(axis=1)
    source = pulses + voice.breathiness * pulses.std() * rng.standard_normal(length)
    formants = voice.formant_scale * _VOWELS[rng.integers(len(_VOWELS))] * rng.lognormal(0, 0.04, 4)
    poles = np.exp((2j * formants - _BANDWIDTHS) * np.pi / sample_rate)
    glottal_tilt = 0.9
    vowel = signal.lfilter([1], np.poly([*poles, *poles.conj(), glottal_tilt]).real, source)
    return vowel / vowel.std() * signal.windows.tukey(length, 0.3)


def speak(
    rng: np.random.Generator, voice: Voice, seconds: float, sample_rate: int = 16000
) -> Float[np.ndarray, " samples"]:
    """Syllables of a hiss, a vowel and a pause, over a faint noise floor."""
    length = round(seconds * sample_rate)
    pieces = []
    for _ in range(int(seconds / _SYLLABLE_SECONDS[0]) + 1):
        hiss, pause = (rng.uniform(0.02, 0.06, 2) * sample_rate).astype(int)
        vowel = _vowel(rng, voice, int(rng.uniform(*_SYLLABLE_SECONDS) * sample_rate), sample_rate)
        pieces += [0.1 * np.diff(rng.standard_normal(hiss)), rng.uniform(0.6, 1) * vowel, np.zeros(pause)]
        if sum(map(len, pieces)) >= length:
            break
    return (0.1 * np.concatenate(pieces)[:length] + rng.normal(0, 1e-3, length)).astype(np.float32)
