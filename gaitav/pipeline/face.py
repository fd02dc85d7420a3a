"""From a photo or a video to gender."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gaitav.audio_visual.robust import RobustModel, probability
from gaitav.audio_visual.robust_face import crop_head, face_evidence
from gaitav.errors import AmbiguousSubjectError, GaitavError
from gaitav.io.media import read_pictures
from gaitav.io.takes import IMAGES_PER_FILE
from gaitav.pipeline.settings import Reading
from gaitav.vision.detect import detect_face

__all__ = ["CLASSES", "judge", "read", "select"]

CLASSES = (RobustModel,)


def read(path: Path, reading: Reading) -> list[np.ndarray]:
    return read_pictures(path, IMAGES_PER_FILE)


def select(images: Sequence[np.ndarray], reading: Reading) -> list[np.ndarray]:
    """The levelled head in each image that shows one."""
    found = [(image, face) for image in images if (face := detect_face(image))]
    if not found:
        raise GaitavError("no face" + (f" in any of {len(images)} frames" if len(images) > 1 else ""))
    if not reading.largest_face and (others := max(face.others for _, face in found)):
        raise AmbiguousSubjectError(
            f"several faces ({others + 1}): crop it to one person, or pass --largest_face to judge the largest"
        )
    return [crop_head(image, face.eyes) for image, face in found]


def judge(system: RobustModel, files: Sequence[Sequence[np.ndarray]]) -> np.ndarray:
    return np.array([[probability(system, face_evidence(heads)), np.nan, np.nan] for heads in files])
