"""Units of acceleration and rotation. The signal decides where a header is silent, and checks what it says."""

import re

import numpy as np

from gaitav.errors import GaitavError
from gaitav.io.recordings import SAMPLE_RATE

__all__ = ["ACCELERATION_UNITS", "NO_GRAVITY", "ROTATION_UNITS", "acceleration_unit", "rotation_unit"]

ACCELERATION_UNITS = {"g": 1.0, "m/s^2": 1 / 9.80665, "mg": 1e-3}  # in g
ROTATION_UNITS = {"rad/s": 1.0, "deg/s": np.pi / 180}  # in rad/s
NO_GRAVITY = (
    "gravity was removed from the acceleration, and the model needs it to tell which way is up: export the raw "
    "or total acceleration, or name the zip or folder that also holds the gravity table"
)

_SPELLINGS = {
    "g": "g",
    "mg": "mg",
    "m/s^2": r"m\W?(/|s).*",
    "rad/s": "rad.*",
    "deg/s": r"(deg|d/s|dps|°|º).*",
}
_BLOCK = 2 * SAMPLE_RATE
_GRAVITY_RANGE = (0.75, 1.25)  # g
_MIN_STEADY_SHARE = 0.6  # of the acceleration's size that a block's mean holds
_MOVING = 0.07  # g, root mean square
# What a trunk keeps up for two seconds is under the first in rad/s, and any walk is over the second in deg/s.
_MAX_RADIANS, _MIN_DEGREES, _MAX_DEGREES = 4.0, 7.0, 1000.0


def acceleration_unit(values: np.ndarray, stated: str, given: str) -> str:
    """The unit in which the steady part of `[samples, 3]` is gravity.

    Args:
      stated: by the header, in any spelling.
      given: by the user, which overrules the header.
    """
    blocks = _blocks(values)
    steady = np.linalg.norm(blocks.mean(axis=1), axis=1)
    size = float(np.median(steady))
    if np.median(steady - _MIN_STEADY_SHARE * _sizes(blocks).mean(axis=1)) <= 0:
        raise GaitavError(NO_GRAVITY)
    low, high = _GRAVITY_RANGE
    fitting = next((unit for unit, scale in ACCELERATION_UNITS.items() if low < size * scale < high), None)
    if size < low:
        raise GaitavError(NO_GRAVITY)
    if not fitting:
        raise GaitavError(
            f"gravity reads {size:.3g}, which fits neither g nor m/s^2: export calibrated values"
        )
    claimed = given or _known(stated, ACCELERATION_UNITS)
    if claimed not in ("", fitting):
        raise GaitavError(
            f"the acceleration is said to be in {claimed}, but gravity reads {size:.3g}: "
            f"pass --acc_unit={fitting} if that is its unit"
        )
    return fitting


def rotation_unit(values: np.ndarray, acceleration: np.ndarray, stated: str, given: str) -> str:
    """The unit that makes the fastest sustained rotation human. `acceleration` is in g, at the same times."""
    if given:
        return given
    claimed = _known(stated, ROTATION_UNITS)
    moving = np.linalg.norm(_blocks(acceleration).std(axis=1), axis=1) > _MOVING
    if not moving.any():  # nothing will be judged
        return claimed or "rad/s"
    fastest = float(np.median(_sizes(_blocks(values)), axis=1)[moving].max())
    reading = f"the gyroscope reads up to {fastest:.3g}"
    if fastest > _MAX_DEGREES:
        raise GaitavError(f"{reading}, which fits neither rad/s nor deg/s: pass --ignore_gyroscope")
    fitting = "rad/s" if fastest < _MAX_RADIANS else "deg/s" if fastest > _MIN_DEGREES else claimed
    if not fitting:
        raise GaitavError(f"{reading}, in rad/s or deg/s: pass --gyro_unit=rad/s or --gyro_unit=deg/s")
    if claimed not in ("", fitting):
        raise GaitavError(
            f"{reading} while the sensor moves, which is unlike a walk in {claimed}: "
            f"pass --gyro_unit={fitting} or --gyro_unit={claimed} to say which is meant"
        )
    return fitting


def _known(spelling: str, units: dict[str, float]) -> str:
    return next((unit for unit in units if re.fullmatch(_SPELLINGS[unit], spelling)), "")


def _blocks(values: np.ndarray) -> np.ndarray:
    size = min(len(values), _BLOCK)
    return values[: len(values) // size * size].reshape(-1, size, 3)


def _sizes(blocks: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("...i,...i", blocks, blocks))
