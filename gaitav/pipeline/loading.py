"""A model that answers in one call."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from gaitav.inputs.reading import Reading
from gaitav.io.limits import FilePath
from gaitav.io.paths import AnyPath
from gaitav.methods.model import Model
from gaitav.methods.ready_made import ALL
from gaitav.methods.stored import load_model
from gaitav.pipeline.prediction import predict_files

__all__ = ["LoadedModel", "load"]


class LoadedModel(Model):
    """It serves wherever a `Model` does."""

    def predict(
        self, files: FilePath | Iterable[FilePath], reading: Reading | None = None, answer_all: bool = False
    ) -> Any:
        """A `Prediction` for one file, or a list of them for several files or a folder of them."""
        is_one = isinstance(files, str | Path)
        answers = list(predict_files(self, [files] if is_one else files, reading, answer_all))  # type: ignore[list-item, arg-type]
        return answers[0] if is_one and answers[0].file == str(files) else answers


def load(
    folder: AnyPath | str = ALL, split: int | None = None, allow_import: Collection[str] = ()
) -> LoadedModel:
    """`load_model`'s model, with the method `predict`. By default, the ready-made ones for a walk, a voice and a face.

    >>> load().predict("photo.jpg").age  # doctest: +SKIP
    """
    return LoadedModel(*load_model(folder, split, allow_import))
