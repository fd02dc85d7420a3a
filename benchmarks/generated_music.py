"""Seeded pieces of music at 16 kHz: melodies, chords, plucked and bowed strings, a band, and song."""

from collections.abc import Iterator

import numpy as np
from scipy import signal

from gaitav.audio.degrade import generated_room, reverberate

RATE = 16000
KINDS = ("melody", "piano", "guitar", "strings", "band", "song", "song with a band")
_MAJOR = np.array([0, 2, 4, 5, 7, 9, 11])
_VOWELS = np.array(
    [[300, 2250, 2950], [520, 1800, 2500], [720, 1150, 2450], [550, 880, 2400], [320, 900, 2250]]
)
_CYCLE = 512


def notes(random: np.random.Generator, seconds: float, beat: float, key: float) -> Iterator[tuple]:
    """A random walk on a scale: each note's first sample, its samples, and the pitches of a triad on it."""
    start, degree = 0.0, 0
    while start < seconds:
        length = beat * random.choice([0.5, 0.5, 1, 1, 1, 2])
        degree = int(np.clip(degree + random.choice([-3, -2, -1, -1, 0, 1, 1, 2, 3]), -4, 6))
        octaves, steps = np.divmod(degree + np.array([0, 2, 4]), 7)
        if random.random() > 0.1:
            yield round(start * RATE), round(length * RATE), key * 2 ** (octaves + _MAJOR[steps] / 12)
        start += length


def tone(random: np.random.Generator, f0: np.ndarray, tilt: float, vowel: bool = False) -> np.ndarray:
    hertz = f0.mean() * np.arange(1, min(7000 // f0.mean(), 100) + 1)
    gains = (hertz / hertz[0]) ** -tilt * random.lognormal(0, 0.3, len(hertz))
    for formant in 1.1 * random.choice(_VOWELS) if vowel else ():
        gains /= np.abs(1 - (hertz / formant) ** 2 + 0.15j * hertz / formant)
    cycle = np.fft.irfft(np.r_[0, gains * np.exp(2j * np.pi * random.random(len(gains)))], _CYCLE)
    return np.interp(np.cumsum(f0) / RATE % 1 * _CYCLE, np.arange(_CYCLE), cycle / cycle.std())


def part(random: np.random.Generator, kind: str, seconds: float, beat: float, key: float) -> np.ndarray:
    sound, tilt, ring = (
        np.zeros(round((seconds + 12) * RATE)),
        random.uniform(0.7, 1.8),
        random.uniform(0.1, 0.8),
    )
    vibrato, legato = random.uniform(0, 0.05 if kind == "song" else 0.03), random.uniform(0.7, 1.05)
    struck, before = kind in ("piano", "guitar", "bass"), key
    for start, length, triad in notes(random, seconds, beat, key):
        time = np.arange(round(length * (1.5 if struck else legato))) / RATE
        chord = kind in ("piano", "guitar", "strings") and random.random() < 0.6
        for hertz in triad if chord else triad[:1]:
            bend = vibrato * np.sin(2 * np.pi * random.uniform(4.5, 6.5) * time) * (not struck)
            if kind == "song":  # a singer slides into a note, and drifts on it
                bend += np.log2(before / hertz) * np.exp(-time / 0.04) + random.normal(0, 0.04) * time
            shape = np.exp(-time / ring) * signal.windows.tukey(len(time), 0.03)
            shape = shape if struck else signal.windows.tukey(len(time), 0.25)
            note = tone(random, hertz * 2**bend, tilt, kind == "song") * shape * random.lognormal(0, 0.25)
            sound[start : start + len(time)] += note
        before = triad[0]
    return sound[: round(seconds * RATE)] / (sound.std() + 1e-9)


def drums(random: np.random.Generator, seconds: float, beat: float) -> np.ndarray:
    time = np.arange(round(beat * RATE)) / RATE
    kick = 2 * np.sin(2 * np.pi * (55 * time + 2 * (1 - np.exp(-time / 0.03))))
    bar = np.r_[kick, random.normal(size=len(time))] * np.tile(np.exp(-time / 0.06), 2)
    return np.resize(bar / bar.std(), round(seconds * RATE))


def piece(random: np.random.Generator, kind: str, seconds: float) -> np.ndarray:
    beat, key = 60 / random.uniform(60, 170), 130 * 2 ** random.uniform(0, 1.5)
    sound = part(random, "melody" if kind == "band" else kind.split()[0], seconds, beat, key)
    if "band" in kind:
        backing = part(random, "guitar", seconds, beat, key) + part(random, "bass", seconds, beat, key / 2)
        sound += random.uniform(0.2, 0.8) * (backing + drums(random, seconds, beat))
    if random.random() < 0.5:
        sound = reverberate(sound, generated_room(random, RATE, random.uniform(0.2, 1.2)))
    return (0.05 * sound / sound.std() + random.normal(0, 3e-4, len(sound))).astype(np.float32)
