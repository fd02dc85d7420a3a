"""What a stored model may name. Nothing else is imported on its word."""

import importlib
from collections.abc import Collection, Mapping
from typing import Any

from gaitav.errors import GaitavError

__all__ = ["OWN_MODULE", "Classes"]

# Each one's module loads when a model names it.
_CLASSES = {
    "Part": "gaitav.methods.model",
    "Domain": "gaitav.methods.domain",
    "Region": "gaitav.methods.domain",
    "Target": "gaitav.targets",
    "Walker": "gaitav.gait.walker",
    "WalkSizes": "gaitav.gait.walk_network",
    "Ensemble": "gaitav.networks.ensemble",
    "NetSizes": "gaitav.networks.config",
    "WindowModel": "gaitav.gait.per_experiment",
    "Recipe": "gaitav.gait.classifier",
    "SunSizes": "gaitav.gait.sun",
    "PerTarget": "gaitav.methods.simple",
    "RobustVoice": "gaitav.methods.robust",
    "RobustFace": "gaitav.methods.robust",
    "RobustModel": "gaitav.audio_visual.robust",
}
OWN_MODULE = "gaitav.gait.sun:SunNetwork"


class Classes(dict):
    """By name, what makes each class. `allowed` are the Flax modules that the user trusts."""

    def __init__(self, allowed: Collection[str] = (), **others: Any) -> None:
        super().__init__(others, Plugin=self.module)
        self.allowed = (OWN_MODULE, *([allowed] if isinstance(allowed, str) else allowed))

    def __missing__(self, name: str) -> type:
        return getattr(importlib.import_module(_CLASSES[name]), name)

    def check(self, name: str) -> None:
        if name not in self.allowed:
            raise GaitavError(
                f"the model needs the code {name!r}: if you trust it, give that name as --allow_import"
            )

    def module(self, name: str, arguments: Mapping[str, Any]) -> Any:
        from gaitav.methods.plugins import build  # loads Flax

        self.check(name)
        return build(name, arguments)
