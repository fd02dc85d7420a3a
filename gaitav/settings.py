"""Config fields that carry their own help and range, for flags and library users alike."""

import dataclasses
from typing import Any

from gaitav.errors import GaitavError

__all__ = ["check_settings", "setting", "traced_settings"]


def setting(default: Any, help: str, low: int | float | None = None, high: int | float | None = None) -> Any:
    """A dataclass field. Its value, or each item of a tuple, must lie from `low` to `high`."""
    return dataclasses.field(default=default, metadata={"help": help, "range": (low, high)})


def traced_settings(config: Any) -> dict[str, Any]:
    """Its floats, as arrays: the settings that may differ between the runs of one program."""
    import numpy as np  # a command's --help does without

    names = [field.name for field in dataclasses.fields(config) if field.type is float]
    return {name: np.array(getattr(config, name), np.float32) for name in names}


def check_settings(config: Any) -> None:
    for field in dataclasses.fields(config):
        low, high = field.metadata["range"]
        value = getattr(config, field.name)
        items = value if isinstance(value, tuple | list) else [value]
        if low is not None and not all(low <= item <= high for item in items):
            raise GaitavError(f"{field.name} is {value}, and must lie from {low:g} to {high:g}")
