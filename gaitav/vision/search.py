"""Finds the faces in a photo, in any pose and however tightly it is cropped, with YuNet alone.

Points and turns are complex numbers here: `x + iy`, and `zoom * exp(i angle)`.
"""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from jaxtyping import Complex, UInt8

from gaitav.vision.patches import check_image, cut_patch, inside, shrink
from gaitav.vision.yunet import Candidate, candidates

__all__ = ["Photo", "Place", "Sighting", "cut_face", "find_all_faces", "find_main_faces", "look_at"]

Photo = UInt8[np.ndarray, "height width 3"]

_SEARCH_SIDES = (64, 192, 640)  # of the photo, in pixels
_CROWD_SIDE = 1600
_RELIABLE_SIDE = 30  # Beside a face of so many pixels, one a third as large is still seen.
_RIVAL = 1 / 3  # of the largest face's side
_FILLING_SIDE = 44  # in the first search, which then is a close look already
_LOOK_SIDE, _LOOK_FRAME = 64, 1.2  # in pixels, and in sides of the face
_SURE_SCORE, _FACE_SCORE = 0.86, 0.75
_UPRIGHT_SCORE = 0.915  # A face that is upside down, or tilted by 30 degrees, still scores up to 0.91.
_TURN_GAIN = 0.015  # of score, which a turn must bring
_TURNS = np.exp(1j * np.radians([180, 90, -90, 45, -45, 135, -135]))
_LEVEL = np.radians(12)
_MOST_LOOKS, _MOST_DOUBTFUL, _MOST_FACES = 3, 4, 1000


class Place(NamedTuple):
    """Where a face is, in the photo's pixels."""

    centre: complex
    top_edge: complex  # from left to right, of an upright face's square
    tallness: float  # its box's height over its width
    score: float

    @property
    def side(self) -> float:
        return abs(self.top_edge)

    def box(self, photo_shape: tuple[int, ...]) -> tuple[int, int, int, int]:
        """Left, top, width and height, within the photo."""
        size = self.side * self.tallness ** np.array([-0.5, 0.5])
        half = (size[::-1] if abs(self.top_edge.imag) > abs(self.top_edge.real) else size) / 2
        centre = np.array([self.centre.real, self.centre.imag]) + 0.5
        start, stop = (np.clip(centre + each, 0, photo_shape[1::-1]).round() for each in (-half, half))
        left, top, width, height = map(int, [*start, *(stop - start)])
        return left, top, width, height


class Sighting(NamedTuple):
    """What one close look saw."""

    place: Place
    eyes: Complex[np.ndarray, " 2"]  # rough


def find_main_faces(photo: np.ndarray) -> list[Place]:
    """The largest face, then those that are at least a third as large. The search ends as soon as it has seen them."""
    check_image(photo)
    found: list[Place] = []
    for factor, found in _searches(photo, _SEARCH_SIDES):
        if found and found[0].side >= _RELIABLE_SIDE * factor:
            break
    return [place for place in found if place.side >= _RIVAL * found[0].side]


def find_all_faces(photo: np.ndarray) -> list[Place]:
    """Largest first, down to about a hundredth of the photo's longer side."""
    check_image(photo)
    return list(_searches(photo, (*_SEARCH_SIDES, _CROWD_SIDE)))[-1][1]


def cut_face(photo: Photo, place: Place, frame: float, pixels: int) -> UInt8[np.ndarray, "pixels pixels 3"]:
    """The upright square around a face, `frame` times as wide as it. The photo's edges are repeated."""
    origin, step = _grid(place, frame, pixels)
    return cut_patch(photo, origin, step, pixels)


