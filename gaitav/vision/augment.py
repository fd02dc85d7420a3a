"""Random walls, framing, focus, light and grain for an aligned crop, to train with.

They share no code with the conditions that experiments test in (`gaitav.vision.degrade`), which spoil a whole
photo before its face is found.
"""

import cv2
import numpy as np
from jaxtyping import Float

__all__ = ["spoil_crop"]

Crop = Float[np.ndarray, "height width"]

_WALL_SHARE = 0.5
_WALL_TOLERANCE = 0.12  # in grey levels from 0 to 1
_CUT_SHARE = 0.35
_MAX_CUT_PIXELS = 17
# Standard deviations, about those of the eye detector's errors.
_TURN_DEGREES = 1.7
_LOG_ZOOM = 0.04
_SHIFT_PIXELS = 0.8
_BLUR_PIXELS = (0.1, 2.0)
_MAX_LOG_LIGHT = 0.8
_LOG_GAMMA = 0.2
_GRAIN_PIXELS = (0.3, 1.3)
_MAX_GRAIN = 0.07  # of the mean grey level


def _repainted(rng: np.random.Generator, crop: np.ndarray) -> np.ndarray:
    """Gives another shade to whatever lies around the face and looks like the crop's two sides.

    A studio's wall is the same behind everyone, so a head's outline would always be darker on the inside.
    """
    height, width = crop.shape
    y, x = np.ogrid[:height, :width]
    from_face = np.square((x / width - 0.495) / 0.27) + np.square((y / height - 0.535) / 0.445)
    wall = np.median(crop[: round(0.715 * height), [0, -1]])  # above the shoulders
    share = np.clip((from_face - 1) / 0.3, 0, 1) * np.exp(-(((crop - wall) / _WALL_TOLERANCE) ** 4))
    paint = cv2.resize(rng.uniform(0, 1) * rng.uniform(0.5, 1.2, (4, 4)), (width, height))
    return (crop + share * (paint - crop)).astype(np.float32)


def _cut_off(rng: np.random.Generator, crop: np.ndarray) -> np.ndarray:
    """As from a tightly framed portrait, past whose border a crop repeats the edge."""
    top, bottom, left, right = rng.integers(_MAX_CUT_PIXELS + 1, size=4)
    kept = crop[top : len(crop) - bottom, left : crop.shape[1] - right]
    return np.pad(kept, ((top, bottom), (left, right)), "edge")


def spoil_crop(rng: np.random.Generator, crop: Crop) -> Crop:
    """A head misaligned, blurred, in patchy light, retoned and grainy; at times cut off, or by another wall."""
    if rng.random() < _WALL_SHARE:
        crop = _repainted(rng, crop)
    if rng.random() < _CUT_SHARE:
        crop = _cut_off(rng, crop)
    size = crop.shape[::-1]
    middle = (size[0] / 2, size[1] / 2)
    move = cv2.getRotationMatrix2D(middle, rng.normal(0, _TURN_DEGREES), rng.lognormal(0, _LOG_ZOOM))
    move[:, 2] = move[:, 2] + rng.normal(0, _SHIFT_PIXELS, 2)
    moved = cv2.warpAffine(crop, move, size, borderMode=cv2.BORDER_REPLICATE)
    soft = cv2.GaussianBlur(moved, (0, 0), rng.uniform(*_BLUR_PIXELS))
    patches = rng.normal(0, rng.uniform(0, _MAX_LOG_LIGHT), (4, 4))
    lit = soft ** rng.lognormal(0, _LOG_GAMMA) * np.exp(
        cv2.resize(patches, size, interpolation=cv2.INTER_CUBIC)
    )
    grain = cv2.GaussianBlur(rng.standard_normal(crop.shape), (0, 0), rng.uniform(*_GRAIN_PIXELS))
    grainy = lit + grain * (rng.uniform(0, _MAX_GRAIN) * lit.mean() / grain.std())
    return grainy.clip(0, None).astype(np.float32)
