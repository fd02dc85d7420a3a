"""The pretrained face detector, loaded on first use."""

import threading
from typing import NamedTuple

import cv2
import numpy as np
from jaxtyping import Float, UInt8

from gaitav.io.weights import HubFile, read_weights

__all__ = ["YUNET", "Candidate", "candidates"]

YUNET = HubFile(
    "opencv/face_detection_yunet",
    "3cc26e7f1014a5ee5d74a42acee58bafc9d0a310",
    "face_detection_yunet_2023mar.onnx",
    232_589,
    "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
)
_MIN_SCORE = 0.5
_creating = threading.Lock()
_per_thread = threading.local()  # An OpenCV network keeps its buffers, so threads cannot share one.


class Candidate(NamedTuple):
    """A square around something like a face. The eyes are rough: they stay nearly level when the head tilts."""

    centre: Float[np.ndarray, " 2"]
    side: float
    eyes: Float[np.ndarray, "2 2"]
    score: float
    mouth: Float[np.ndarray, " 2"]
    size: Float[np.ndarray, " 2"]  # the box's width and height

    def mirrored(self, width: int) -> "Candidate":
        """The same in the mirror image of a picture that is so wide."""
        points = np.array([self.centre, self.mouth, *self.eyes[::-1]])
        points[:, 0] = width - 1 - points[:, 0]
        return self._replace(centre=points[0], mouth=points[1], eyes=points[2:])


def candidates(image: UInt8[np.ndarray, "height width 3"], purpose: str) -> list[Candidate]:
    """What YuNet (Wu, Peng and Yu, 2023) sees in an RGB image, largest first.

    Each `purpose` has a network of its own, because a change of input size costs more than a detection.
    """
    networks, size = vars(_per_thread), image.shape[1::-1]
    if purpose not in networks:
        networks[purpose] = _network(size)
    networks[purpose].setInputSize(size)
    rows = networks[purpose].detect(cv2.cvtColor(image, cv2.COLOR_RGB2BGR))[1]
    found = [
        Candidate(
            row[:2] + row[2:4] / 2,
            float(np.sqrt(row[2] * row[3])),
            row[4:8].reshape(2, 2),
            float(row[-1]),
            (row[10:12] + row[12:14]) / 2,
            row[2:4],
        )
        for row in ([] if rows is None else rows)
        if np.isfinite(row).all() and row[2:4].min() >= 1
    ]
    return sorted(found, key=lambda candidate: -candidate.side)


def _network(size: tuple[int, ...]) -> cv2.FaceDetectorYN:
    """OpenCV 5 would warn that it ignores a choice of device, which nobody made."""
    weights, log = np.frombuffer(read_weights(YUNET), np.uint8), cv2.utils.logging  # type: ignore[attr-defined]
    with _creating:
        level = log.setLogLevel(min(log.getLogLevel(), log.LOG_LEVEL_ERROR))
        try:
            return cv2.FaceDetectorYN.create("onnx", weights, weights[:0], size, _MIN_SCORE)
        finally:
            log.setLogLevel(level)
