"""The faces of one file: colour crops for a network, their profile, and levelled grey heads on demand."""

import functools
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from jaxtyping import UInt8

from gaitav.profiles import Profile, Trait, Traits
from gaitav.vision.detect import place_eyes
from gaitav.vision.head_crops import crop_head
from gaitav.vision.search import Photo, Place, cut_face

__all__ = ["CROP_PIXELS", "Faces", "crop_profile"]

CROP_PIXELS, _CROP_FRAME = 72, 1.25  # in sides of the face; FairFace shows no more
_KEPT_PIXELS, _KEPT_FRAME = 512, 3.2  # of a larger photo, for the head
_ENOUGH_PIXELS = 48
_MIDDLE = np.s_[14:62, 18:54]  # from the brows to the mouth
_SHADED, _SHARP = 0.25, 0.16  # Nearly all photos have more, and how much more tells only of the camera.

_CROP = Traits(
    "face crop",
    (
        Trait(0.25, "it is only a few pixels wide", "it has more pixels"),
        Trait(0.06, "it is blurred, or enlarged from a few pixels", "it is sharper"),
        Trait(0.31, "it is flat, as a drawing is", "it has more shading, as a photo has"),
    ),
    limit=1.5,
)


class Faces(Sequence[np.ndarray]):
    """As a sequence, the levelled heads of `crop_head`. They cost ten times a crop, so they wait until they are read.

    Args:
      found: each face's photo and place.
      eyes: each one's, if they are known.
    """

    def __init__(self, found: Sequence[tuple[Photo, Place]], eyes: Sequence[np.ndarray] = ()) -> None:
        self.crops = np.stack([cut_face(*each, _CROP_FRAME, CROP_PIXELS) for each in found])
        self.sides = np.array([place.side for _, place in found])
        self._found, self._eyes = found if eyes else [_surroundings(*each) for each in found], eyes

    def __len__(self) -> int:
        return len(self.crops)

    def __getitem__(self, index: Any) -> Any:
        return self._heads[index]

    @functools.cached_property
    def _heads(self) -> list[np.ndarray]:
        eyes = self._eyes or [place_eyes(*each) for each in self._found]
        return [crop_head(photo, own) for (photo, _), own in zip(self._found, eyes, strict=True)]


def crop_profile(faces: Faces) -> Profile:
    """Whether a camera took the faces, and resolved them. No trait measures a shade of skin, a pose or a shape."""
    size = np.log(np.minimum(faces.sides / _ENOUGH_PIXELS, 1))
    return Profile(_CROP, np.r_[size.mean(), np.mean(list(map(_texture, faces.crops)), axis=0)])


def _texture(crop: UInt8[np.ndarray, "72 72 3"]) -> tuple[float, float]:
    grey = cv2.cvtColor(crop.astype(np.float32), cv2.COLOR_RGB2GRAY)
    fine, middle, coarse = (cv2.GaussianBlur(grey, (0, 0), width) for width in (0.7, 1.4, 5.0))
    sharpness = ((fine - middle)[_MIDDLE].std() + 1e-3) / ((middle - coarse)[_MIDDLE].std() + 1e-3)
    # A drawing fills much of a face with one colour, so a fifth of its pixels lie in a narrow range of grey.
    levels = np.sort(grey[_MIDDLE], axis=None)
    shading = (levels[len(levels) // 5 :] - levels[: -(len(levels) // 5)]).min() / (levels.std() + 1)
    return float(np.log(min(sharpness, _SHARP))), float(np.log(np.clip(shading, 0.02, _SHADED)))


def _surroundings(photo: Photo, place: Place) -> tuple[Photo, Place]:
    """So that a batch does not keep its whole photos alive."""
    if photo.size <= 3 * (2 * _KEPT_PIXELS) ** 2:
        return photo, place
    middle = (_KEPT_PIXELS - 1) / 2 * (1 + 1j)
    kept = place._replace(centre=middle, top_edge=complex(_KEPT_PIXELS / _KEPT_FRAME))
    return cut_face(photo, place, _KEPT_FRAME, _KEPT_PIXELS), kept
