"""Cuts fixed-size patches from images of any size, on the host, so that no later step depends on that size."""

import cv2
import numpy as np
from jaxtyping import UInt8

from gaitav.errors import GaitavError
from gaitav.io.limits import check_pixels

__all__ = ["check_image", "cut_patch", "inside", "shrink"]


def check_image(image: object) -> None:
    """Refuses all but what `read_image` can give. In floats or other channels, a face would just be missed."""
    advice = "it must be RGB uint8 from 0 to 255, of shape (height, width, 3)"
    if not isinstance(image, np.ndarray):
        raise GaitavError(f"the image is not a NumPy array: {advice}")
    if image.dtype != np.uint8 or image.shape[2:] != (3,) or not image.size:
        raise GaitavError(f"the image holds {image.dtype} in shape {image.shape}: {advice}")
    check_pixels("the image", image.shape[1], image.shape[0])


def inside(image: UInt8[np.ndarray, "height width *channels"], point: complex) -> bool:
    return bool(0 <= point.real <= image.shape[1] - 1 and 0 <= point.imag <= image.shape[0] - 1)


def shrink(
    image: UInt8[np.ndarray, "height width *channels"], factor: float
) -> UInt8[np.ndarray, "h w *channels"]:
    """A smaller image, in which the point p has moved to `(p + 0.5) / factor - 0.5`."""
    height, width = (max(round(length / factor), 1) for length in image.shape[:2])
    return _resample(image, (factor - 1) * (0.5 + 0.5j), complex(factor), (width, height))


def cut_patch(
    image: UInt8[np.ndarray, "height width *channels"], origin: complex, step: complex, side: int
) -> UInt8[np.ndarray, "side side *channels"]:
    """The square whose pixel `z = x + iy` shows the image at `origin + step * z`. Edges are repeated."""
    corners = origin + step * ((side + 3) * np.array([0, 1, 1j, 1 + 1j]) - (2 + 2j))
    xy, size = np.array([corners.real, corners.imag]), np.array(image.shape[1::-1])
    start = np.clip(xy.min(1), 0, size - 1).astype(int)
    stop = np.clip(xy.max(1) + 1, start + 1, size).astype(int)
    return _resample(
        image[start[1] : stop[1], start[0] : stop[0]], origin - complex(*start), step, (side, side)
    )


def _resample(image: np.ndarray, origin: complex, step: complex, size: tuple[int, int]) -> np.ndarray:
    # Halving and a small blur remove fine detail several times faster than OpenCV's general area average.
    while abs(step) >= 2 and min(image.shape[:2]) >= 2:
        height, width = image.shape[0] // 2, image.shape[1] // 2
        image = cv2.resize(image[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
        origin, step = (origin - (0.5 + 0.5j)) / 2, step / 2
    if abs(step) > 1.1:
        image = cv2.GaussianBlur(image, (3, 3), 0.5 * np.sqrt(abs(step) ** 2 - 1))
    to_image = np.array([[step.real, -step.imag, origin.real], [step.imag, step.real, origin.imag]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, to_image, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
