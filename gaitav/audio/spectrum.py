"""Power spectra of frames, and the auditory filter banks that sum them into bands."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from gaitav.audio.framing import Rate
from gaitav.errors import GaitavError

__all__ = [
    "POWER_FLOOR",
    "FilterBank",
    "bark",
    "cosine_transform",
    "dct_matrix",
    "equal_loudness",
    "fft_size",
    "filter_bank",
    "log_energy",
    "squared_dft",
    "windowed",
]

# Kaldi's floor, float32's epsilon on the int16 scale. It keeps the logarithm of silence finite.
POWER_FLOOR = float(np.finfo(np.float32).eps) / 2**30

_WINDOWS: dict[str, Callable] = {
    "hamming": np.hamming,
    "hann": np.hanning,
    "povey": lambda size: np.hanning(size) ** 0.85,
    "rectangular": np.ones,
}


class FilterBank(NamedTuple):
    weights: np.ndarray  # (bands, bins)
    centres: np.ndarray  # (bands,), in Hz


def fft_size(samples: int) -> int:
    """The first power of two that holds `samples`."""
    return 1 << (samples - 1).bit_length()


def _without_mean(frames: Array) -> Array:
    return frames - frames.mean(axis=1, keepdims=True)


def log_energy(frames: Float[Array, "frames samples"]) -> Float[Array, " frames"]:
    """The logarithm of each frame's sum of squares, after its mean is removed."""
    return jnp.log(jnp.maximum(jnp.square(_without_mean(frames)).sum(axis=1), POWER_FLOOR))


def squared_dft(frames: Float[Array, "frames samples"], size: int) -> Float[Array, "bins frames"]:
    """The squared magnitude of each frame's `size`-point DFT, from 0 to Nyquist."""
    spectrum = jnp.fft.rfft(frames, size)
    return (jnp.square(spectrum.real) + jnp.square(spectrum.imag)).T


def windowed(
    frames: Float[Array, "frames samples"], window: str, preemphasis: float | int, size: int | None = None
) -> Float[Array, "frames size"]:
    """Removes each frame's mean, pre-emphasises and windows it, and pads it with zeros to `size`."""
    if window not in _WINDOWS:
        raise GaitavError(f"window is {window!r}: it must be one of {', '.join(_WINDOWS)}")
    if not 0 <= preemphasis <= 1:
        raise GaitavError(f"preemphasis is {preemphasis}: it must be from 0 to 1")
    frames = _without_mean(frames)
    weights = _WINDOWS[window](frames.shape[1]).astype(np.float32)[None]
    first = (1 - preemphasis) * frames[:, :1] * weights[:, :1]
    rest = (frames[:, 1:] - preemphasis * frames[:, :-1]) * weights[:, 1:]
    # Updates in place vectorise on a CPU; a fused pad or concatenation does not.
    padded = jnp.zeros((len(frames), size or frames.shape[1]), frames.dtype)
    return jax.lax.dynamic_update_slice(jax.lax.dynamic_update_slice(padded, rest, (0, 1)), first, (0, 0))


def cosine_transform(lags: np.ndarray, bins: int) -> np.ndarray:
    """The matrix from a power spectrum, sampled from 0 to Nyquist, to its autocorrelation at `lags`."""
    matrix = np.cos(np.outer(lags, np.linspace(0, np.pi, bins))) / (bins - 1)
    matrix[:, [0, -1]] /= 2
    return matrix


def dct_matrix(count: int, bands: int) -> np.ndarray:
    """The first `count` rows of the orthonormal DCT-II."""
    matrix = np.cos(np.pi / bands * np.outer(np.arange(count), np.arange(bands) + 0.5))
    return matrix / np.linalg.norm(matrix, axis=1, keepdims=True)


def bark(hertz: np.ndarray | float) -> np.ndarray | float:
    """Schroeder's critical-band rate, which Hermansky uses."""
    return 6 * np.arcsinh(hertz / 600)


def equal_loudness(hertz: np.ndarray) -> np.ndarray:
    """Hermansky's approximation of the ear's sensitivity at about 40 dB, as a weight on power."""
    square = hertz**2
    return (square / (square + 1.6e5)) ** 2 * (square + 1.44e6) / (square + 9.61e6)


def _critical_bands(hertz: np.ndarray, count: int, low: float, high: float) -> FilterBank:
    centres = np.linspace(bark(low), bark(high), count + 2)[1:-1]
    below = centres[:, None] - bark(hertz)
    # Flat for one Bark, then falling 10 dB a Bark towards low frequencies and 25 dB towards high ones.
    weights = 10 ** np.minimum(0, np.minimum(0.5 - below, 2.5 * (below + 0.5)))
    return FilterBank(weights * ((below >= -1.3) & (below <= 2.5)), 600 * np.sinh(centres / 6))


def _mel_triangles(hertz: np.ndarray, count: int, low: float, high: float) -> FilterBank:
    edges, step = np.linspace(np.log1p(low / 700), np.log1p(high / 700), count + 2, retstep=True)
    weights = np.maximum(0, 1 - np.abs(edges[1:-1, None] - np.log1p(hertz / 700)) / step)
    return FilterBank(weights, 700 * np.expm1(edges[1:-1]))


def filter_bank(
    scale: str, count: int, size: int, sample_rate: Rate, low: float | int, high: float | int | None
) -> FilterBank:
    """`count` filters over a `size`-point DFT, evenly spaced on `scale` between `low` and `high` Hz."""
    builders = {"bark": _critical_bands, "mel": _mel_triangles}
    if scale not in builders:
        raise GaitavError(f"scale is {scale!r}: it must be one of {', '.join(builders)}")
    nyquist = sample_rate / 2
    top = nyquist if high is None else high
    if not 0 <= low < top <= nyquist:
        raise GaitavError(f"min_frequency {low} and max_frequency {top} must rise within 0 to {nyquist:g} Hz")
    if count < 1:
        raise GaitavError(f"num_bands is {count}: it must be at least 1")
    bank = builders[scale](np.fft.rfftfreq(size, 1 / sample_rate), count, float(low), float(top))
    if not bank.weights.any(axis=1).all():
        raise GaitavError(f"num_bands is {count}: too many for a {size}-point spectrum, so some are empty")
    return bank
