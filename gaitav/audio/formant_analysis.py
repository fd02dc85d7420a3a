"""Formants, from the roots of a linear predictor."""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Complex, Float

from gaitav.audio.framing import DEFAULT_FRAMING, Framing, Length, Rate, Waveform, compiled, map_frames
from gaitav.audio.linear_prediction import fit_spectrum
from gaitav.audio.spectrum import fft_size, squared_dft, windowed
from gaitav.errors import GaitavError

__all__ = ["Formants", "formants", "polynomial_roots"]

_ROOT_ITERATIONS = 16
_EDGE_HZ = 90.0  # Poles this near to either end of the band model the spectrum's tilt.
_PREEMPHASIS_HZ = 50.0


class Formants(NamedTuple):
    """Both are (frames, formants), in Hz, lowest formant first; 0 where a frame has too few."""

    frequencies: Array
    bandwidths: Array


def _reciprocal(z: Array) -> Array:
    """1 / z, but 0 at 0."""
    scale = 1 / jnp.maximum(z.real**2 + z.imag**2, 1e-18)
    return jax.lax.complex(z.real * scale, -z.imag * scale)


def polynomial_roots(coefficients: Float[Array, "terms frames"]) -> Complex[Array, "terms-1 frames"]:
    """All roots of stable polynomials, highest power first, by the Aberth-Ehrlich iteration.

    It is arithmetic alone, so unlike `jnp.roots` it runs on every device.
    """
    degree, count = len(coefficients) - 1, coefficients.shape[1]

    def value_and_slope(polynomial: Array, z: Array) -> tuple[Array, Array]:
        def horner(state: tuple[Array, Array], term: Array) -> tuple[tuple[Array, Array], None]:
            return (state[0] * z + term[None], state[1] * z + state[0]), None

        return jax.lax.scan(horner, (jnp.zeros_like(z), jnp.zeros_like(z)), polynomial)[0]

    def improve(z: Array, polynomial: Array) -> Array:
        value, slope = value_and_slope(polynomial, z)
        repulsion = _reciprocal(z[None] - z[:, None]).sum(axis=0)
        return z - value * jax.lax.stop_gradient(_reciprocal(slope - value * repulsion))

    # The start is not symmetric about the real axis: conjugate guesses could never part for real roots.
    circle = 0.9 * np.exp(2j * np.pi * (np.arange(degree) + 0.35) / degree)
    start = jnp.broadcast_to(circle.astype(np.complex64)[:, None], (degree, count))
    fixed = jax.lax.stop_gradient(coefficients)
    roots = jax.lax.fori_loop(0, _ROOT_ITERATIONS + degree // 4, lambda _, z: improve(z, fixed), start)
    # At a root, the derivative of one more step is the root's own (the implicit function theorem).
    return improve(roots, coefficients)


@compiled
def formants(
    waveform: Waveform,
    sample_rate: Rate,
    num_formants: int = 4,
    *,
    max_frequency: float | int = 5500.0,
    max_bandwidth: float | int = 1000.0,
    order: int | None = None,
    window: str = "hamming",
    framing: Framing = DEFAULT_FRAMING,
    length: Length = None,
) -> Formants:
    """The lowest resonances of the vocal tract in each frame, with their bandwidths.

    An all-pole model is fitted to the pre-emphasised spectrum below `max_frequency` (Makhoul's
    selective linear prediction), so the result hardly depends on the sample rate. A pole at
    `r exp(i w)` has frequency `w F / pi` and bandwidth `-2 F log(r) / pi`, where F is that ceiling.
    Frames are independent, and only voiced ones mean much.

    >>> formants(jnp.zeros(16000), 16000).frequencies.shape
    (98, 4)

    Args:
        num_formants: The number of columns.
        max_frequency: The ceiling in Hz, or Nyquist if that is lower.
        max_bandwidth: Broader poles, in Hz, are not formants.
        order: By default, a pair of poles for each 1,100 Hz and one for the tilt.

    The other arguments are those of `plp`.
    """
    size = fft_size(2 * framing.samples(sample_rate)[0])
    top_bin = min(round(max_frequency / sample_rate * size), size // 2)
    ceiling = float(top_bin * sample_rate / size)
    poles = 2 * round(ceiling / 1100) + 2 if order is None else order
    if not 1 <= num_formants <= poles // 2:
        raise GaitavError(
            f"num_formants is {num_formants}: a model of order {poles} holds from 1 to {poles // 2}. "
            "Raise max_frequency or order for more"
        )
    preemphasis = math.exp(-2 * math.pi * _PREEMPHASIS_HZ / sample_rate)

    def analyse(frames: Array) -> Formants:
        power = squared_dft(windowed(frames, window, preemphasis, size), size)[: top_bin + 1]
        roots = polynomial_roots(fit_spectrum(power, poles).coefficients)
        roots = jnp.where(jnp.abs(roots) > 1e-3, roots, 1e-3)  # Silence has all its roots at 0.
        frequency = jnp.angle(roots) * (ceiling / math.pi)
        bandwidth = jnp.abs(jnp.log(jnp.abs(roots))) * (2 * ceiling / math.pi)
        resonant = (frequency > _EDGE_HZ) & (frequency < ceiling - _EDGE_HZ) & (bandwidth < max_bandwidth)
        rank = (resonant[:, None] & (frequency[:, None] < frequency[None])).sum(axis=0)
        chosen = resonant[None] & (rank[None] == jnp.arange(num_formants)[:, None, None])
        found = (jnp.where(chosen, part[None], 0).max(axis=1) for part in (frequency, bandwidth))
        return Formants(*(jnp.where(jnp.isfinite(power[:1]), part, jnp.nan).T for part in found))

    return map_frames(analyse, waveform, sample_rate, framing, length)
