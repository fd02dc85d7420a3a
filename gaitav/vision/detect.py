"""Places the eyes of a face that the search found: YuNet gives them roughly, and each then moves to its pupil.

Points and turns are complex numbers here: `x + iy`, and `zoom * exp(i angle)`.
"""

from typing import NamedTuple

import cv2
import numpy as np
from jaxtyping import Float

from gaitav.vision.patches import cut_patch
from gaitav.vision.search import Photo, Place, find_main_faces, look_at

__all__ = ["Detection", "detect_face", "place_eyes", "place_of_eyes"]

# YuNet's eyes are off by up to a fifth of their distance, depending on the face's size. At this one they have no bias.
_LOOK_FRAME, _LOOK_SIDE = 0.9, 160
_USUAL_EYES = np.array([-0.2 - 0.19j, 0.2 - 0.19j])  # from a place's centre, in its top edges
_LEAST_DISTANCE = 0.25  # in sides of the face. A profile's eyes are closer, and give neither scale nor tilt.
_PIXELS_A_SIDE = 120  # of the face, which puts its eyes about 48 pixels apart
_PUPIL, _SURROUNDINGS, _REACH = 1.5, 10.0, 2.5  # Gaussians' widths, in those pixels
_OFFSETS = np.arange(-24, 25) + 1j * np.arange(-24, 25)[:, None]
_STEPS = 2


class Detection(NamedTuple):
    """Where a face is."""

    eyes: Float[np.ndarray, "2 2"]
    """(x, y) of the eye on the left of an upright picture, then of the other. Pixel centres are whole."""
    score: float
    """The detector's confidence, from 0.75 to 1."""
    others: int
    """How many more faces the search saw that are at least a third as large."""


def detect_face(image: np.ndarray) -> Detection | None:
    """The largest face in an RGB `uint8` image, at any tilt, or `None`."""
    places = find_main_faces(image)
    return Detection(place_eyes(image, places[0]), places[0].score, len(places) - 1) if places else None


def place_eyes(photo: Photo, place: Place) -> Float[np.ndarray, "2 2"]:
    """The `eyes` of a `Detection`, within the photo. Those of a profile, and hidden ones, are rough."""
    first = _rough_eyes(photo, place, mirrored=False)
    # The second look is levelled on the first, because YuNet understates a tilt.
    second = _rough_eyes(photo, place._replace(top_edge=place.side * _direction(first)), mirrored=True)
    across, distance = _direction(second), (abs(first[1] - first[0]) + abs(second[1] - second[0])) / 2
    rough = (first + second).mean() / 2 + np.array([-0.5, 0.5]) * distance * across
    eyes = np.array([_pupil(photo, eye, across * place.side / _PIXELS_A_SIDE) for eye in rough])
    xy = np.column_stack([eyes.real, eyes.imag])
    middle = xy.mean(0, keepdims=True)
    return xy + middle.clip(0.5, np.array(photo.shape[1::-1]) - 1.5) - middle


def place_of_eyes(eyes: np.ndarray) -> Place:
    """Where a frontal face with these eyes usually is."""
    left, right = eyes @ [1, 1j]
    top_edge = complex((right - left) / (_USUAL_EYES[1] - _USUAL_EYES[0]))
    return Place(complex(left - top_edge * _USUAL_EYES[0]), top_edge, 1.0, 1.0)


def _rough_eyes(photo: Photo, place: Place, mirrored: bool) -> np.ndarray:
    seen = look_at(photo, place, _LOOK_FRAME, _LOOK_SIDE, mirrored)
    if seen is None or ((seen.eyes[1] - seen.eyes[0]) / place.top_edge).real < _LEAST_DISTANCE:
        return place.centre + place.top_edge * _USUAL_EYES
    return seen.eyes


def _direction(eyes: np.ndarray) -> complex:
    return complex(np.exp(1j * np.angle(eyes[1] - eyes[0])))


def _pupil(photo: Photo, eye: complex, step: complex) -> complex:
    """Mean shift from `eye` to the nearest spot that is darker than its surroundings, in any light."""
    patch = cut_patch(photo, eye + step * _OFFSETS[0, 0], step, len(_OFFSETS))
    grey = cv2.cvtColor(patch.astype(np.float32), cv2.COLOR_RGB2GRAY)
    levels = np.log(grey + 0.1 * grey.mean() + 1e-3)
    around, spot = (cv2.GaussianBlur(levels, (0, 0), width) for width in (_SURROUNDINGS, _PUPIL))
    darkness, shift = np.maximum(around - spot, 0) ** 2 + 1e-6, 0j
    for _ in range(_STEPS):
        weights = darkness * np.exp(-0.5 * (abs(_OFFSETS - shift) / _REACH) ** 2)
        shift = (weights * _OFFSETS).sum() / weights.sum()
    return eye + step * shift
