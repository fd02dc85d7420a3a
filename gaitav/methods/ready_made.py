"""The names of the package's own models, and how they answer as one."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from gaitav.io.models import READY_MADE_PREFIX
from gaitav.methods.model import Model
from gaitav.targets import DEFAULT_TARGETS

__all__ = ["ALL", "FOLDERS", "as_one"]

ALL = f"{READY_MADE_PREFIX}all"
FOLDERS = {name: Path(__file__).parents[1] / "models" / name for name in ("pocket", "voice", "face")}


def as_one(models: Mapping[str, Model]) -> Model:
    """Of models by name, each of another modality. Their answers weigh the same."""
    cards = [model.card for model in models.values()]
    weights = {
        target.name: {
            modality: 1.0 for each in models.values() if target in each.targets for modality in each.systems
        }
        for target in DEFAULT_TARGETS
    }
    card = {
        **{
            key: " + ".join(dict.fromkeys(each[key] for each in cards))
            for key in ("gaitav", "data", "method")
        },
        "fingerprint": "".join(each["fingerprint"][:5] for each in cards),
        "synthetic": False,
        "split": None,
        "targets": list(DEFAULT_TARGETS),
        "weights": weights,
        **{key: {k: v for each in cards for k, v in each[key].items()} for key in ("withheld", "expected")},
        **{key: [item for each in cards for item in each[key]] for key in ("positions", "credits")},
        "measured": " ".join(dict.fromkeys(each["measured"] for each in cards)),
        "notes": [f"{name}: {note}" for name, each in models.items() for note in each.card["notes"]],
    }
    return Model(
        card,
        {modality: parts for each in models.values() for modality, parts in each.systems.items()},
        np.concatenate([np.asarray(each.trained_on) for each in models.values()]),
        {modality: domain for each in models.values() for modality, domain in each.domains.items()},
    )
