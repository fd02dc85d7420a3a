"""How another lab's walk may differ from a training window: in pace, in vigour, and in how the sensor is worn."""

import functools
from collections.abc import Mapping
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from gaitav.gait.body_frame import BODY_RATE, GYROSCOPE, Walk

__all__ = ["Shift", "draw_shift", "shifted"]

_GRAVITY = 9.81
_SIDEWAYS = 3
_BY_SENSOR = np.where(GYROSCOPE, 1, -1).astype(np.float32)
# Quicker steps are longer too, so rotation and acceleration grow faster than the cadence and its square.
_PACE_POWERS = np.where(GYROSCOPE, 1.3, 2.2).astype(np.float32)[None]
_SLOWER = 0.3  # people slow down further than they speed up
_OFFSET_SHAPE = np.array([1, 0.4, 1], np.float32)  # a sensor moves around the body more than up or down
_TO_THE_FRONT = np.array([0, 0, 0.2], np.float32)  # metres
# The belly is no rigid body. On it, a sensor sways more with each stride, and less in between: log gains.
_FRONT_SWAY, _SWAY_SPREAD = np.array([0.7, -0.5], np.float32), 0.5
# Filters that keep the body's own movement, under about 6 Hz, and its sway once a stride.
_BODY_TAPS, _SWAY_TAPS = (1, 2, 3, 2, 1), tuple(np.hanning(29).tolist())
_SWAY_MAKE_UP = 1.5


class Shift(NamedTuple):
    """Factors of one and an offset of zero change nothing."""

    pace: Array  # on the cadence
    vigour: Array  # [6], on each channel
    offset: Array  # [3], of the sensor on the body, in metres
    coupling: Array  # [6], on each channel's fast vibrations
    sway: Array  # [2], on the sideways acceleration once a stride, and on its overtones


def draw_shift(key: Array, settings: Mapping[str, Array]) -> Shift:
    """`settings` has `WalkRecipe.traced`, and "on_thigh", which is 1 for a model of thighs and else 0."""
    chosen_key, amounts_key = jax.random.split(key)
    chosen = jax.random.bernoulli(chosen_key, settings["shifted_share"])
    pace, vigour, offset, coupling, sway = jnp.split(
        jax.random.normal(amounts_key, (10,)) * chosen, (1, 3, 6, 8)
    )
    # In fine-tuning, the new subjects show where on the belt the sensor is.
    belt = settings["belt_shift"] * chosen * (1 - settings["on_thigh"]) * ("start" not in settings)
    return Shift(
        jnp.exp(settings["pace_spread"] * (pace[0] - _SLOWER * jnp.abs(pace[0]))),
        jnp.exp(
            settings["vigour_spread"] * settings["on_thigh"] * (vigour[0] + 0.3 * vigour[1] * _BY_SENSOR)
        ),
        offset * settings["offset_metres"] * _OFFSET_SHAPE + belt * _TO_THE_FRONT,
        jnp.exp(settings["coupling_spread"] * (0.8 * coupling[0] + 0.6 * coupling[1] * _BY_SENSOR)),
        jnp.exp(belt * (_SWAY_SPREAD * sway + _FRONT_SWAY)),
    )


def shifted(walk: Walk, shift: Shift) -> Walk:
    """A window that was resampled at the shift's pace, with the rest of the shift.

    At r from a point of a rigid body that turns at w, the acceleration is larger by w' x r + w x (w x r).
    """
    gain = shift.pace**_PACE_POWERS * shift.vigour[None]
    signal = walk.signal * gain
    slow = _smoothed(signal, _BODY_TAPS)
    turning, offset = slow[:, :3], shift.offset[None]
    lever = jnp.cross(jnp.asarray(jnp.gradient(turning, 1 / BODY_RATE, axis=0)), offset)
    lever += jnp.cross(turning, jnp.cross(turning, offset))
    lever = jnp.pad(lever - lever.mean(axis=0, keepdims=True), [(0, 0), (3, 0)]) / _GRAVITY
    signal += lever + (shift.coupling - 1)[None] * (signal - slow)
    sway = _SWAY_MAKE_UP * _smoothed(signal[:, _SIDEWAYS], _SWAY_TAPS)
    overtones = _smoothed(signal[:, _SIDEWAYS], _BODY_TAPS) - sway
    signal = signal.at[:, _SIDEWAYS].add((shift.sway[0] - 1) * sway + (shift.sway[1] - 1) * overtones)
    return Walk(signal, walk.variability + 2 * jnp.log(gain))


def _smoothed(signal: Array, taps: tuple[float | int, ...]) -> Array:
    return jnp.matmul(_filter_matrix(len(signal), taps), signal)


@functools.cache
def _filter_matrix(length: int, taps: tuple[float | int, ...]) -> np.ndarray:
    """The ends are mirrored."""
    padded = np.pad(np.eye(length, dtype=np.float32), [(len(taps) // 2,) * 2, (0, 0)], "reflect")
    return np.lib.stride_tricks.sliding_window_view(padded, len(taps), axis=0) @ np.float32(
        np.divide(taps, sum(taps))
    )
