"""Finds two speakers of different pitch who take turns.

The voiced frames are split into a low and a high register. One lively speaker has both too, but stays in neither for
long, and glides from one to the other. The weights are those of a logistic regression on half of the speakers of
`benchmarks.voice_edges`.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Real
from numpy.lib.stride_tricks import sliding_window_view

from gaitav.audio.harmonics import comb_fit, spectra
from gaitav.spans import spans

__all__ = ["two_pitches"]

_STEP, _RATE = 2, 50  # every other voiced frame will do
_SMOOTHING = 31  # of those: a few syllables, and less than a turn of 2 s holds
_LEAST_COMB_FIT = 0.4  # creak and most of the tracker's octave errors have less
_QUIET = 1 / 50  # of the power nearby. So faint a pitch may be the background's.
_LEAST_GAP, _LEAST_SPREAD, _LEAP = 0.4, 0.05, 0.15  # octaves
_LEVEL, _LEVEL_FRAMES = 0.012, 7  # octaves. So level a pitch is a hum's, or a note's.


class _Registers(NamedTuple):
    """Each trait stops where more of it says nothing more."""

    gap: float  # octaves between their medians
    turn: float  # log seconds of voice in the rarer one's mean turn
    evidence: float  # log seconds of voice in all
    glides: float  # the root of the share of the rarer one that is joined to the other without a leap
    between: float  # the share of frames in the middle third of the gap


_WEIGHTS, _THRESHOLD = _Registers(6.7, 1.6, 2.2, -6.0, -12.8), 5.2


def two_pitches(
    waveform: Real[np.ndarray, " samples"], f0: Float[np.ndarray, " frames"]
) -> tuple[float, float] | None:
    """The low and the high speaker's usual F0, from speech at 16 kHz and its pitch track. None for one speaker."""
    frames = _trusted_frames(waveform, f0)
    if len(frames) < 2 * _SMOOTHING:
        return None
    track = np.log2(np.maximum(f0, 1))
    octaves, runs = track[frames], np.cumsum(np.abs(np.diff(track, prepend=0)) > _LEAP)[frames]
    is_high = _upper_class(np.median(_neighbours(octaves), axis=1))
    if min(is_high.sum(), (~is_high).sum()) < _SMOOTHING:
        return None
    quartiles = np.array([np.percentile(octaves[each], [25, 50, 75]) for each in (~is_high, is_high)])
    low, high = quartiles[:, 1].tolist()
    # A register without spread is a hum that the tracker follows under the speech.
    if high - low < _LEAST_GAP or np.ptp(quartiles, axis=1).min() < _LEAST_SPREAD:
        return None
    score = np.dot(_WEIGHTS, _registers((octaves - low) / (high - low), high - low, is_high, runs))
    return (2**low, 2**high) if score > _THRESHOLD else None


def _trusted_frames(waveform: np.ndarray, f0: np.ndarray) -> np.ndarray:
    around = sliding_window_view(np.pad(f0, _LEVEL_FRAMES // 2, "edge"), _LEVEL_FRAMES)
    frames = np.flatnonzero((f0 > 0) & (around.max(axis=1) > 2**_LEVEL * around.min(axis=1)))[::_STEP]
    if len(frames) < 2 * _SMOOTHING:
        return frames[:0]
    power = spectra(waveform, frames)
    totals = power.sum(axis=1)
    loud = totals > _QUIET * _neighbours(totals).max(axis=1)
    return frames[loud & (comb_fit(power, f0[frames]) > _LEAST_COMB_FIT)]


def _neighbours(values: np.ndarray) -> np.ndarray:
    return sliding_window_view(np.pad(values, _SMOOTHING // 2, "reflect"), _SMOOTHING)


def _upper_class(values: Float[np.ndarray, " frames"]) -> Bool[np.ndarray, " frames"]:
    """Otsu's split: the one with the most variance between its two classes."""
    ordered, below = np.sort(values), np.arange(1, len(values))
    between = np.cumsum(ordered - ordered.mean())[:-1] ** 2 / (below * below[::-1])
    return values > ordered[between.argmax()]


def _registers(heights: np.ndarray, gap: float, is_high: np.ndarray, runs: np.ndarray) -> _Registers:
    """`heights` are 0 at the low register's median and 1 at the high one's. `runs` numbers the unbroken stretches."""
    rarer = min(is_high.sum(), (~is_high).sum())
    turns = min(len(spans(is_high)), len(spans(~is_high)))
    joined = np.minimum(np.bincount(runs, heights < 0.25), np.bincount(runs, heights > 0.75)).sum()
    return _Registers(
        gap=min(gap, 1),
        turn=np.log(min(rarer / turns / _RATE, 3)),
        evidence=np.log(min(len(heights) / _RATE, 10)),
        glides=np.sqrt(joined / rarer),
        between=float(np.mean(np.abs(heights - 0.5) < 1 / 6)),
    )
