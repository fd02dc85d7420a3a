"""Other ways to find the eyes in an RGB image. Each returns them, the picture's left one first, or `None`."""

from importlib.metadata import distribution

import cv2
import dlib
import numpy as np

from gaitav.vision.patches import shrink
from gaitav.vision.yunet import candidates

__all__ = ["PEERS"]

_SIDE = 320
_HOG = dlib.get_frontal_face_detector()
# Located without an import, because that package needs pkg_resources.
_MODELS = distribution("face_recognition_models").locate_file("face_recognition_models/models")
_LANDMARKS = dlib.shape_predictor(str(_MODELS / "shape_predictor_5_face_landmarks.dat"))


def _reduced(image: np.ndarray) -> tuple[np.ndarray, float]:
    factor = max(max(image.shape[:2]) / _SIDE, 1.0)
    return shrink(image, factor), factor


def _yunet(image: np.ndarray) -> np.ndarray | None:
    small, factor = _reduced(image)
    faces = [face for face in candidates(small, "peer") if face.score >= 0.6]
    return (faces[0].eyes + 0.5) * factor - 0.5 if faces else None


def _dlib(image: np.ndarray) -> np.ndarray | None:
    small, factor = _reduced(image)
    box = max(_HOG(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY)), key=dlib.rectangle.area, default=None)
    if box is None:
        return None
    shape = _LANDMARKS(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), dlib.scale_rect(box, factor))
    return np.array([(point.x, point.y) for point in shape.parts()], float)[[[2, 3], [0, 1]]].mean(1)


PEERS = {"YuNet alone": _yunet, "dlib alone": _dlib}
