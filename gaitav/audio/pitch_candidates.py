"""Each frame's candidate pitch periods: the peaks of a normalised cross-correlation.

The signal is band-limited and resampled to a few kHz, which leaves the low harmonics. With a
taper w, the correlation at lag k weighs each product `x[n] x[n + k]` by `v[n] = w[n] w[n + k]`:

    sum(v x[n] x[n + k]) / sqrt(sum(v x[n]^2) sum(v x[n + k]^2))

Unlike RAPT's, this is centred on the frame at every lag, and its three sums are matrix products.
Each lag blends the two tapers nearest to a little over twice its length, so that high voices get
sharp onsets and low voices get whole periods.
"""

import math
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from gaitav.audio.framing import Framing, Length, Rate, map_blocks, matmul, to_float, valid_samples, windows
from gaitav.audio.spectrum import cosine_transform, fft_size, squared_dft

__all__ = ["Candidates", "find_candidates"]

_NUM_CANDIDATES = 5
_CUTOFF_HZ = 900.0
_OVERSAMPLING = 2.2  # The new Nyquist frequency over the cutoff.
_FILTER_SECONDS = 0.020
_TAPER_SECONDS = 0.010
_TAPER_PERIODS = 2.0
_TAPER_RATIO = 1.7
_LAG_PENALTY = 0.05  # For each octave of lag, in ranking: a period's multiples correlate as well as it does.
_VOICING_BAND = 0.3  # Of the cutoff. Voicing shows in the fundamental's power; bursts and hiss lie higher.
_TINY = 1e-22  # Any smaller, and the gradient of its inverse root would overflow.


class Candidates(NamedTuple):
    octaves: Array  # (frames, candidates): log2 of the frequency in Hz
    heights: Array  # (frames, candidates): the correlation, best candidate first; -1 for none
    power: Array  # (frames, 1): of the lowest harmonics, close to the frame's centre; NaN if a sample is


def _hann(position: np.ndarray) -> np.ndarray:
    """1 at 0, and 0 beyond -1/2 and 1/2."""
    return np.cos(np.pi * np.clip(position, -0.5, 0.5)) ** 2


def _band_pass(offsets: np.ndarray, cutoff: float) -> np.ndarray:
    """Rows of filter taps at `offsets` seconds. Each sums to 0, so it blocks DC and weakens rumble."""
    low = np.sinc(2 * cutoff * offsets) * _hann(offsets * cutoff / 3)
    mean = _hann(offsets / _FILTER_SECONDS)
    return low / low.sum(axis=1, keepdims=True) - mean / mean.sum(axis=1, keepdims=True)


def _best_peaks(correlation: Array, roots: np.ndarray) -> tuple[Array, Array]:
    """Interpolates the peaks of (lags, frames), whose lags in seconds are `roots` squared."""
    before, middle, after = correlation[:-2], correlation[1:-1], correlation[2:]
    is_peak = (middle > before) & (middle >= after) & (middle > 0)
    offset = jnp.where(is_peak, after - before, 0) / jnp.maximum(4 * middle - 2 * (before + after), 1e-9)
    root = roots[1:-1, None].astype(np.float32) + offset * float(roots[1] - roots[0])
    octaves = jnp.log(root) * (-2 / math.log(2))
    height = middle + offset * (after - before) / 4
    scores = jnp.where(is_peak, height + _LAG_PENALTY * octaves, -1)

    # Repeated maxima are several times faster on a CPU than top_k or argmax.
    def next_best(ceiling: Array, _: None) -> tuple[Array, tuple[Array, Array]]:
        best = jnp.where(scores < ceiling[None], scores, -1).max(axis=0)
        return best, (jnp.where(scores == best[None], octaves, 0).max(axis=0), best)

    _, (found, best) = jax.lax.scan(next_best, jnp.full_like(scores[0], jnp.inf), length=_NUM_CANDIDATES)
    return found, jnp.where(best > 0, best - _LAG_PENALTY * found, -1)


class _Taper(NamedTuple):
    samples: slice  # The part of the frame under it.
    weights: np.ndarray
    dft_size: int
    first_lag: int
    to_lags: np.ndarray  # From its power spectrum to its share of the products, at the lags that it serves.


