"""From photos and videos to aligned face crops."""

from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np
from jaxtyping import Float, Float32, Real
from PIL import Image

from gaitav.errors import GaitavError
from gaitav.io.audio_visual_files import MarkedImages
from gaitav.io.limits import FilePath
from gaitav.io.media import read_pictures
from gaitav.vision.align import CROP_RADIUS, align_face
from gaitav.vision.detect import detect_face
from gaitav.vision.patches import check_image, inside

__all__ = ["Face", "crop_face", "find_face", "images_with_eyes", "read_faces"]

_WINDOW = 256


class Face(NamedTuple):
    """An aligned crop, and the `Detection` that it came from."""

    crop: Float32[np.ndarray, "80 64"]
    """Grey levels from 0 to 1."""
    eyes: Float[np.ndarray, "2 2"]
    score: float
    others: int


def find_face(image: np.ndarray) -> Face | None:
    """The largest face in an RGB `uint8` image, or `None` if it shows no face."""
    detection = detect_face(image)
    return None if detection is None else Face(crop_face(image, detection.eyes), *detection)


def read_faces(path: FilePath, count: int = 5) -> list[Face | None]:
    """`find_face` of a photo, or of each of `count` frames spread over a video."""
    return list(map(find_face, read_pictures(path, count)))


def images_with_eyes(images: Iterable[np.ndarray]) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each image that shows a face, with the eyes of its largest. `MarkedImages` bring their own."""
    if isinstance(images, MarkedImages):
        return list(zip(images, images.eyes, strict=True))
    return [(image, found.eyes) for image in images if (found := detect_face(image))]


def crop_face(image: np.ndarray, eyes: Real[np.ndarray, "2 2"]) -> Float32[np.ndarray, "80 64"]:
    """`align_face` for an RGB image of any size, in grey levels from 0 to 1. One compilation serves all sizes."""
    check_image(image)
    eyes = eyes.astype(float)
    centre, distance = eyes.mean(0), np.linalg.norm(eyes[1] - eyes[0])
    if not (distance >= 1 and inside(image, complex(*centre))):
        raise GaitavError(f"eyes must be two distinct (x, y) points in the image, not {eyes.tolist()}")
    # The host only brings the face's surroundings down to a fixed size, about twice as fine as the crop.
    radius = CROP_RADIUS * distance
    factor = max(2 * radius / (_WINDOW - 2), 1.0)
    start, stop = np.maximum(centre - radius, 0).astype(int), (centre + radius + 1).astype(int)
    region = Image.fromarray(cv2.cvtColor(image[start[1] : stop[1], start[0] : stop[0]], cv2.COLOR_RGB2GRAY))
    width, height = (max(int(length / factor), 1) for length in region.size)
    box = (0, 0, min(width * factor, region.width), min(height * factor, region.height))
    window = np.asarray(region.resize((width, height), Image.Resampling.BICUBIC, box, reducing_gap=3))
    window = np.pad(window, ((0, _WINDOW - height), (0, _WINDOW - width)), "edge")
    crop = align_face(window, ((eyes - start + 0.5) / factor - 0.5).astype(np.float32))
    return np.clip(np.asarray(crop) / 255, 0, 1)