def look_at(photo: Photo, place: Place, frame: float, pixels: int, mirrored: bool = False) -> Sighting | None:
    """The face as YuNet sees it in what `cut_face` gives, or in its mirror image."""
    patch, (origin, step) = _stretched(cut_face(photo, place, frame, pixels)), _grid(place, frame, pixels)
    for seen in candidates(patch[:, ::-1] if mirrored else patch, f"look {pixels}"):
        seen = seen.mirrored(pixels) if mirrored else seen
        if _same(found := _placed(seen, origin, step), place) and found.side > place.side / 2:
            return Sighting(found, origin + step * (seen.eyes @ [1, 1j]))
    return None


def _searches(photo: Photo, sides: tuple[int, ...]) -> Iterator[tuple[float, list[Place]]]:
    """After each ever finer search: how far it shrank the photo, and all faces so far, largest first."""
    found: list[Place] = []
    for side in sides:
        factor = max(photo.shape[:2]) / side
        factor = factor if side == sides[0] else max(factor, 1.0)
        small, doubtful = shrink(photo, factor), 0
        for seen in candidates(_stretched(small), f"search {side}")[:_MOST_FACES]:
            place = _placed(seen, (factor - 1) * (0.5 + 0.5j), complex(factor))
            if any(_same(place, other) for other in found):
                continue
            if not (side == sides[0] and seen.side >= _FILLING_SIDE and _settled(place)):
                doubtful += seen.score < _FACE_SCORE
                if seen.score < _FACE_SCORE and doubtful > _MOST_DOUBTFUL:
                    continue
                place = _examined(photo, place._replace(top_edge=complex(place.side)))
            is_new = not any(_same(place, other) for other in found)
            if place.score >= _FACE_SCORE and inside(photo, place.centre) and is_new:
                found.append(place)
        yield factor, sorted(found, key=lambda place: -place.side)
        if factor <= 1:
            break


def _examined(photo: Photo, place: Place) -> Place:
    """The most convincing way up, as YuNet proposes a face that is upside down without knowing it."""
    upright = best = _levelled(photo, place)
    for turn in _TURNS:
        if best.score >= _UPRIGHT_SCORE:
            break
        turned = _levelled(photo, place._replace(top_edge=place.top_edge * turn))
        best = max(best, turned, key=lambda each: each.score)
    return (
        best if best.score >= max(_SURE_SCORE, upright.score + _TURN_GAIN) else upright
    )  # as most faces are


def _levelled(photo: Photo, place: Place) -> Place:
    """Looks again until the face is level, because YuNet understates a tilt."""
    for _ in range(_MOST_LOOKS):
        if (seen := look_at(photo, place, _LOOK_FRAME, _LOOK_SIDE)) is None:
            return place._replace(score=0.0)
        before, place = place, seen.place
        if abs(np.angle(place.top_edge / before.top_edge)) < _LEVEL:
            break
    return place


def _settled(place: Place) -> bool:
    return place.score >= _SURE_SCORE and bool(abs(np.angle(place.top_edge)) < _LEVEL)


def _placed(seen: Candidate, origin: complex, step: complex) -> Place:
    """The line from the eyes to the mouth gives the tilt too, since a profile's eyes nearly coincide."""
    left, right = seen.eyes @ [1, 1j]
    across = right - left - 1j * (complex(*seen.mouth) - (left + right) / 2)
    top_edge = seen.side * step * np.exp(1j * np.angle(across))
    return Place(
        origin + step * complex(*seen.centre), top_edge, float(seen.size[1] / seen.size[0]), seen.score
    )


def _same(first: Place, second: Place) -> bool:
    return bool(abs(first.centre - second.centre) < 0.45 * max(first.side, second.side))


def _grid(place: Place, frame: float, pixels: int) -> tuple[complex, complex]:
    step = place.top_edge * frame / pixels
    return place.centre - step * (pixels - 1) / 2 * (1 + 1j), step


def _stretched(image: np.ndarray) -> np.ndarray:
    """YuNet was trained on well-lit photos."""
    return cv2.normalize(image, np.empty_like(image), 0, 255, cv2.NORM_MINMAX)
