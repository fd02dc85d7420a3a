"""A trained model, in memory and on disk."""

import functools
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from gaitav.errors import GaitavError
from gaitav.io.limits import FilePath
from gaitav.io.models import read_model, write_model
from gaitav.pipeline.sources import MODALITIES, modality_module

__all__ = ["Model", "load_model", "save_model"]


class Model(NamedTuple):
    card: dict[str, Any]  # its data, expected errors and fusion weights; `gaitav.report.card` writes it out
    # By modality, a function that gives the system, so that only the libraries that a file needs are loaded.
    systems: Mapping[str, Callable[[], Any]]


def save_model(model: Model, folder: FilePath) -> None:
    """Writes a new or empty folder, or replaces the model in one. It refuses any other."""
    from gaitav.report.card import card_page  # predicting does without

    parts = {modality: system() for modality, system in model.systems.items()}
    write_model(Path(folder).expanduser(), model.card, card_page(model.card), parts)


def load_model(folder: FilePath) -> Model:
    """Reads JSON and plain arrays. Nothing in the folder is run, and nothing in it depends on a device."""
    card, builders = read_model(Path(folder).expanduser())
    weights = card.get("weights")
    described = isinstance(weights, dict) and weights.keys() == builders.keys() and "synthetic" in card
    if not builders or not described or builders.keys() - set(MODALITIES):
        raise GaitavError(f"{folder}: the model is damaged: its card does not describe its systems")

    def build(modality: str) -> Any:
        return builders[modality]({each.__name__: each for each in modality_module(modality).CLASSES})

    return Model(card, {name: functools.cache(functools.partial(build, name)) for name in builders})
