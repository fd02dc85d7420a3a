"""Finds a face and its eyes: YuNet proposes, dlib places the eyes, and YuNet checks the levelled face.

Points and turns are complex numbers here: `x + iy`, and `zoom * exp(i angle)`.
"""

from typing import NamedTuple

import cv2
import numpy as np
from jaxtyping import Float

from gaitav.vision.models import candidates, eye_corners
from gaitav.vision.patches import check_image, cut_patch, inside, shrink

__all__ = ["Detection", "detect_face"]

_SEARCH_SIDES = (160, 640)
_RELIABLE_SIDE = 20  # Smaller faces are often missed, so a larger one may have been too.
_MAX_CANDIDATES = 4
_TURNS = np.exp(1j * np.radians([0, -60, 60, -120, 120, 180]))  # dlib copes with 45 degrees either way.
_SURE_SCORE = 0.9
_FACE_SCORE = 0.85
_MAX_PASSES = 3
_MIN_EYE_PIXELS = 6
_MAX_DRIFT = 0.06  # From one pass to the next, in eye distances.
_MAX_DISAGREEMENT = 0.3  # Between the two models' eyes, in eye distances.

_PATCH, _BOX = 192, 120
# A face's proportions, in eye distances.
_BOX_SIDE = 2.5
_BOX_BELOW_EYES = 0.4
_PUPILS_ABOVE_CORNERS = 0.05


class Detection(NamedTuple):
    """Where a face is."""

    eyes: Float[np.ndarray, "2 2"]
    """(x, y) of the eye on the left of an upright picture, then of the other. Pixel centres are whole."""
    score: float
    """The detector's confidence, from 0.85 to 1."""
    others: int
    """How many more faces the search saw. It may miss those that are far smaller."""


def detect_face(image: np.ndarray) -> Detection | None:
    """The largest face in an RGB `uint8` image, at any tilt, or `None`."""
    check_image(image)
    found = None
    for side in _SEARCH_SIDES:
        factor = max(max(image.shape[:2]) / side, 1.0)
        proposed = candidates(_stretch(shrink(image, factor)), f"search {side}")
        for number, candidate in enumerate(proposed[:_MAX_CANDIDATES]):
            centre = complex(*(candidate.centre + 0.5) * factor - 0.5)
            eyes, score = _examine(image, centre, candidate.side * factor)
            if score >= _FACE_SCORE and inside(image, eyes.mean()):
                others = sum(other.score >= _FACE_SCORE for other in proposed[number + 1 :])
                found = Detection(np.column_stack([eyes.real, eyes.imag]), score, others)
                if candidate.side >= _RELIABLE_SIDE:
                    return found
                break
        if factor == 1:
            break
    return found


def _examine(image: np.ndarray, centre: complex, side: float) -> tuple[np.ndarray, float]:
    """The eyes and score of the most convincing way up of a candidate."""
    tried = []
    for turn in _TURNS:
        tried.append(_settle(image, centre, side * turn))
        if tried[-1][1] >= _SURE_SCORE:
            break
    return max(tried, key=lambda attempt: attempt[1])


def _settle(image: np.ndarray, centre: complex, top_edge: complex) -> tuple[np.ndarray, float]:
    """Places the eyes, levels the patch on them and repeats. On a face they stay put; elsewhere they wander."""
    eyes = np.full(2, np.inf)
    for _ in range(_MAX_PASSES):
        step = top_edge / _BOX
        origin = centre - step * _PATCH / 2 * (1 + 1j)
        patch = _stretch(cut_patch(image, origin, step, _PATCH))
        in_patch = _place_eyes(patch)
        previous, eyes = eyes, origin + step * in_patch
        line = eyes[1] - eyes[0]
        if abs(line) < _MIN_EYE_PIXELS:
            break
        if abs(eyes - previous).max() < _MAX_DRIFT * abs(line):
            return eyes, _check(patch, in_patch)
        centre, top_edge = eyes.mean() + 1j * _BOX_BELOW_EYES * line, _BOX_SIDE * line
    return eyes, 0.0


def _place_eyes(patch: np.ndarray) -> np.ndarray:
    margin = (_PATCH - _BOX) // 2
    eyes = eye_corners(cv2.cvtColor(patch, cv2.COLOR_RGB2GRAY), margin, margin, _BOX).mean(1) @ [1, 1j]
    return eyes - 1j * _PUPILS_ABOVE_CORNERS * (eyes[1] - eyes[0])


def _check(patch: np.ndarray, eyes: np.ndarray) -> float:
    """YuNet's score for a face with these eyes, or 0 if it sees none. dlib finds eyes in anything."""
    tolerance = _MAX_DISAGREEMENT * abs(eyes[1] - eyes[0])
    seen = candidates(shrink(patch, 2.0), "check")
    return max(
        (face.score for face in seen if abs(2 * face.eyes @ [1, 1j] - eyes).max() < tolerance), default=0.0
    )


def _stretch(image: np.ndarray) -> np.ndarray:
    """Both models were trained on well-lit photos."""
    return cv2.normalize(image, np.empty_like(image), 0, 255, cv2.NORM_MINMAX)
