"""PLP, mel-frequency and linear-prediction cepstra."""

import math
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from gaitav.audio import spectrum
from gaitav.audio.framing import (
    DEFAULT_FRAMING,
    Framing,
    Length,
    Rate,
    Waveform,
    compiled,
    map_frames,
    matmul,
)
from gaitav.audio.linear_prediction import all_pole_cepstrum, fit_frames, fit_spectrum
from gaitav.errors import GaitavError

__all__ = ["KALDI_MFCC", "KALDI_PLP", "log_mel", "lpcc", "mfcc", "plp"]

KALDI_MFCC: Mapping[str, Any] = MappingProxyType(
    {
        "num_bands": 23,
        "min_frequency": 20.0,
        "window": "povey",
        "preemphasis": 0.97,
        "lifter": 22,
        "use_energy": True,
        "gain": 32768.0,
    }
)
"""`mfcc(waveform, sample_rate, **KALDI_MFCC)` is `compute-mfcc-feats --dither=0`."""

KALDI_PLP: Mapping[str, Any] = MappingProxyType({**KALDI_MFCC, "scale": "mel", "compression": 0.33333})
"""`plp(waveform, sample_rate, **KALDI_PLP)` is `compute-plp-feats --dither=0`."""


def _check(num_coefficients: int, gain: float | int = 1) -> None:
    if num_coefficients < 1:
        raise GaitavError(f"num_coefficients is {num_coefficients}: it counts c0, so it must be at least 1")
    if gain <= 0:
        raise GaitavError(f"gain is {gain}: it must be positive")


def _band_power(frames: Array, bank: spectrum.FilterBank, window: str, preemphasis: float | int) -> Array:
    size = spectrum.fft_size(frames.shape[1])
    power = spectrum.squared_dft(spectrum.windowed(frames, window, preemphasis, size), size)
    return jnp.maximum(matmul(bank.weights, power), spectrum.POWER_FLOOR)


def _finish(cepstra: Array, c0: Array, lifter: float | int) -> Array:
    """(coefficients, frames) to (frames, coefficients), with `c0` put in and the rest liftered."""
    index = np.arange(len(cepstra))
    weights = 1 + lifter / 2 * np.sin(np.pi * index / (lifter or 1))
    return jnp.where(index[:, None] == 0, c0[None], cepstra * weights.astype(np.float32)[:, None]).T


@compiled
def plp(
    waveform: Waveform,
    sample_rate: Rate,
    num_coefficients: int = 13,
    *,
    order: int | None = None,
    scale: str = "bark",
    num_bands: int | None = None,
    min_frequency: float | int = 0.0,
    max_frequency: float | int | None = None,
    compression: float = 1 / 3,
    window: str = "hamming",
    preemphasis: float | int = 0.0,
    lifter: float | int = 0,
    use_energy: bool = False,
    gain: float | int = 1.0,
    framing: Framing = DEFAULT_FRAMING,
    length: Length = None,
) -> Float[Array, "frames coefficients"]:
    """Perceptual linear prediction cepstra (Hermansky, J. Acoust. Soc. Am. 87, 1990).

    An all-pole model is fitted to the auditory spectrum `(E(b) sum_f W(b, f) P(f)) ** compression`,
    where P is a frame's power spectrum, W the critical bands and E the equal-loudness curve.
    Column 0 is c0, the only one that depends on the recording's level. `**KALDI_PLP` gives
    Kaldi's variant, which has mel triangles, pre-emphasis and a lifter.

    >>> plp(jnp.zeros(16000), 16000, 20)[:, 1:].shape  # 19 coefficients without c0
    (98, 19)

    Args:
        waveform: One channel, as floats with full scale 1, or as int16 or int32 PCM.
        sample_rate: In Hz. Like all arguments but `waveform` and `length`, it is static under `jit`.
        num_coefficients: The number of columns, c0 included.
        order: The model's order; by default `num_coefficients - 1`.
        scale: "bark" for Hermansky's critical bands, or "mel" for triangles.
        num_bands: The number of filters; by default one a Bark, or `order` if that is more.
            The first and last are repeated to stand for the spectrum's two ends.
        min_frequency: The low end of the filter bank, in Hz.
        max_frequency: Its high end; by default Nyquist.
        compression: The exponent from intensity to loudness.
        window: "hamming", "hann", "povey" or "rectangular".
        preemphasis: `a` in `x[n] - a x[n - 1]`.
        lifter: `L` in the weight `1 + L / 2 sin(pi n / L)` on coefficient n; 0 for none.
        use_energy: Whether c0 gives way to the log energy of the frame before windowing.
        gain: A factor on the waveform, which moves only column 0. Kaldi's samples are 32768 times ours.
        framing: The frames' duration and shift.
        length: How many samples are not padding. Frames that reach past it are zero.
    """
    _check(num_coefficients, gain)
    size = spectrum.fft_size(framing.samples(sample_rate)[0])
    poles = max(1, num_coefficients - 1) if order is None else order
    if num_bands is None:
        barks = spectrum.bark(float(max_frequency or sample_rate / 2)) - spectrum.bark(float(min_frequency))
        num_bands = max(math.ceil(barks) - 1, poles)
    bank = spectrum.filter_bank(scale, num_bands, size, sample_rate, min_frequency, max_frequency)
    bank = spectrum.FilterBank(*(np.concatenate([part[:1], part, part[-1:]]) for part in bank))
    sensitivity = spectrum.equal_loudness(bank.centres).astype(np.float32)[:, None]

    def analyse(frames: Array) -> Array:
        intensity = sensitivity * _band_power(frames, bank, window, preemphasis)
        loudness = jnp.exp(compression * jnp.log(intensity))  # Unlike a power, these vectorise on a CPU.
        cepstra = all_pole_cepstrum(fit_spectrum(loudness, poles), num_coefficients)
        c0, slope = (spectrum.log_energy(frames), 1.0) if use_energy else (cepstra[0], compression)
        return _finish(cepstra, c0 + slope * 2 * math.log(gain), lifter)

    return map_frames(analyse, waveform, sample_rate, framing, length)


