"""Faces: detection, aligned 64x80 crops, eigenfaces and fisherfaces. See docs/faces.md.

Each name loads its module when it is first used, so that finding faces does not wait for JAX.
"""

import importlib
from typing import Any

_HOMES = {
    **dict.fromkeys(["CROP_EYES", "CROP_SHAPE", "align_face"], "align"),
    **dict.fromkeys(["Detection", "detect_face"], "detect"),
    **dict.fromkeys(["Face", "crop_face", "find_face", "read_faces"], "faces"),
    **dict.fromkeys(["fit_eigenfaces", "fit_fisherfaces", "project_faces"], "features"),
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]
