"""Suppresses steady noise in the lower half of a clip's band, and measures how far the clip rises above it."""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from gaitav.audio.framing import (
    DEFAULT_FRAMING,
    Length,
    Rate,
    Waveform,
    compiled,
    matmul,
    to_float,
    valid_samples,
    windows,
)

__all__ = ["Denoised", "suppress_noise"]

_HOP_SECONDS = 0.012
_OVERLAP = 4  # Windows of 48 ms resolve the harmonics of a low voice.
_POOL_FRAMES = 8
_NEARBY_POOLS = 15
_MINIMUM_TO_MEAN = 2.0  # The quietest nearby pool of a steady noise has about half its mean power.
_OVERSUBTRACTION = 1.4
_LEAST_GAIN = 0.25
_RUMBLE_HZ = 150.0
_SPEECH_BAND_HZ = (200.0, 2000.0)
_TINY = 1e-20


class Denoised(NamedTuple):
    waveform: Array
    """At half the sample rate."""
    rise_db: Array
    """For each frame of the default framing, its power from 200 to 2,000 Hz over that of the noise."""


def _moving_mean(values: Array, shape: tuple[int, int]) -> Array:
    return jax.lax.reduce_window(values, 0.0, jax.lax.add, shape, (1, 1), "SAME") / math.prod(shape)


def _noise_power(power: Array, whole: Array) -> Array:
    """Minimum statistics: in each bin, the quietest tenth of a second within 1.5 s."""
    spare = -len(power) % _POOL_FRAMES
    counted = jnp.pad(whole, (0, spare)).reshape(-1, _POOL_FRAMES, 1)
    pools = jnp.pad(power, ((0, spare), (0, 0))).reshape(-1, _POOL_FRAMES, power.shape[1])
    means = jnp.where(counted.all(axis=1), _moving_mean(pools.mean(axis=1), (1, 5)), jnp.inf)
    least = jax.lax.reduce_window(means, jnp.inf, jax.lax.min, (2 * _NEARBY_POOLS + 1, 1), (1, 1), "SAME")
    noise = _MINIMUM_TO_MEAN * jnp.where(jnp.isfinite(least), least, 0)
    return noise.repeat(_POOL_FRAMES, axis=0)[: len(power)]


def _overlap_add(frames: Array) -> Array:
    parts, hops = frames.reshape(len(frames), _OVERLAP, -1), len(frames) - _OVERLAP + 1
    return jnp.stack([parts[_OVERLAP - 1 - k :][:hops, k] for k in range(_OVERLAP)]).sum(axis=0).ravel()


@compiled
def suppress_noise(waveform: Waveform, sample_rate: Rate, *, length: Length = None) -> Denoised:
    """Spectral subtraction: each bin of a short-time spectrum gets the gain `max(1 - 1.4 noise / power, 0.25)`.

    Rumble below 150 Hz is weakened too. Only the lower half of the band comes back, which halves the work of
    what follows. The whole spectrogram is held, so give it seconds of sound, not hours.

    >>> suppress_noise(jnp.zeros(16000), 16000).waveform.shape
    (8000,)

    The arguments are those of `plp`.
    """
    valid = valid_samples(waveform, length)
    waveform = jnp.asarray(waveform)
    hop = 2 * round(_HOP_SECONDS * sample_rate / 2)
    size, lead = _OVERLAP * hop, (_OVERLAP - 1) * hop
    starts = hop * jnp.arange(math.ceil(len(waveform) / hop) + _OVERLAP - 1)
    samples = jnp.where(jnp.arange(len(waveform)) < valid, to_float(waveform), 0)
    window = np.hanning(size + 1)[None, :-1].astype(np.float32)
    padded = jnp.pad(samples, (lead, size))
    spectra = jnp.fft.rfft(windows(padded, starts, size) * window)[:, : size // 4 + 1]
    # Digital silence, like padding, says nothing about the noise under the speech beside it.
    sounding = windows(padded, hop * jnp.arange(len(starts) + _OVERLAP - 1), hop).any(axis=1)
    whole = windows(sounding, jnp.arange(len(starts)), _OVERLAP).all(axis=1)
    hertz = np.arange(spectra.shape[1])[None] * sample_rate / size

    power = jnp.square(spectra.real) + jnp.square(spectra.imag)
    noise = _noise_power(power, whole) + _TINY
    power = _moving_mean(power, (3, 1)) + _TINY
    high_pass = (hertz**2 / np.hypot(hertz**2, _RUMBLE_HZ**2)).astype(np.float32)
    gain = jnp.maximum(1 - _OVERSUBTRACTION * noise / power, _LEAST_GAIN) * high_pass
    # Squared Hann windows add up to 3/2, and the shorter inverse transform doubles the samples.
    cleaned = _overlap_add(jnp.fft.irfft(spectra * gain) * window[:, ::2] / 3)

    band = (hertz >= _SPEECH_BAND_HZ[0]) & (hertz <= _SPEECH_BAND_HZ[1])
    rise_db = 10 * (jnp.log10(matmul(band, power.T)) - jnp.log10(matmul(band, noise.T)))[0]
    times = DEFAULT_FRAMING.times(DEFAULT_FRAMING.count(len(waveform), sample_rate), sample_rate)
    nearest = jnp.round((times * sample_rate + lead - size / 2) / hop).astype(int)
    return Denoised(cleaned[: len(waveform) // 2], rise_db[nearest])
