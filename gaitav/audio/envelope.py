"""Cepstra of the vocal tract alone: the spectrum is smoothed over one harmonic before its logarithm is taken."""

import math

import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float

from gaitav.audio import spectrum
from gaitav.audio.framing import DEFAULT_FRAMING, Length, Rate, Waveform, map_frames, matmul

__all__ = ["NUM_CEPSTRA", "envelope_cepstra"]

NUM_CEPSTRA = 16
_BANDS = 28
_BAND_HZ = (250.0, 3600.0)  # What a telephone and an 8 kHz file both keep, nearly.
_MAX_F0 = 500.0
_DEPTH = 1e-6  # Codecs empty the valleys of a spectrum, so none counts as deeper than 60 dB.


def envelope_cepstra(
    waveform: Waveform, sample_rate: Rate, f0: Float[ArrayLike, " frames"], *, length: Length = None
) -> Float[Array, "frames cepstra"]:
    """Mel cepstra 1 to 16 of each frame's power spectrum, averaged over a width of `f0` hertz.

    Plain cepstra of a high voice follow its harmonics, and so say again what its pitch says. The average spans
    one harmonic, wherever it is centred. Where `f0` is 0 nothing is smoothed.
    """
    size = spectrum.fft_size(DEFAULT_FRAMING.samples(sample_rate)[0])

    def power_of(frames: Array) -> Array:
        return spectrum.squared_dft(spectrum.windowed(frames, "hamming", 0), size).T

    power = map_frames(power_of, waveform, sample_rate, DEFAULT_FRAMING, length)
    half_width = jnp.asarray(f0)[:, None] * (size / sample_rate / 2)
    reach = math.ceil(_MAX_F0 * size / sample_rate / 2)
    padded = jnp.pad(power, ((0, 0), (reach, reach)), "reflect")
    smooth = sum(
        jnp.clip(half_width + 0.5 - abs(k), 0, 1) * padded[:, reach + k :][:, : power.shape[1]]
        for k in range(-reach, reach + 1)
    )
    bank = spectrum.filter_bank("mel", _BANDS, size, sample_rate, *_BAND_HZ).weights
    bands = matmul(bank / bank.sum(axis=1, keepdims=True), jnp.asarray(smooth).T)
    levels = jnp.log(bands + _DEPTH * bands.max(axis=0, keepdims=True) + spectrum.POWER_FLOOR)
    return matmul(spectrum.dct_matrix(NUM_CEPSTRA + 1, _BANDS)[1:], levels).T
