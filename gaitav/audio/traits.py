"""The profile of a voice: how small its speaker seems to be, and whether a person made it at all.

Only the louder voiced frames count, which noise changes least. Three traits stop at a bound: past it lie most adults,
and noise and rooms push the others that way, so how far past says nothing. The bounds and leeways were set on every
other speaker of the corpora in `benchmarks.domain_media`.
"""

import numpy as np
from jaxtyping import Float, Real
from numpy.lib.stride_tricks import sliding_window_view

from gaitav.audio.harmonics import HOP
from gaitav.profiles import Profile, Trait, Traits
from gaitav.spans import thinned

__all__ = ["voice_profile"]

_RATE, _WINDOW, _FFT = 16000, 400, 512
_HZ = np.fft.rfftfreq(_FFT, 1 / _RATE)
_MOST_FRAMES = 48
_REACH = 2  # frames either way, over which a pitch wavers and a vowel changes
_BANDS = (1 - np.abs(_HZ[:, None] - np.linspace(300, 3500, 9)[None]) / 400).clip(0)
_TOP_HZ, _POLES, _FORMANTS = 5500.0, 10, 4
_FORMANT_HZ = (200.0, 5400.0)
_FLOOR = 1e-12

# Women share either a child's pitch or its formants, but seldom both.
_CHILD_PITCH_HZ, _CHILD_FORMANT_HZ, _FORMANT_WEIGHT = 190.0, 1750.0, 1.2
_LIVE_WAVER, _LIVE_CHANGE = 0.008, 0.45  # in octaves, and in logarithms of power
_LIFELESS = 0.3  # of those. How much stiller a machine is says nothing either.

_VOICE = Traits(
    "voice",
    (
        Trait(0.15, "its pitch is lower", "its pitch is higher"),
        Trait(0.10, "its resonances are lower, as in a longer throat", "its resonances are higher"),
        Trait(0.055, "it is deeper, as an adult's is", "its pitch and resonances are high, as a child's are"),
        Trait(0.30, "its pitch is smoother than a person's, as a machine's is", "its pitch wavers more"),
        Trait(0.10, "its sounds hold still, as a tone's or a machine's do", "its vowels change more"),
    ),
    limit=1.6,
)


def voice_profile(waveform: Real[np.ndarray, " samples"], f0: Float[np.ndarray, " frames"]) -> Profile:
    """Of speech at 16 kHz and its pitch track: F0 every 10 ms, and 0 where unvoiced. All NaN without a voiced frame."""
    voiced = np.flatnonzero(f0 > 0)
    if not len(voiced):
        return Profile(_VOICE, np.full(len(_VOICE.each), np.nan))
    frames = sliding_window_view(np.pad(waveform, (0, _WINDOW)), _WINDOW)[::HOP]
    # The lower quartile is the voice at rest, without emphasis or the tracker's leaps.
    pitch = np.log(np.quantile(f0[voiced], 0.25) / _CHILD_PITCH_HZ)
    inside = np.flatnonzero(sliding_window_view(np.pad(f0 > 0, _REACH), 2 * _REACH + 1).all(axis=1))
    chosen = _louder(frames, inside if len(inside) else voiced)
    tract = np.log(_formants(_power(frames[chosen])) / _CHILD_FORMANT_HZ).mean()
    waver = change = np.nan
    if len(inside):
        before, after = chosen - _REACH, chosen + _REACH
        waver = np.median(np.abs(np.log2(f0[before] * f0[after] / f0[chosen] ** 2)))
        first, last = (np.log(_power(frames[each]) @ _BANDS) for each in (before, after))
        change = np.median((last - first).std(axis=1))
    liveliness = np.log(np.clip([waver / _LIVE_WAVER, change / _LIVE_CHANGE], _LIFELESS, 1))
    # A machine is no child.
    childlike = max(pitch + _FORMANT_WEIGHT * tract, 0) * np.exp(np.nansum(liveliness))
    return Profile(_VOICE, np.array([pitch, tract, childlike, *liveliness]))


def _louder(frames: np.ndarray, among: np.ndarray) -> np.ndarray:
    among = thinned(among, 8 * _MOST_FRAMES)
    levels = frames[among].var(axis=1, dtype=float)
    return thinned(among[levels >= np.median(levels)], _MOST_FRAMES)


def _power(frames: np.ndarray) -> Float[np.ndarray, "frames bins"]:
    scaled = frames / (np.abs(frames).max() or 1)
    return np.abs(np.fft.rfft(scaled * np.hanning(_WINDOW)[None], _FFT)) ** 2 + _FLOOR


def _formants(power: np.ndarray) -> Float[np.ndarray, "frames formants"]:
    """The lowest poles of an all-pole fit, as `gaitav.audio.formants` would cost a compilation."""
    band = _HZ <= _TOP_HZ
    lags = np.fft.irfft(power[:, band] * (_HZ[None, band] ** 2 + 100**2))[:, : _POLES + 1]  # pre-emphasised
    lags[:, 0] *= 1.0001  # keeps a pure tone's equations solvable
    toeplitz = lags[:, np.abs(np.subtract.outer(np.arange(_POLES), np.arange(_POLES)))]
    companion = np.tile(np.eye(_POLES, k=-1), (len(power), 1, 1))
    companion[:, 0] = np.linalg.solve(toeplitz, lags[:, 1:, None])[..., 0]
    hertz = np.angle(np.linalg.eigvals(companion)) * _TOP_HZ / np.pi
    return np.sort(np.where((_FORMANT_HZ[0] < hertz) & (hertz < _FORMANT_HZ[1]), hertz, _TOP_HZ))[
        :, :_FORMANTS
    ]
