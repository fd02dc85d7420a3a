"""Each frame's candidate pitch periods: the peaks of a normalised cross-correlation.

The signal is band-limited and resampled to a few kHz, which leaves the low harmonics. With a
taper w, the correlation at lag k weighs each product `x[n] x[n + k]` by `v[n] = w[n] w[n + k]`:

    sum(v x[n] x[n + k]) / sqrt(sum(v x[n]^2) sum(v x[n + k]^2))

Unlike RAPT's, this is centred on the frame at every lag, and its three sums are matrix products.
"""

import math
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from gaitav.audio.framing import Framing, Length, Rate, map_blocks, matmul, to_float, valid_samples, windows
from gaitav.audio.spectrum import cosine_transform, fft_size

__all__ = ["Candidates", "find_candidates"]

_NUM_CANDIDATES = 5
_CUTOFF_HZ = 1100.0
_FILTER_SECONDS = 0.020
_TAPER_SECONDS = 0.045
_LAG_PENALTY = 0.03  # For each octave of lag: every multiple of a period correlates as well as the period.
_TINY = 1e-30


class Candidates(NamedTuple):
    octaves: Array  # (frames, candidates): log2 of the frequency in Hz
    scores: Array  # (frames, candidates): the correlation less the lag penalty, best first; -1 for none
    power: Array  # (frames, 1): in the band, close to the frame's centre


def _hann(position: np.ndarray) -> np.ndarray:
    """1 at 0, and 0 beyond -1/2 and 1/2."""
    return np.cos(np.pi * np.clip(position, -0.5, 0.5)) ** 2


def _band_pass(offsets: np.ndarray, cutoff: float) -> np.ndarray:
    """Rows of filter taps at `offsets` seconds. Each sums to 0, so it blocks DC and weakens rumble."""
    low = np.sinc(2 * cutoff * offsets) * _hann(offsets * cutoff / 3)
    mean = _hann(offsets / _FILTER_SECONDS)
    return low / low.sum(axis=1, keepdims=True) - mean / mean.sum(axis=1, keepdims=True)


def _best_peaks(correlation: Array, roots: np.ndarray, max_f0: float) -> tuple[Array, Array]:
    """Interpolates the peaks of (lags, frames), whose lags in seconds are `roots` squared."""
    before, middle, after = correlation[:-2], correlation[1:-1], correlation[2:]
    is_peak = (middle > before) & (middle >= after) & (middle > 0)
    offset = jnp.where(is_peak, after - before, 0) / jnp.maximum(4 * middle - 2 * (before + after), 1e-9)
    root = roots[1:-1, None].astype(np.float32) + offset * float(roots[1] - roots[0])
    octaves = jnp.log(root) * (-2 / math.log(2))
    height = middle + offset * (after - before) / 4
    scores = jnp.where(is_peak, height - _LAG_PENALTY * (math.log2(max_f0) - octaves), -1)

    # Repeated maxima are several times faster on a CPU than top_k or argmax.
    def next_best(ceiling: Array, _: None) -> tuple[Array, tuple[Array, Array]]:
        best = jnp.where(scores < ceiling[None], scores, -1).max(axis=0)
        return best, (jnp.where(scores == best[None], octaves, 0).max(axis=0), best)

    return jax.lax.scan(next_best, jnp.full_like(scores[0], jnp.inf), length=_NUM_CANDIDATES)[1]


def find_candidates(
    waveform: Any, sample_rate: Rate, min_f0: float, max_f0: float, framing: Framing, length: Length
) -> Candidates:
    """The best few periods of every frame. The first and last samples repeat beyond the clip's ends."""
    size, hop = framing.samples(sample_rate)
    last_sample = valid_samples(waveform, length) - 1
    cutoff = min(max(_CUTOFF_HZ, 1.5 * max_f0), 0.4 * float(sample_rate))

    # A whole number of new samples in each hop makes resampling one matrix, whatever the sample rate.
    new_hop = math.ceil(3.6 * cutoff * hop / sample_rate)
    step = float(hop / new_hop / sample_rate)
    span = round(max(_TAPER_SECONDS, 2.7 / min_f0) / step)
    reach = math.ceil(_FILTER_SECONDS / 2 * sample_rate)
    lead, fraction = divmod((size - 1) / 2 - (span - 1) / 2 * hop / new_hop, 1)
    taps = (np.arange(hop + 2 * reach) - reach - fraction) / sample_rate
    resample = _band_pass(taps[None] - step * np.arange(new_hop)[:, None], cutoff)

    # Even steps in the square root of the lag keep the peaks of high voices sharp enough to interpolate.
    spacing = 0.5 * step * math.sqrt(min_f0)
    roots = np.arange(max_f0**-0.5 - 2 * spacing, min_f0**-0.5 + 3 * spacing, spacing)
    lags = roots**2 / step
    position = (np.arange(span) - (span - 1) / 2) / span
    taper = _hann(position)
    earlier = taper * _hann(position[None] + lags[:, None] / span)
    near_centre = _hann(position * span * step / 0.02)[None]
    dft_size = fft_size(span + math.ceil(lags[-1]))
    to_lags = cosine_transform(lags, dft_size // 2 + 1)

    def analyse(first: Array, count: int) -> Candidates:
        hops = count + math.ceil(span / new_hop) - 1
        indices = first * hop + int(lead) - reach + jnp.arange(hops * hop + 2 * reach)
        source = waveform if len(waveform) else jnp.zeros(1, jnp.float32)
        samples = to_float(source.at[jnp.clip(indices, 0, last_sample)].get(mode="clip"))
        pieces = windows(samples, hop * jnp.arange(hops), len(taps))
        # Rounding would turn a constant into a faint pattern that repeats every hop: a false pitch.
        signal = matmul(resample, (pieces - pieces[:, reach, None]).T).T.ravel()
        frames = windows(signal, new_hop * jnp.arange(count), span)

        dft = jnp.fft.rfft(frames * taper.astype(np.float32)[None], dft_size)
        products = matmul(to_lags, (jnp.square(dft.real) + jnp.square(dft.imag)).T)
        sums = matmul(np.concatenate([earlier, earlier[:, ::-1], near_centre]), jnp.square(frames).T)
        scale = jax.lax.rsqrt(jnp.maximum(sums[:-1], _TINY))
        octaves, scores = _best_peaks(products * scale[: len(lags)] * scale[len(lags) :], roots, max_f0)
        return Candidates(octaves.T, scores.T, sums[-1:].T)

    return map_blocks(analyse, waveform, sample_rate, framing, length)
