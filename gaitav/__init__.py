"""Gender, age or your own labels from a walk, a voice and a face.

Each name below loads its module when it is first used, so importing this one loads no other library.
"""

import importlib
from typing import Any

__version__ = "0.2.0"

_HOMES = {
    "gaitav.library": ("load_data", "fit", "evaluate"),
    "gaitav.pipeline": ("load_model", "save_model", "predict_files", "predict_manifest", "Model", "Reading"),
    "gaitav.pipeline.loading": ("load",),
    "gaitav.pipeline.faces": ("predict_faces",),
    "gaitav.pipeline.bouts": ("predict_bouts",),
    "gaitav.pipeline.embeddings": ("embed",),
    "gaitav.io.recordings": ("AgeBand", "Corpus", "Recording", "Subject"),
    "gaitav.io.pooling": ("pool_corpora",),
    "gaitav.targets": ("Target",),
    "gaitav.methods.base": ("Method",),
    "gaitav.methods.simple": ("SimpleMethod",),
    "gaitav.estimators": ("GaitClassifier", "GaitRegressor"),
    "gaitav.errors": ("GaitavError",),
}
__all__ = [name for names in _HOMES.values() for name in names]


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(module), name)
    raise AttributeError(f"module 'gaitav' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*globals(), *__all__]
