"""Simulated recording conditions for a photo: a poor camera, and poor light."""

import io

import numpy as np
from jaxtyping import Float, UInt8
from PIL import Image, ImageFilter

__all__ = ["draw_tilt", "moved_points", "poor_camera", "poor_light"]

Photo = UInt8[np.ndarray, "_ _ 3"]

CAMERA_MAX_SIDE = 240
CAMERA_BLUR_PIXELS = 1.2
CAMERA_NOISE_LEVELS = 8.0
CAMERA_JPEG_QUALITY = 25
TILT_DEGREES = (5.0, 15.0)
LIGHT_GAINS = (0.1, 0.7)
LIGHT_NOISE_LEVELS = 3.0


def _with_noise(rng: np.random.Generator, pixels: np.ndarray, levels: float) -> np.ndarray:
    noisy = pixels + levels * rng.standard_normal(pixels.shape, dtype=np.float32)
    return noisy.round().clip(0, 255).astype(np.uint8)


def poor_camera(rng: np.random.Generator, photo: Photo) -> Photo:
    """The degraded condition: half the size (at most 240 pixels on the shorter side), blur, noise, JPEG."""
    image = Image.fromarray(photo)
    scale = min(0.5, CAMERA_MAX_SIDE / min(image.size))
    image = image.resize((max(1, round(image.width * scale)), max(1, round(image.height * scale))))
    blurred = np.asarray(image.filter(ImageFilter.GaussianBlur(CAMERA_BLUR_PIXELS)))
    compressed = io.BytesIO()
    noisy = Image.fromarray(_with_noise(rng, blurred, CAMERA_NOISE_LEVELS))
    noisy.save(compressed, "JPEG", quality=CAMERA_JPEG_QUALITY)
    return np.array(Image.open(compressed))


def draw_tilt(rng: np.random.Generator) -> float:
    """In degrees, anticlockwise."""
    return rng.choice([-1, 1]) * rng.uniform(*TILT_DEGREES)


def moved_points(
    points: Float[np.ndarray, "points 2"], photo: Photo, spoiled: Photo, tilt: float
) -> Float[np.ndarray, "points 2"]:
    """Where a photo's (x, y) points are in a copy that is scaled, and tilted about its centre."""
    before, after = (complex(*image.shape[1::-1]) / 2 - (0.5 + 0.5j) for image in (photo, spoiled))
    moved = after + (points @ [1, 1j] - before) * len(spoiled) / len(photo) * np.exp(-1j * np.radians(tilt))
    return np.column_stack([moved.real, moved.imag])


def poor_light(rng: np.random.Generator, photo: Photo, tilt: float | None = None) -> Photo:
    """The adverse condition: a tilt of 5 to 15 degrees either way, dim light from one side, a little noise.

    The gain runs from 0.1 to 0.7 across the middle half of the picture, in a random direction.
    """
    angle = draw_tilt(rng) if tilt is None else tilt
    border = tuple(np.median(photo[0], axis=0).astype(int))
    tilted = np.asarray(Image.fromarray(photo).rotate(angle, Image.Resampling.BILINEAR, fillcolor=border))
    direction = rng.uniform(0, 2 * np.pi)
    y, x = ((np.arange(size) - size / 2) / min(photo.shape[:2]) for size in photo.shape[:2])
    along = np.add.outer(y * np.sin(direction), x * np.cos(direction))
    gain = np.interp(along, [-0.25, 0.25], LIGHT_GAINS).astype(np.float32)
    return _with_noise(rng, tilted * gain[..., None], LIGHT_NOISE_LEVELS)
