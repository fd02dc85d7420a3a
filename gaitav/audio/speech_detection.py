"""Tells speech from silence, noise, a crowd, a hum, a tone or music.

A pitch tracker finds voiced frames in all but the first. So the frames are grouped into utterances, and each is
tested for what a voice has: harmonics, a pitch that moves but smoothly, and a loudness that rises and falls.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gaitav.audio.framing import check_finite
from gaitav.audio.harmonics import HERTZ, comb_fit, spectra
from gaitav.audio.music import MUSIC, PERHAPS_MUSIC, musicality
from gaitav.spans import moving_mean, spans

__all__ = ["Speech", "find_speech"]

_VOWEL_BAND = (HERTZ > 300) & (HERTZ < 1500)  # above the rumble of most places

# In frames.
_LONGEST_PAUSE, _CONTEXT, _LONGEST_UTTERANCE, _FEWEST_VOICED = 100, 50, 1000, 10
_BACKGROUND_DB = 30  # so far below the loudest utterance, a voice is someone else's
_ROUGH_DB = 25  # so far above the pauses, weak harmonics are a rough, low voice's
_FAINT_DB = 10  # so little above the pauses, a track has to be smoother to be one voice's
_CLEAR_DB, _CLEAR_HARMONICS = 18, 0.7


class Speech(NamedTuple):
    utterances: list[tuple[int, int]]  # first frame and end, with the pauses around them
    instead: str  # what most of the other sound is


class _Verdict(NamedTuple):
    fault: str  # empty for speech
    voiced: int
    level: float = 0.0  # dB
    clear: bool = False
    musical: bool = False


def find_speech(waveform: np.ndarray, f0: np.ndarray, within: np.ndarray | bool = True) -> Speech:
    """The utterances in a 16 kHz waveform, from its pitch track: F0 every 10 ms, and 0 where unvoiced.

    `within` marks the frames to search.
    """
    check_finite(waveform)
    verdicts = {span: _examine(waveform, f0, *span) for span in _candidates(f0 > 0, within)}
    # Some lines of a song are close to speech.
    if any(verdict.fault == "music" for verdict in verdicts.values()):
        verdicts |= {span: each._replace(fault="music") for span, each in verdicts.items() if each.musical}
    spoken = {span: verdict for span, verdict in verdicts.items() if not verdict.fault}
    # Among many stretches of noise, a few pass by chance.
    if 2 * sum(each.voiced for each in spoken.values()) < sum(each.voiced for each in verdicts.values()):
        spoken = {span: verdict for span, verdict in spoken.items() if verdict.clear}
    loudest = max((verdict.level for verdict in spoken.values()), default=0.0)
    faults = Counter({"noise" if len(waveform) and np.ptp(waveform) else "silence": 0})
    for verdict in verdicts.values():
        faults[verdict.fault or "noise"] += verdict.voiced
    kept = [span for span, verdict in spoken.items() if verdict.level > loudest - _BACKGROUND_DB]
    return Speech(kept, faults.most_common(1)[0][0])


def _candidates(voiced: np.ndarray, within: np.ndarray | bool) -> Iterator[tuple[int, int]]:
    padded = np.append(voiced & within, False)
    near = np.convolve(padded, np.ones(_LONGEST_PAUSE + 1))[_CONTEXT:][: len(voiced)] > 0
    for start, stop in spans(near & within):
        edges = np.linspace(start, stop, -(-(stop - start) // _LONGEST_UTTERANCE) + 1).astype(int).tolist()
        yield from pairwise(edges)


def _examine(waveform: np.ndarray, f0: np.ndarray, start: int, stop: int) -> _Verdict:
    f0 = f0[start:stop]
    voiced = f0 > 0
    count, joined = int(voiced.sum()), voiced[2:] & voiced[1:-1] & voiced[:-2]
    if joined.sum() < _FEWEST_VOICED - 2:
        return _Verdict(f"noise, or under {_FEWEST_VOICED / 100:g} s of voice", count)
    power = spectra(waveform, np.arange(start, stop))
    levels = 10 * np.log10(power[:, _VOWEL_BAND].sum(axis=1))
    level = float(np.percentile(levels[voiced], 75))
    rise = level - np.percentile(levels, 15)

    octaves = np.log2(f0, where=voiced, out=np.zeros(len(f0)))
    from_usual = (octaves[voiced] - np.quantile(octaves[voiced], 0.5, method="lower") + 0.5) % 1 - 0.5
    steady = 0.01 if count < 100 else 0.025  # octaves; one syllable may be level, but hardly a second of them
    crowd_db = 12 if len(f0) < 300 else 10.5  # over more seconds, a crowd is more even
    harmonics = moving_mean(comb_fit(power[voiced], f0[voiced]), 6).max()  # in the best 60 ms
    music = musicality(power, f0[voiced])
    hopping = np.median(np.abs(np.diff(octaves, 2))[joined]) > (0.04 if rise < _FAINT_DB else 0.048)
    faults = {
        "a tone": np.percentile(_strongest_line(power[voiced]), 25) > 0.95,
        "a hum": np.mean(np.abs(from_usual) < steady) > 0.75 or rise < 2.5,
        "music": music > MUSIC,
        "noise": harmonics < (0.4 if rise > _ROUGH_DB else 0.43),
        # The track hops between a crowd's voices, and none stands out.
        "noise or a crowd": rise < crowd_db and hopping,
    }
    fault = next((name for name, found in faults.items() if found), "")
    clear = rise > _CLEAR_DB and harmonics > _CLEAR_HARMONICS
    return _Verdict(fault, count, level, bool(clear), music > PERHAPS_MUSIC)


def _strongest_line(power: np.ndarray) -> np.ndarray:
    """Each frame's share of power in its highest peak."""
    near = np.abs(np.arange(power.shape[1])[None] - power.argmax(axis=1)[:, None]) <= 4
    return (power * near).sum(axis=1) / power.sum(axis=1)
