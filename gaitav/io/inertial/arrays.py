"""The checks that a file gets, for a walk that comes as an array."""

import math
from typing import Any

import numpy as np

from gaitav.errors import GaitavError
from gaitav.io.inertial.units import (
    ACCELERATION_UNITS,
    GRAVITY_RANGE,
    MAX_RADIANS,
    MIN_DEGREES,
    MIN_STEADY_SHARE,
    gravity_size,
    rotation_speeds,
    unit_of_gravity,
)

__all__ = ["check_walk", "walk_fault"]

_LAYOUT = (
    "[samples, 6], with Gx, Gy, Gz in rad/s and then Ax, Ay, Az in g, or [samples, 3] with the last three"
)


def walk_fault(signal: np.ndarray) -> str:
    """What `check_walk` would raise, or ""."""
    try:
        check_walk(signal)
    except GaitavError as error:
        return str(error)
    return ""


def check_walk(signal: Any) -> None:
    """Raises a `GaitavError` that says how to convert the array, unless it is a walk as the models take it.

    That is `[samples, 6]` at 100 Hz, with Gx, Gy, Gz in rad/s and then Ax, Ay, Az in g with gravity, or the last
    three alone. The rate cannot be checked.
    """
    values = np.asarray(signal)
    if values.ndim == 2 and values.shape[0] in (3, 6) and values.shape[1] > 6:
        raise GaitavError(
            f"a walk has the shape {list(values.shape)}, with its channels first: pass signal.T"
        )
    if values.ndim != 2 or values.shape[1] not in (3, 6) or not len(values):
        raise GaitavError(f"a walk has the shape {list(values.shape)}, and must be {_LAYOUT}")
    if values.dtype.kind in "cOSUMm":
        raise GaitavError(f"a walk holds {values.dtype}, and must hold real numbers")
    values = values.astype(float, copy=False)
    if _is_plainly_right(values):
        return
    if not (usable := (np.abs(values) < 1e15).all(axis=1)).all():
        raise GaitavError(
            f"a walk has a NaN or infinite value at sample {usable.argmin()}: cut it there, or fill a short gap"
        )
    _check_acceleration(values)
    speeds = rotation_speeds(values[:, :3], values[:, 3:]) if values.shape[1] == 6 else np.empty(0)
    if len(speeds) and (usual := np.median(speeds)) > MIN_DEGREES:
        raise GaitavError(
            f"a walk's gyroscope keeps reading {usual:.3g}, as in deg/s, and must be in rad/s: "
            "convert the first three channels with np.radians"
        )


def _is_plainly_right(values: np.ndarray) -> bool:
    """Two sums, which spare nearly every walk the medians. NaN fails each comparison."""
    means = (np.einsum("ij->j", values) / len(values)).tolist()
    powers = (np.einsum("ij,ij->j", values, values) / len(values)).tolist()
    steady, size = math.hypot(*means[-3:]), math.sqrt(sum(powers[-3:]))
    low, high = GRAVITY_RANGE
    return low < steady < high and steady > MIN_STEADY_SHARE * size and sum(powers[:-3]) < MAX_RADIANS**2


def _check_acceleration(values: np.ndarray) -> None:
    size = gravity_size(values[:, -3:])
    if (unit := unit_of_gravity(size)) == "g":
        return
    if values.shape[1] == 6 and unit_of_gravity(gravity_size(values[:, :3])):
        raise GaitavError(
            "a walk has its acceleration first, where the gyroscope belongs: pass signal[:, [3, 4, 5, 0, 1, 2]]"
        )
    if unit:
        raise GaitavError(
            f"a walk's acceleration is in {unit}, and must be in g: "
            f"divide the last three channels by {1 / ACCELERATION_UNITS[unit]:g}"
        )
    if size:
        raise GaitavError(f"gravity reads {size:.4g} in a walk's last three channels: convert them to g")
    raise GaitavError(
        "a walk's last three channels hold no gravity, and the model needs it to tell which way is up: "
        "pass the raw or total acceleration in g, or add gravity back"
    )
