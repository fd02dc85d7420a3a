"""How much a sound is like music rather than speech.

Speech never holds still: its harmonics glide and its vowels change. Notes stay where they are, on a grid of semitones.
The weights were set on the speech and the generated pieces of `benchmarks.voice_edges`.
"""

import numpy as np

from gaitav.audio.harmonics import HERTZ, Spectra, ripple

__all__ = ["MUSIC", "PERHAPS_MUSIC", "musicality"]

MUSIC, PERHAPS_MUSIC = 0.38, 0.1
_STEP, _RATE = 2, 50  # every other frame will do
_LOUD = 1 / 16  # of the louder frames' power. Quiet music in the pauses of speech does not count.
_HOLD_STEPS, _CHANGE_STEPS = 5, 2
_STILL_DB = 1.5  # how much stiller a sound is says nothing
_LEAST_MELODY_OCTAVES = 0.4  # slow readers hold their sounds too, but all near one pitch
_TINY = 1e-100
_NOTE_BINS = int(np.sum(HERTZ < 2100))
_EDGES = np.geomspace(300, 4300, 14) - 200
_BANDS = np.array([np.interp(HERTZ, _EDGES[low : low + 3], [0, 1, 0]) for low in range(12)]).T


def musicality(power: Spectra, f0: np.ndarray) -> float:
    """Of spectra 10 ms apart, and the voiced frames' F0. Most speech scores below 0, and most music above `MUSIC`."""
    power = power[::_STEP]
    totals = power.sum(axis=1)
    usual = np.percentile(totals, 90)
    loud = totals > _LOUD * usual
    change = max(_change_db(power @ _BANDS + 1e-4 * usual, loud), _STILL_DB)
    chance = 0.3 / np.sqrt(loud.sum() / _RATE)  # a few syllables may be level and in tune
    drone = 0.25 * (np.ptp(np.log2(np.percentile(f0, [10, 90]))) < _LEAST_MELODY_OCTAVES)
    return float(_holding(power, loud) + 0.6 * _tuning(power[loud]) - 0.2 * np.log(change) - chance - drone)


def _holding(power: Spectra, loud: np.ndarray) -> float:
    """The mean correlation between a loud frame's harmonics and those 0.1 s later."""
    lines = ripple(np.sqrt(np.sqrt(power * HERTZ[None])))
    lines /= np.linalg.norm(lines, axis=1, keepdims=True) + _TINY
    alike = (lines[_HOLD_STEPS:] * lines[:-_HOLD_STEPS]).sum(axis=1)
    return float(alike[loud[_HOLD_STEPS:] & loud[:-_HOLD_STEPS]].sum() / loud.sum())


def _tuning(power: Spectra) -> float:
    """From 0 to 1: how closely the strong peaks keep to one grid of semitones, wherever it starts."""
    logs = np.log(power[:, :_NOTE_BINS])
    below, middle, above = logs[:, :-2], logs[:, 1:-1], logs[:, 2:]
    peaks = (middle > below) & (middle > above) & (middle > logs.max(axis=1, keepdims=True) - 5.5)
    below, middle, above = below[peaks], middle[peaks], above[peaks]
    offsets = (above - below) / (2 * (middle - below) + 2 * (middle - above))
    hertz = HERTZ[np.nonzero(peaks)[1] + 1] + offsets * (HERTZ[1] - HERTZ[0])
    weights = np.exp(middle / 2)
    return float(np.abs(weights @ np.exp(2j * np.pi * 12 * np.log2(hertz))) / (weights.sum() + _TINY))


def _change_db(bands: np.ndarray, loud: np.ndarray) -> float:
    """How far the envelope's shape usually moves in 40 ms."""
    levels = 10 * np.log10(np.pad(bands, [(_CHANGE_STEPS // 2,) * 2, (0, 0)], "edge"))
    return float(np.median((levels[_CHANGE_STEPS:] - levels[:-_CHANGE_STEPS])[loud].std(axis=1)))
