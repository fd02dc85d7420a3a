"""The profile of a head: how it is turned and framed, and whether a camera took it at all.

No trait measures a grey level or a feature's shape: each compares the picture's contrasts with one another, so neither
the skin's shade nor the exposure enters as such. The leeways were set on every other person of the corpora in
`benchmarks.domain_media`.
"""

from collections.abc import Sequence

import cv2
import numpy as np
from jaxtyping import Float

from gaitav.profiles import Profile, Trait, Traits
from gaitav.vision.head_crops import Head

__all__ = ["head_profile"]

_FACE, _EYES, _NOSE_AND_MOUTH = np.s_[28:88, 24:72], np.s_[26:50, 20:76], np.s_[50:88, 28:68]
_DARK = 0.05  # of the face's mean grey level
_FINE_PIXELS, _COARSE_PIXELS, _CONTRAST_PIXELS = 1.0, 4.0, 8.0
_REPEATED = 0.1  # a line differs so little from the next, for how much it varies along itself
_MOST_CUT = 0.1  # Beyond it the hair is gone anyway. So a tight crop alone is doubted, but not refused.
_FLATTEST_SHARE = 0.15
_GRAINY = 0.12  # of the mean slope. Any skin has more, and how much more tells only of the camera.
_FLOOR = 1e-6

_ASKEW = "it is turned aside, partly covered or harshly lit"
_HEAD = Traits(
    "face",
    (
        Trait(0.15, _ASKEW, "it faces the camera more squarely"),
        Trait(0.15, _ASKEW, "it faces the camera more squarely"),
        Trait(0.035, "more of the head is in the picture", "the picture's edge cuts off more of the head"),
        Trait(0.30, "it is flat, as a drawing is", "it has more grain, as a photo has"),
    ),
    limit=1.8,
)


def head_profile(heads: Sequence[Float[np.ndarray, "112 96"]]) -> Profile:
    """The mean over a file's levelled heads, as `crop_head` gives them."""
    return Profile(_HEAD, np.mean([_values(np.asarray(head, np.float32)) for head in heads], axis=0))


def _values(head: Head) -> list[float]:
    """In the order of `_HEAD`."""
    levels = np.log(_blur(head, _FINE_PIXELS) / max(head[_FACE].mean(), _FLOOR) + _DARK)
    detail = _blur(levels, _FINE_PIXELS) - _blur(levels, _COARSE_PIXELS)
    detail /= np.sqrt(_blur(detail**2, _CONTRAST_PIXELS) + 1e-4)  # so that the lit side counts no more
    slopes = np.hypot(*np.gradient(levels[_FACE]))
    grain = np.quantile(slopes, _FLATTEST_SHARE) / (slopes.mean() + _FLOOR)
    return [
        _symmetry(detail[_EYES]),
        _symmetry(detail[_NOSE_AND_MOUTH]),
        min(max(_repeated_rows(head), _repeated_rows(head.T)), _MOST_CUT),
        float(np.log(min(grain + 0.01, _GRAINY))),
    ]


def _blur(image: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(image, (0, 0), sigma)


def _symmetry(part: np.ndarray) -> float:
    """The correlation with its mirror image."""
    centred = part - part.mean()
    return float((centred * centred[:, ::-1]).sum() / ((centred**2).sum() + _FLOOR))


def _repeated_rows(head: np.ndarray) -> float:
    """Their share. Past a picture's border, a crop repeats the edge."""
    down, along = (np.abs(np.diff(head, axis=axis)).mean(axis=1) for axis in (0, 1))
    return float(np.mean(down < _REPEATED * along[1:]))
