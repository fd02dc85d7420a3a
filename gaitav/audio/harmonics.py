"""Spectra of 16 kHz sound on the frames of its pitch track, fine enough to part a low voice's harmonics."""

import numpy as np
from jaxtyping import Float
from numpy.lib.stride_tricks import sliding_window_view

from gaitav.spans import moving_mean

__all__ = ["HERTZ", "HOP", "comb_fit", "ripple", "spectra"]

HOP = 160  # samples from one frame of the pitch track to the next
_RATE, _WINDOW, _FFT, _PITCH_FRAME = 16000, 640, 1024, 400
_BINS = slice(5, 256)  # 70 Hz to 4 kHz
HERTZ = np.fft.rfftfreq(_FFT, 1 / _RATE)[_BINS].astype(np.float32)
_TAPER = np.hanning(_WINDOW).astype(np.float32)
_ENVELOPE_BINS = 21
_COMB_BINS = int(np.sum(HERTZ < 1200))

Spectra = Float[np.ndarray, "frames bins"]


def spectra(waveform: np.ndarray, frames: np.ndarray) -> Spectra:
    """The power at `HERTZ` in each of `frames`, which rise, down to 70 dB below the peak."""
    sound = waveform[frames[0] * HOP : frames[-1] * HOP + _PITCH_FRAME]
    beyond = (frames[-1] - frames[0]) * HOP + _PITCH_FRAME - len(sound)
    margin = (_WINDOW - _PITCH_FRAME) // 2
    windows = sliding_window_view(np.pad(sound, (margin, margin + beyond)), _WINDOW)[
        (frames - frames[0]) * HOP
    ]
    power = np.abs(np.fft.rfft(windows * _TAPER[None], _FFT)[:, _BINS]).astype(float) ** 2
    return power + (1e-7 * power.max() or 1e-30)


def ripple(values: Spectra) -> Spectra:
    """What is left of spectra without their envelope."""
    return values - moving_mean(values.T, _ENVELOPE_BINS).T


def comb_fit(power: Spectra, f0: Float[np.ndarray, " frames"]) -> Float[np.ndarray, " frames"]:
    """How well each frame's ripple follows a comb at F0. A perfect comb gives about 1."""
    ripples = ripple(np.log(power[:, : _COMB_BINS + _ENVELOPE_BINS // 2]))[:, :_COMB_BINS]
    comb = np.sqrt(2) * np.cos(2 * np.pi * HERTZ[None, :_COMB_BINS] / f0[:, None])
    return (ripples * comb).mean(axis=1) / (ripples.std(axis=1) + 1e-9)