def _tapers(lags: np.ndarray, durations: np.ndarray) -> tuple[list[_Taper], np.ndarray]:
    """Tapers whose blend lasts `durations` at `lags`, both in samples, and the (lags, samples) weights v."""
    span = math.ceil(durations[-1])
    count = 1 + math.ceil(math.log(durations[-1] / durations[0], _TAPER_RATIO))
    widths = np.geomspace(durations[0], durations[-1], count)
    position = np.arange(span) - (span - 1) / 2
    tapers, pair_weights = [], np.zeros((len(lags), span))
    for width, corner in zip(widths, np.eye(count), strict=True):
        share = np.interp(durations, widths, corner)[:, None]
        weights = np.sqrt(_hann(position / width))
        pair_weights += share * weights * np.sqrt(_hann((position + lags[:, None]) / width))
        served = np.flatnonzero(share)
        crop = int((span - width) // 2)
        samples = slice(crop, span - crop)
        size = fft_size(math.ceil(span - 2 * crop + lags[served[-1]]))
        to_lags = share[served] * cosine_transform(lags[served], size // 2 + 1)
        tapers.append(
            _Taper(samples, weights[None, samples].astype(np.float32), size, int(served[0]), to_lags)
        )
    return tapers, pair_weights


def _correlate(frames: Array, tapers: list[_Taper], pair_weights: np.ndarray) -> tuple[Array, Array]:
    """The (lags, frames) correlations, and the (1, frames) power of the lowest harmonics."""
    spectra = [squared_dft(frames[:, taper.samples] * taper.weights, taper.dft_size) for taper in tapers]
    products = jnp.zeros((len(pair_weights), len(frames)), jnp.float32)
    for taper, spectrum in zip(tapers, spectra, strict=True):
        unserved = (taper.first_lag, len(products) - taper.first_lag - len(taper.to_lags))
        products += jnp.pad(matmul(taper.to_lags, spectrum), (unserved, (0, 0)))
    energies = matmul(np.vstack([pair_weights, pair_weights[:, ::-1]]), jnp.square(frames).T)
    earlier, later = jnp.split(jax.lax.rsqrt(jnp.maximum(energies, _TINY)), 2)
    low_band = 1 / (1 + np.linspace(0, _OVERSAMPLING / _VOICING_BAND, len(spectra[0])) ** 4)
    return products * earlier * later, matmul(low_band[None], spectra[0])


def find_candidates(
    waveform: Any, sample_rate: Rate, min_f0: float, max_f0: float, framing: Framing, length: Length
) -> Candidates:
    """The best few periods of every frame. The first and last samples repeat beyond the clip's ends."""
    size, hop = framing.samples(sample_rate)
    last_sample = valid_samples(waveform, length) - 1
    cutoff = min(max(_CUTOFF_HZ, 1.8 * max_f0), 0.4 * float(sample_rate))

    # A whole number of new samples in each hop makes resampling one matrix, whatever the sample rate.
    new_hop = math.ceil(2 * _OVERSAMPLING * cutoff * hop / sample_rate)
    step = float(hop / new_hop / sample_rate)

    # Even steps in the square root of the lag keep the peaks of high voices sharp enough to interpolate.
    spacing = 0.5 * step * math.sqrt(min_f0)
    roots = np.arange(max_f0**-0.5 - 2 * spacing, min_f0**-0.5 + 3 * spacing, spacing)
    tapers, pair_weights = _tapers(roots**2 / step, (_TAPER_SECONDS + _TAPER_PERIODS * roots**2) / step)
    span = pair_weights.shape[1]

    reach = math.ceil(_FILTER_SECONDS / 2 * sample_rate)
    lead, fraction = divmod((size - 1) / 2 - (span - 1) / 2 * hop / new_hop, 1)
    taps = (np.arange(hop + 2 * reach) - reach - fraction) / sample_rate
    resample = _band_pass(taps[None] - step * np.arange(new_hop)[:, None], cutoff)

    def analyse(first: Array, count: int) -> Candidates:
        hops = count + math.ceil(span / new_hop) - 1
        indices = first * hop + int(lead) - reach + jnp.arange(hops * hop + 2 * reach)
        source = waveform if len(waveform) else jnp.zeros(1, jnp.float32)
        samples = to_float(source.at[jnp.clip(indices, 0, last_sample)].get(mode="clip"))
        pieces = windows(samples, hop * jnp.arange(hops), len(taps))
        # Rounding would turn a constant into a faint pattern that repeats every hop: a false pitch.
        signal = matmul(resample, (pieces - pieces[:, reach, None]).T).T.ravel()
        frames = windows(signal, new_hop * jnp.arange(count), span)
        correlation, power = _correlate(frames, tapers, pair_weights)
        octaves, heights = _best_peaks(correlation, roots)
        power = jnp.where(jnp.isfinite(frames).all(axis=1)[None], power, jnp.nan)
        return Candidates(octaves.T, heights.T, power.T)

    return map_blocks(analyse, waveform, sample_rate, framing, length)