@compiled
def mfcc(
    waveform: Waveform,
    sample_rate: Rate,
    num_coefficients: int = 13,
    *,
    num_bands: int | None = None,
    min_frequency: float | int = 20.0,
    max_frequency: float | int | None = None,
    window: str = "hamming",
    preemphasis: float | int = 0.97,
    lifter: float | int = 0,
    use_energy: bool = False,
    gain: float | int = 1.0,
    framing: Framing = DEFAULT_FRAMING,
    length: Length = None,
) -> Float[Array, "frames coefficients"]:
    """Mel-frequency cepstra: the orthonormal DCT-II of the natural log of mel-band powers.

    The arguments are those of `plp`. There are 23 bands by default, or `num_coefficients` if that
    is more. The triangles are HTK's and Kaldi's (of height 1, and straight on the mel scale), not
    librosa's. `**KALDI_MFCC` gives Kaldi's defaults.

    >>> mfcc(jnp.zeros(16000), 16000).shape
    (98, 13)
    """
    _check(num_coefficients, gain)
    bands = max(23, num_coefficients) if num_bands is None else num_bands
    if num_coefficients > bands:
        raise GaitavError(f"num_coefficients is {num_coefficients}: it cannot exceed num_bands, {bands}")
    size = spectrum.fft_size(framing.samples(sample_rate)[0])
    bank = spectrum.filter_bank("mel", bands, size, sample_rate, min_frequency, max_frequency)
    dct = spectrum.dct_matrix(num_coefficients, bands)

    def analyse(frames: Array) -> Array:
        cepstra = matmul(dct, jnp.log(_band_power(frames, bank, window, preemphasis)))
        c0, slope = (spectrum.log_energy(frames), 1.0) if use_energy else (cepstra[0], math.sqrt(bands))
        return _finish(cepstra, c0 + slope * 2 * math.log(gain), lifter)

    return map_frames(analyse, waveform, sample_rate, framing, length)


@compiled
def log_mel(
    waveform: Waveform,
    sample_rate: Rate,
    num_bands: int = 40,
    *,
    min_frequency: float | int = 20.0,
    max_frequency: float | int | None = None,
    window: str = "hamming",
    preemphasis: float | int = 0.97,
    framing: Framing = DEFAULT_FRAMING,
    length: Length = None,
) -> Float[Array, "frames bands"]:
    """The natural log of the mel-band powers, which `mfcc` transforms. The arguments are those of `mfcc`.

    >>> log_mel(jnp.zeros(16000), 16000).shape
    (98, 40)
    """
    size = spectrum.fft_size(framing.samples(sample_rate)[0])
    bank = spectrum.filter_bank("mel", num_bands, size, sample_rate, min_frequency, max_frequency)

    def analyse(frames: Array) -> Array:
        return jnp.log(_band_power(frames, bank, window, preemphasis)).T

    return map_frames(analyse, waveform, sample_rate, framing, length)


@compiled
def lpcc(
    waveform: Waveform,
    sample_rate: Rate,
    num_coefficients: int = 13,
    *,
    order: int | None = None,
    window: str = "hamming",
    preemphasis: float | int = 0.97,
    lifter: float | int = 0,
    framing: Framing = DEFAULT_FRAMING,
    length: Length = None,
) -> Float[Array, "frames coefficients"]:
    """The cepstra of each frame's linear predictor (see `lpc`); c0 is the log of its error.

    The arguments are those of `plp`.

    >>> lpcc(jnp.zeros(16000), 16000).shape
    (98, 13)
    """
    _check(num_coefficients)
    poles = max(1, num_coefficients - 1) if order is None else order

    def analyse(frames: Array) -> Array:
        model = fit_frames(spectrum.windowed(frames, window, preemphasis), poles)
        cepstra = all_pole_cepstrum(model, num_coefficients)
        return _finish(cepstra, cepstra[0], lifter)

    return map_frames(analyse, waveform, sample_rate, framing, length)
