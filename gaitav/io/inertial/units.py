"""Units of acceleration and rotation. The signal decides where a header is silent, and checks what it says."""

import numpy as np

from gaitav.errors import GaitavError
from gaitav.io.recordings import SAMPLE_RATE

__all__ = [
    "ACCELERATION_UNITS",
    "GRAVITY_RANGE",
    "MAX_RADIANS",
    "MIN_DEGREES",
    "MIN_STEADY_SHARE",
    "ROTATION_UNITS",
    "acceleration_unit",
    "gravity_size",
    "rotation_speeds",
    "rotation_unit",
    "unit_of_gravity",
]

ACCELERATION_UNITS = {"g": 1.0, "m/s^2": 1 / 9.80665, "mg": 1e-3}  # in g
ROTATION_UNITS = {"rad/s": 1.0, "deg/s": np.pi / 180, "mdeg/s": np.pi / 180_000}  # in rad/s
GRAVITY_RANGE = (0.75, 1.25)  # g
MIN_STEADY_SHARE = 0.6  # of the acceleration's size that a block's mean holds
# What a trunk keeps up for two seconds is under the first in rad/s, and any walk is over the second in deg/s.
MAX_RADIANS, MIN_DEGREES = 4.0, 7.0
_FULL_SCALE_RADIANS, _MAX_DEGREES = 35.0, 1000.0
_BLOCK, _MOMENT = 2 * SAMPLE_RATE, SAMPLE_RATE // 10
_MOST_BLOCKS = 2000  # are enough to find gravity
_MOVING, _BRISK = 0.07, 0.5  # g, root mean square


def gravity_size(values: np.ndarray) -> float:
    """What gravity reads in `[samples, 3]`, or 0 if it was removed.

    It is the steady part. A sensor that turns, as on a foot, has none; but whenever it is calm, it reads one size.
    """
    blocks = _blocks(values, _BLOCK)
    blocks = blocks[:: len(blocks) // _MOST_BLOCKS + 1]
    steady, sizes = _sizes(blocks.mean(axis=1)), _sizes(blocks)
    size = float(np.median(steady)) if np.median(steady - MIN_STEADY_SHARE * sizes.mean(axis=1)) > 0 else 0.0
    moments = _blocks(blocks.reshape(-1, 3), _MOMENT)
    unrest = _sizes(moments.std(axis=1))
    low, calm, high = np.quantile(
        _sizes(moments).mean(axis=1)[unrest <= np.quantile(unrest, 0.2)], [0.25, 0.5, 0.75]
    )
    if not unit_of_gravity(size) and high - low < 0.1 * calm and np.quantile(sizes, 0.05) > 0.4 * calm:
        size = float(calm)
    return size if size > GRAVITY_RANGE[0] else 0.0


def unit_of_gravity(size: float) -> str:
    """The unit in which gravity reads this size, or ""."""
    low, high = GRAVITY_RANGE
    return next((unit for unit, scale in ACCELERATION_UNITS.items() if low < size * scale < high), "")


def acceleration_unit(size: float, claimed: str) -> str:
    """The unit in which gravity reads `size`. It must be the one that the user or the header claims, if any."""
    if not (fitting := unit_of_gravity(size)):
        raise GaitavError(
            f"gravity reads {size:.4g}, which fits neither g nor m/s^2: export calibrated values, in either unit"
        )
    if claimed not in ("", fitting):
        raise GaitavError(
            f"the acceleration is said to be in {claimed}, but gravity reads {size:.3g}: "
            f"pass --acc_unit={fitting} if that is its unit"
        )
    return fitting


def rotation_speeds(values: np.ndarray, acceleration: np.ndarray) -> np.ndarray:
    """The sustained rotation in each block in which the sensor moves. `acceleration` is in g, at the same times.

    A foot turns faster than a trunk, and is shaken more. Its rotation is scaled down to a trunk's by that.
    """
    unrest = _sizes(_blocks(acceleration, _BLOCK).std(axis=1))
    moving = unrest > _MOVING
    return np.median(_sizes(_blocks(values, _BLOCK))[moving], axis=1) / np.maximum(unrest[moving] / _BRISK, 1)


def rotation_unit(values: np.ndarray, acceleration: np.ndarray, stated: str) -> str:
    """The stated unit if it makes the sustained rotation human, or else the only one that does."""
    if stated == "counts":
        raise GaitavError(
            "the gyroscope seems to be in counts, and not in rad/s or deg/s: export calibrated values, "
            "or pass --ignore_gyroscope; if it is in whole degrees, pass --gyro_unit=deg/s"
        )
    stated = stated if stated in ROTATION_UNITS else ""
    if not stated and _is_gravity(values):
        raise GaitavError(
            "the columns taken for the gyroscope keep the size of gravity: "
            "name them gravity_x, gravity_y and gravity_z, or pass --ignore_gyroscope"
        )
    speeds = rotation_speeds(values, acceleration) / (1000 if stated == "mdeg/s" else 1)
    if not len(speeds):  # nothing will be judged
        return stated or ("deg/s" if np.abs(values).max() > MIN_DEGREES else "rad/s")
    usual, fastest = float(np.median(speeds)), float(speeds.max())
    reading = f"the gyroscope keeps up about {fastest:.2g}"
    if fastest > _MAX_DEGREES and not stated:
        raise GaitavError(
            f"{reading}, which fits neither rad/s nor deg/s: export calibrated values, or pass --ignore_gyroscope"
        )
    degrees = usual > MIN_DEGREES or fastest > _FULL_SCALE_RADIANS
    fitting = "rad/s" if fastest < MAX_RADIANS else "deg/s" if degrees else ""
    if not (fitting or stated):
        raise GaitavError(f"{reading}, in rad/s or deg/s: pass --gyro_unit=rad/s or --gyro_unit=deg/s")
    if stated and not stated.endswith(fitting):
        raise GaitavError(
            f"{reading} while the sensor moves, which is unlike a walk in {stated}: "
            f"pass --gyro_unit={fitting} or --gyro_unit={stated} to say which is meant"
        )
    return stated or fitting


def _is_gravity(values: np.ndarray) -> bool:
    """Some apps call gravity gx, gy and gz, as others call the gyroscope."""
    low, high = np.quantile(_sizes(values[:: len(values) // 10**5 + 1]), [0.1, 0.9])
    return bool(high - low < 0.02 * high and unit_of_gravity(high))


def _blocks(values: np.ndarray, size: int) -> np.ndarray:
    size = min(len(values), size)
    return values[: len(values) // size * size].reshape(-1, size, 3)


def _sizes(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("...i,...i", vectors, vectors))
