"""Cuts fixed-size patches from images of any size, on the host, so that no later step depends on that size."""

import cv2
import numpy as np
from jaxtyping import Float, UInt8

__all__ = ["cut_patch", "shrink"]


def shrink(
    image: UInt8[np.ndarray, "height width *channels"], factor: float
) -> UInt8[np.ndarray, "h w *channels"]:
    """Averages over areas, so that the point p moves to `(p + 0.5) / factor - 0.5`."""
    while (
        factor >= 2 and min(image.shape[:2]) >= 2
    ):  # OpenCV halves far faster than it makes other reductions.
        height, width = image.shape[0] // 2, image.shape[1] // 2
        image = cv2.resize(image[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
        factor /= 2
    if factor <= 1 or min(image.shape[:2]) < 2:
        return image
    return cv2.resize(image, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)


def cut_patch(
    image: UInt8[np.ndarray, "height width *channels"], to_image: Float[np.ndarray, "2 3"], side: int
) -> UInt8[np.ndarray, "side side *channels"]:
    """The square whose pixel (x, y) shows the image at `to_image @ (x, y, 1)`, a turn, zoom and shift."""
    corners = to_image @ np.array([[-2, side + 1] * 2, [-2, -2, side + 1, side + 1], [1] * 4])
    factor = max(float(np.hypot(*to_image[:, 0])), 1.0)
    size = np.array(image.shape[1::-1])
    start = np.clip(corners.min(1) - 2, 0, size - 1).astype(int)
    stop = np.clip(corners.max(1) + 3, start + 1, size).astype(int)
    region = shrink(image[start[1] : stop[1], start[0] : stop[0]], factor)
    to_region = to_image / factor
    to_region[:, 2] += (0.5 - start) / factor - 0.5
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(region, to_region, (side, side), flags=flags, borderMode=cv2.BORDER_REPLICATE)
