"""Synthetic faces: drawings that the face detector accepts, whose traits overlap between genders."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float, UInt8
from PIL import Image, ImageDraw, ImageFilter

__all__ = ["Looks", "draw_looks", "drawn_eyes", "photograph"]

_SIZE = 256
_OVERSAMPLING = 2


class Looks(NamedTuple):
    """Lengths are in units of the distance between the eyes; shades run from 0 to 1."""

    jaw_width: float
    brow_thickness: float
    brow_height: float
    lip_thickness: float
    stubble: float
    hair_length: float
    skin: float
    hair: float


_FEMALE = Looks(0.88, 0.040, 0.33, 0.115, 0.00, 1.10, 0.8, 0.3)
_MALE = Looks(0.97, 0.060, 0.28, 0.090, 0.12, 0.20, 0.8, 0.3)
_SPREAD = Looks(0.05, 0.012, 0.03, 0.018, 0.07, 0.60, 0.1, 0.1)


def draw_looks(rng: np.random.Generator, male: bool) -> Looks:
    return Looks(*rng.normal(_MALE if male else _FEMALE, _SPREAD).clip(0.01, None).tolist())


def drawn_eyes(rng: np.random.Generator) -> Float[np.ndarray, "2 2"]:
    """(x, y) of the pupils that `photograph` draws with a generator in the same state."""
    unit, origin = _framing(rng, _SIZE)
    return origin[None] + unit * np.array([[-0.5, 0], [0.5, 0]]) - 0.5


def _framing(rng: np.random.Generator, side: int) -> tuple[float, np.ndarray]:
    """The distance between the eyes, and the point between them."""
    return side * rng.uniform(0.17, 0.2), side * rng.normal([0.5, 0.46], 0.015)


def photograph(rng: np.random.Generator, looks: Looks) -> UInt8[np.ndarray, "256 256 3"]:
    """One picture, with its own framing, exposure and expression."""
    side = _SIZE * _OVERSAMPLING
    unit, origin = _framing(rng, side)
    exposure, smile = rng.uniform(0.9, 1.1), rng.uniform(0, 1)
    image = Image.new("RGB", (side, side), (190, 195, 200))
    pen = ImageDraw.Draw(image)

    def oval(x: float, y: float, half_width: float, half_height: float, colour: np.ndarray) -> None:
        corners = origin[None] + unit * np.array(
            [[x - half_width, y - half_height], [x + half_width, y + half_height]]
        )
        pen.ellipse(corners.ravel().tolist(), fill=tuple((exposure * colour).clip(0, 255).astype(int)))

    skin, hair = looks.skin * np.array([255, 200, 170]), looks.hair * np.array([200, 150, 110])
    lips = skin * np.array([0.85, 0.6, 0.65])
    oval(0.0, 3.1, 2.1, 1.0, np.array([70, 80, 110]))
    oval(0.0, looks.hair_length / 2 - 0.5, 1.3, 1.25 + looks.hair_length / 2, hair)
    oval(0.0, 1.7, 0.62, 0.9, 0.75 * skin)
    oval(0.0, 0.7, looks.jaw_width, 1.15, (0.95 - looks.stubble) * skin)
    oval(0.0, -0.1, 1.05, 1.05, 0.95 * skin)
    oval(0.0, -0.15, 0.85, 0.9, skin)
    for x in (-0.5, 0.5):
        oval(x, -0.04, 0.32, 0.2, 0.82 * skin)
        oval(1.04 * x, -looks.brow_height, 0.3, looks.brow_thickness, hair)
        oval(x, -0.02, 0.23, 0.1, hair)
        oval(x, 0.0, 0.21, 0.08, np.array([220, 215, 210]))
        oval(x, 0.0, 0.09, 0.09, np.array([45, 35, 30]))
    oval(0.0, 0.66, 0.28, 0.14, 0.8 * skin)
    oval(0.0, 0.4, 0.1, 0.3, 1.04 * skin)
    for x in (-0.13, 0.13):
        oval(x, 0.72, 0.07, 0.035, 0.4 * skin)
    oval(0.0, 1.14, 0.38 + 0.08 * smile, looks.lip_thickness + 0.03 * smile, lips)
    oval(0.0, 1.13, 0.37 + 0.08 * smile, 0.012 + 0.025 * smile, 0.4 * lips)
    return np.array(image.reduce(_OVERSAMPLING).filter(ImageFilter.GaussianBlur(1)))
