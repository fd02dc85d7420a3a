"""The levelled grey head that `robust_face`, the paper's system and your own methods for faces take."""

import cv2
import numpy as np
from jaxtyping import Float32, Real, UInt8

from gaitav.vision.patches import cut_patch

__all__ = ["HEAD_EYES", "HEAD_SHAPE", "Head", "crop_head"]

HEAD_SHAPE = (112, 96)
"""Rows and columns: 3.5 by 3 eye distances, with the hairline, ears, jaw and neck."""

Head = Float32[np.ndarray, "112 96"]

_EYE_DISTANCE = 32
_BETWEEN_EYES = complex((HEAD_SHAPE[1] - 1) / 2, 40)
HEAD_EYES = np.array(
    [[_BETWEEN_EYES.real + side * _EYE_DISTANCE / 2, _BETWEEN_EYES.imag] for side in (-1, 1)]
)


def crop_head(image: UInt8[np.ndarray, "height width 3"], eyes: Real[np.ndarray, "2 2"]) -> Head:
    """The levelled head in grey levels from 0 to 1, for the `eyes` of a `Detection` or a `Face`."""
    left, right = eyes @ [1, 1j]
    step = (right - left) / _EYE_DISTANCE
    patch = cut_patch(image, (left + right) / 2 - step * _BETWEEN_EYES, step, HEAD_SHAPE[0])
    return cv2.cvtColor(patch[:, : HEAD_SHAPE[1]].astype(np.float32) / 255, cv2.COLOR_RGB2GRAY)
