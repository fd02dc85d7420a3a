"""The face in a photo, or in some frames of a video."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gaitav.errors import AmbiguousSubjectError, GaitavError
from gaitav.inputs.reading import Reading
from gaitav.io.audio_visual_files import IMAGES_PER_FILE, MarkedImages
from gaitav.io.fingerprint import digest
from gaitav.io.media import read_pictures
from gaitav.vision.detect import place_of_eyes
from gaitav.vision.face_crops import Faces
from gaitav.vision.search import find_all_faces, find_main_faces
from gaitav.vision.traits import head_profile as profile

__all__ = ["digests", "each_face", "profile", "read", "select"]


def read(path: Path, reading: Reading) -> list[np.ndarray]:
    return read_pictures(path, IMAGES_PER_FILE)


def select(images: Sequence[np.ndarray], reading: Reading) -> Faces:
    """The face in each image that shows one."""
    if isinstance(images, Faces):  # found already
        return images
    if isinstance(images, MarkedImages) and images:
        return Faces(list(zip(images, map(place_of_eyes, images.eyes), strict=True)), images.eyes)
    found = [(image, places) for image in images if (places := find_main_faces(image))]
    if not found:
        raise GaitavError("no face" + (f" in any of {len(images)} frames" if len(images) > 1 else ""))
    if not reading.largest_face and (most := max(len(places) for _, places in found)) > 1:
        raise AmbiguousSubjectError(
            f"several faces ({most}): crop it to one person, or pass --largest_face to judge the largest, "
            "or --all_faces to gaitav predict"
        )
    return Faces([(image, places[0]) for image, places in found])


def each_face(image: np.ndarray) -> list[tuple[tuple[int, int, int, int], Faces]]:
    """With its box, largest first."""
    return [(place.box(image.shape), Faces([(image, place)])) for place in find_all_faces(image)]


def digests(images: Sequence[np.ndarray]) -> list[int]:
    return [digest(image) for image in images if np.ptp(image)]  # any video may have a blank frame
