"""Tells one person's speech from silence, noise, a crowd, a hum or a tone.

A pitch tracker finds voiced frames in all but the first. So the frames are grouped into utterances, and each is
tested for what a voice has: harmonics, a pitch that moves but smoothly, and a loudness that rises and falls.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gaitav.audio.framing import check_finite
from gaitav.spans import moving_mean, spans

__all__ = ["HOP", "Speech", "find_speech"]

_RATE = 16000
HOP = 160  # samples from one frame of the pitch track to the next
_WINDOW, _FFT, _PITCH_FRAME = 640, 1024, 400  # long enough to part a low voice's harmonics
_HERTZ = np.fft.rfftfreq(_FFT, 1 / _RATE)
_SPEECH_BAND, _HARMONIC_BAND = (_HERTZ > 70) & (_HERTZ < 4000), (_HERTZ > 70) & (_HERTZ < 1200)
_VOWEL_BAND = (_HERTZ > 300) & (_HERTZ < 1500)  # above the rumble of most places

# In frames.
_LONGEST_PAUSE, _CONTEXT, _LONGEST_UTTERANCE, _FEWEST_VOICED = 100, 50, 1000, 10
_BACKGROUND_DB = 30  # so far below the loudest utterance, a voice is someone else's
_CLEAR_DB, _CLEAR_HARMONICS = 18, 0.7


class Speech(NamedTuple):
    utterances: list[tuple[int, int]]  # first frame and end, with the pauses around them
    instead: str  # what most of the other sound is


class _Verdict(NamedTuple):
    fault: str  # empty for speech
    voiced: int
    level: float = 0.0  # dB
    clear: bool = False


def find_speech(waveform: np.ndarray, f0: np.ndarray) -> Speech:
    """The utterances in a 16 kHz waveform, from its pitch track: F0 every 10 ms, and 0 where unvoiced."""
    check_finite(waveform)
    verdicts = {span: _examine(waveform, f0, *span) for span in _candidates(f0 > 0)}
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


def _candidates(voiced: np.ndarray) -> Iterator[tuple[int, int]]:
    near = np.convolve(np.append(voiced, False), np.ones(_LONGEST_PAUSE + 1))[_CONTEXT:][: len(voiced)] > 0
    for start, stop in spans(near):
        edges = np.linspace(start, stop, -(-(stop - start) // _LONGEST_UTTERANCE) + 1).astype(int).tolist()
        yield from pairwise(edges)


def _examine(waveform: np.ndarray, f0: np.ndarray, start: int, stop: int) -> _Verdict:
    f0 = f0[start:stop]
    voiced = f0 > 0
    count, joined = int(voiced.sum()), voiced[2:] & voiced[1:-1] & voiced[:-2]
    if joined.sum() < _FEWEST_VOICED - 2:
        return _Verdict(f"noise, or under {_FEWEST_VOICED / 100:g} s of voice", count)
    sound = np.pad(waveform[start * HOP : (stop - 1) * HOP + _PITCH_FRAME], (_WINDOW - _PITCH_FRAME) // 2)
    frames = sliding_window_view(sound / np.abs(sound).max(), _WINDOW)[::HOP]
    power = np.abs(np.fft.rfft(frames * np.hanning(_WINDOW).astype(np.float32)[None], _FFT)) ** 2
    power += 1e-7 * power[:, _SPEECH_BAND].max()
    levels = 10 * np.log10(power[:, _VOWEL_BAND].sum(axis=1))
    level = float(np.percentile(levels[voiced], 75))
    rise = level - np.percentile(levels, 15)

    octaves = np.log2(f0, where=voiced, out=np.zeros(len(f0)))
    from_usual = (octaves[voiced] - np.quantile(octaves[voiced], 0.5, method="lower") + 0.5) % 1 - 0.5
    steady = 0.01 if count < 100 else 0.025  # octaves; one syllable may be level, but hardly a second of them
    crowd_db = 12 if len(f0) < 300 else 10.5  # over more seconds, a crowd is more even
    harmonics = _harmonics(power[voiced], f0[voiced])
    faults = {
        "a tone": np.percentile(_strongest_line(power[voiced][:, _SPEECH_BAND]), 25) > 0.95,
        "a hum": np.mean(np.abs(from_usual) < steady) > 0.75 or rise < 2.5,
        "noise": harmonics < 0.5,
        # The track hops between a crowd's voices, and none stands out.
        "noise or a crowd": rise < crowd_db and np.median(np.abs(np.diff(octaves, 2))[joined]) > 0.028,
    }
    fault = next((name for name, found in faults.items() if found), "")
    clear = rise > _CLEAR_DB and harmonics > _CLEAR_HARMONICS
    return _Verdict(fault, count, level + 20 * float(np.log10(np.abs(sound).max())), bool(clear))


def _harmonics(power: np.ndarray, f0: np.ndarray) -> float:
    """How well the spectrum's ripple follows a comb at F0, in the best 60 ms. A perfect comb gives about 1."""
    logs = np.log(power)
    ripple = (logs - moving_mean(logs.T, 21).T)[:, _HARMONIC_BAND]
    comb = np.sqrt(2) * np.cos(2 * np.pi * _HERTZ[None, _HARMONIC_BAND] / f0[:, None])
    return float(moving_mean((ripple * comb).mean(axis=1) / (ripple.std(axis=1) + 1e-9), 6).max())


def _strongest_line(power: np.ndarray) -> np.ndarray:
    """Each frame's share of power in its highest peak."""
    near = np.abs(np.arange(power.shape[1])[None] - power.argmax(axis=1)[:, None]) <= 4
    return (power * near).sum(axis=1) / power.sum(axis=1)
