"""Solves an SVM's dual by sequential minimal optimisation, with LIBSVM's choice of pairs and its stopping rule.

Each step is a few vectorised passes over a precomputed kernel, which makes it several times as fast as LIBSVM's.

Reference: Fan, Chen and Lin, "Working set selection using second order information for training SVM", 2005.
"""

import contextlib
import queue
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from gaitav.cores import usable_cores
from gaitav.kernels import kernel_factors

__all__ = ["solve_dual"]

_TOLERANCE, _MOST_STEPS = 1e-3, 10**7
_ROW_STEP, _WIDTH_STEP = 512, 48  # padding, so that problems of like size share a compilation
_MOST_KERNELS = 4  # in memory at once
_MOST_SINGLE_COST = 100  # Past it, float32 would lose the small steps of a large weight.


def solve_dual(
    x: Float[np.ndarray, "n d"], signed_costs: Sequence[np.ndarray], gamma: float
) -> list[tuple[np.ndarray, float]]:
    """The weight of each row and the intercept, for each of `signed_costs`: a row's C, negative in the first class.

    The kernel is RBF, or linear for a gamma of 0. Threads may call it at once.
    """
    spare = -len(x) % _ROW_STEP
    centred = x - x.mean(axis=0, keepdims=True)  # which changes no distance, and spares float32's digits
    factors = kernel_factors(centred, centred, gamma) if gamma else (x, x)
    padded = [
        np.pad(each, [(0, spare), (0, -each.shape[1] % _WIDTH_STEP)]).astype(np.float32) for each in factors
    ]
    with _free_device() as device:
        kernel, solutions = _kernel(*jax.device_put(padded, device), bool(gamma)), []
        for costs in signed_costs:
            is_large = bool(np.abs(costs).max() > _MOST_SINGLE_COST)
            with jax.enable_x64(is_large):
                given = np.pad(costs, (0, spare)).astype(np.float64 if is_large else np.float32)
                weights, intercept = _solve(kernel, given)
                solutions.append((np.array(weights, np.float64)[: len(x)], float(intercept)))
    return solutions


@contextlib.contextmanager
def _free_device() -> Iterator[Any]:
    device = _free_devices().get()
    try:
        yield device
    finally:
        _free_devices().put(device)


@cache
def _free_devices() -> queue.SimpleQueue:
    """The processor's, where JAX may use it: an accelerator gains nothing on so many small steps."""
    try:
        devices = jax.local_devices(backend="cpu")
    except RuntimeError:
        devices = jax.local_devices()
    free: queue.SimpleQueue = queue.SimpleQueue()
    for slot in range(min(usable_cores(), _MOST_KERNELS)):
        free.put(devices[slot % len(devices)])
    return free


@jax.jit(static_argnums=2)
def _kernel(first: Array, second: Array, is_radial: bool) -> Array:
    products = jnp.matmul(first, second.T, precision="highest")
    return jnp.exp(products) if is_radial else products


@jax.jit
def _solve(kernel: Array, costs: Array) -> tuple[Array, Array]:
    """A residual is a row's label less its score. Each step moves weight to the largest, from one that is smaller."""
    low, high, diagonal = jnp.minimum(costs, 0), jnp.maximum(costs, 0), jnp.diagonal(kernel)

    def step(state: tuple) -> tuple:
        weights, residuals, _, count = state
        top, i = _maximum(jnp.where(weights < high, residuals, -jnp.inf))
        gaps = jnp.where(weights > low, top - residuals, 0)
        _, j = _maximum(jnp.where(gaps > 0, gaps**2 / _curvature(diagonal[i], diagonal, kernel[i]), 0))
        wanted = jnp.maximum(top - residuals[j], 0) / _curvature(diagonal[i], diagonal[j], kernel[i, j])
        moved = jnp.minimum(wanted, jnp.minimum(high[i] - weights[i], weights[j] - low[j])).clip(0)
        weights = weights.at[i].add(moved).at[j].add(-moved)
        return weights, residuals - moved * (kernel[i] - kernel[j]), gaps.max(), count + 1

    start = jnp.zeros_like(costs), jnp.sign(costs), jnp.ones((), costs.dtype), 0
    weights, residuals, *_ = jax.lax.while_loop(
        lambda state: (state[2] > _TOLERANCE) & (state[3] < _MOST_STEPS), step, start
    )
    slack = 1e-4 * jnp.abs(weights).max()  # rounding leaves some just short of a bound
    may_rise, may_fall = weights < high - slack, weights > low + slack
    between = (
        residuals.max(where=may_rise, initial=-jnp.inf) + residuals.min(where=may_fall, initial=jnp.inf)
    ) / 2
    on_margin = may_rise & may_fall
    return weights, jnp.where(on_margin.any(), residuals.mean(where=on_margin), between)


def _curvature(first: Array, second: Array, between: Array) -> Array:
    return jnp.maximum(first + second - 2 * between, 1e-12)


def _maximum(values: Array) -> tuple[Array, Array]:
    """And its first place. Two plain maxima are several times as fast on a CPU as `argmax`."""
    top, places = values.max(), np.arange(len(values), dtype=np.float32)
    return top, (-jnp.where(values == top, -places, -jnp.inf).max()).astype(jnp.int32)
