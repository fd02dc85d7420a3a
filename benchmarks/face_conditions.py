"""Simulated hard cases for face detection. Each maps a photo and its eyes to a new photo and its eyes."""

import io
from collections.abc import Callable

import cv2
import numpy as np
from PIL import Image

from gaitav.vision.degrade import draw_tilt, moved_points, poor_camera, poor_light

__all__ = ["CONDITIONS", "Scene"]

Scene = tuple[np.ndarray, np.ndarray]


def _tilted(image: np.ndarray, eyes: np.ndarray, degrees: float) -> Scene:
    height, width = image.shape[:2]
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
    turned = cv2.warpAffine(image, turn, (width, height), borderMode=cv2.BORDER_REPLICATE)
    return turned, eyes @ turn[:, :2].T + turn[:, 2]


def _scaled(image: np.ndarray, eyes: np.ndarray, side: int) -> Scene:
    resized = np.asarray(Image.fromarray(image).resize((side, side), Image.Resampling.BICUBIC))
    return resized, (eyes + 0.5) * side / len(image) - 0.5


def _noisy(image: np.ndarray, sigma: float, rng: np.random.Generator) -> np.ndarray:
    return (image + sigma * rng.standard_normal(image.shape, np.float32)).clip(0, 255).astype(np.uint8)


def _degraded(image: np.ndarray, eyes: np.ndarray, rng: np.random.Generator) -> Scene:
    spoiled = poor_camera(rng, image)
    return spoiled, moved_points(eyes, image, spoiled, 0.0)


def _adverse(image: np.ndarray, eyes: np.ndarray, rng: np.random.Generator) -> Scene:
    spoiled = poor_light(rng, image, tilt := draw_tilt(rng))
    return spoiled, moved_points(eyes, image, spoiled, tilt)


def _webcam(image: np.ndarray, eyes: np.ndarray, rng: np.random.Generator) -> Scene:
    image, eyes = _scaled(cv2.GaussianBlur(image, (0, 0), 4), eyes, 112)
    Image.fromarray(_noisy(image, 8, rng)).save(file := io.BytesIO(), "JPEG", quality=25)
    return np.asarray(Image.open(file)), eyes


def _dim(image: np.ndarray, eyes: np.ndarray, rng: np.random.Generator) -> Scene:
    light = np.linspace(0.02, 0.25, image.shape[1], dtype=np.float32)[None, :: rng.choice([-1, 1]), None]
    return _noisy(image * light, 3, rng), eyes


def _far(image: np.ndarray, eyes: np.ndarray, rng: np.random.Generator) -> Scene:
    image, eyes = _scaled(image, eyes, 270)
    x, y = rng.integers((1920 - 270, 1080 - 270))
    frame = np.pad(image, ((y, 1080 - 270 - y), (x, 1920 - 270 - x), (0, 0)), constant_values=150)
    return frame, eyes + np.array([x, y])


def _close(image: np.ndarray, eyes: np.ndarray, rng: np.random.Generator) -> Scene:
    distance = np.linalg.norm(eyes[1] - eyes[0])
    x, y = (eyes.mean(0) - distance * np.array([1.1, 0.9])).astype(int)
    return image[y : y + int(2.8 * distance), x : x + int(2.2 * distance)].copy(), eyes - (x, y)


CONDITIONS: dict[str, Callable[[np.ndarray, np.ndarray, np.random.Generator], Scene]] = {
    "clean": lambda image, eyes, rng: (image, eyes),
    "degraded": _degraded,
    "adverse": _adverse,
    "webcam": _webcam,
    "dim": _dim,
    "tilt 20": lambda image, eyes, rng: _tilted(image, eyes, rng.choice([-20, 20])),
    "tilt 45": lambda image, eyes, rng: _tilted(image, eyes, rng.choice([-45, 45])),
    "tilt 90 or 180": lambda image, eyes, rng: _tilted(image, eyes, rng.choice([-90, 90, 180])),
    "any tilt": lambda image, eyes, rng: _tilted(image, eyes, rng.uniform(0, 360)),
    "far": _far,
    "close": _close,
}
