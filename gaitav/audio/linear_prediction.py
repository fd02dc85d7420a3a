"""All-pole models. Coefficients run along the first axis, so that each step is vectorised over frames."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float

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
from gaitav.audio.spectrum import POWER_FLOOR, cosine_transform, windowed
from gaitav.errors import GaitavError

__all__ = ["AllPole", "all_pole_cepstrum", "fit_frames", "fit_spectrum", "levinson", "lpc"]

# Rounding can push a reflection coefficient of a pure tone past 1, and the model out of stability.
_MAX_REFLECTION = 1 - 5e-6


class AllPole(NamedTuple):
    """The power spectrum `error / |A(z)|^2`, where `A(z) = sum(coefficients[k] z^-k)` starts with 1."""

    coefficients: Array
    error: Array


def _delayed(values: Array) -> Array:
    return jnp.concatenate([jnp.zeros_like(values[:1]), values[:-1]])


def _lattice_stage(forward: Array, delayed: Array, reflection: Array) -> tuple[Array, Array]:
    """One order higher: the same step serves prediction errors and the filters that make them."""
    return forward + reflection[None] * delayed, delayed + reflection[None] * forward


def levinson(autocorrelation: Float[ArrayLike, "lags *batch"]) -> AllPole:
    """Solves the normal equations of linear prediction by the Levinson-Durbin recursion.

    Lags 0 to the order run along the first axis, and so do the coefficients. `A(z)` is always stable.

    >>> levinson(jnp.array([1.0, 0.5])).coefficients.tolist()
    [1.0, -0.5]
    """
    lags = jnp.asarray(autocorrelation)
    power = jnp.maximum(lags[0], POWER_FLOOR)
    lags = lags / power[None]

    def raise_order(state: tuple[Array, Array, Array], _: None) -> tuple[tuple[Array, Array, Array], None]:
        forward, backward, error = state
        delayed = _delayed(backward)
        reflection = jnp.clip(-(delayed * lags).sum(axis=0) / error, -_MAX_REFLECTION, _MAX_REFLECTION)
        error = jnp.maximum(error * (1 - reflection**2), 1e-12)
        return (*_lattice_stage(forward, delayed, reflection), error), None

    one = jnp.zeros_like(lags).at[0].set(1)
    (coefficients, _, error), _ = jax.lax.scan(raise_order, (one, one, one[0]), length=len(lags) - 1)
    return AllPole(coefficients, error * power)


def fit_spectrum(power: Float[Array, "bins frames"], order: int) -> AllPole:
    """Fits a model to each power spectrum, whose bins are taken to span 0 to Nyquist."""
    if not 1 <= order < len(power):
        raise GaitavError(f"order is {order}: it must be from 1 to {len(power) - 1} at these settings")
    return levinson(matmul(cosine_transform(np.arange(order + 1), len(power)), power))


def fit_frames(frames: Float[Array, "frames samples"], order: int) -> AllPole:
    """Fits a model to each windowed frame by the autocorrelation method, in its lattice form.

    Forming the autocorrelation would square the condition number, and in float32 that costs some
    frames of real speech all but one digit. The lattice works on the prediction errors instead.
    """
    if not 1 <= order < frames.shape[1]:
        raise GaitavError(f"order is {order}: it must be from 1 to {frames.shape[1] - 1} at these settings")

    def raise_order(state: tuple[tuple[Array, Array], ...], _: None) -> tuple[Any, None]:
        errors, filters = ((forward, _delayed(backward)) for forward, backward in state)
        energy = jnp.maximum(jnp.square(errors[0]).sum(axis=0), POWER_FLOOR)
        reflection = jnp.clip(
            -(errors[0] * errors[1]).sum(axis=0) / energy, -_MAX_REFLECTION, _MAX_REFLECTION
        )
        return (_lattice_stage(*errors, reflection), _lattice_stage(*filters, reflection)), None

    signal = jnp.pad(frames.T, ((0, order), (0, 0)))
    one = jnp.zeros_like(signal[: order + 1]).at[0].set(1)
    (errors, filters), _ = jax.lax.scan(raise_order, ((signal, signal), (one, one)), length=order)
    return AllPole(filters[0], jnp.maximum(jnp.square(errors[0]).sum(axis=0), POWER_FLOOR))


def all_pole_cepstrum(model: AllPole, count: int) -> Float[Array, "count *batch"]:
    """c0 = log(error), then the cepstrum of 1 / A(z), which goes on past the model's order."""
    tail = model.coefficients[1:]

    def ramp(size: int) -> Array:
        return jnp.arange(1, size + 1, dtype=tail.dtype).reshape(size, *[1] * (tail.ndim - 1))

    # n c[n] is the impulse response of z A'(z) / A(z): a long division, one term a step.
    def divide(remainder: Array, _: None) -> tuple[Array, Array]:
        shifted = jnp.concatenate([remainder[1:], jnp.zeros_like(remainder[:1])])
        return shifted - remainder[:1] * tail, remainder[0]

    _, terms = jax.lax.scan(divide, -ramp(len(tail)) * tail, length=count - 1)
    return jnp.concatenate([jnp.log(model.error)[None], terms / ramp(count - 1)])


@compiled
def lpc(
    waveform: Waveform,
    sample_rate: Rate,
    order: int = 12,
    *,
    window: str = "hamming",
    preemphasis: float | int = 0.97,
    framing: Framing = DEFAULT_FRAMING,
    length: Length = None,
) -> AllPole:
    """Each frame's linear predictor, by the autocorrelation method.

    The arguments are those of `plp`.

    Returns:
        `coefficients`, (frames, order + 1), in the convention of `scipy.signal.lfilter`, and
        `error`, (frames,), the energy that they leave unpredicted.
    """

    def analyse(frames: Array) -> tuple[Array, Array]:
        model = fit_frames(windowed(frames, window, preemphasis), order)
        return model.coefficients.T, model.error[:, None]

    coefficients, error = map_frames(analyse, waveform, sample_rate, framing, length)
    return AllPole(coefficients, error[:, 0])
