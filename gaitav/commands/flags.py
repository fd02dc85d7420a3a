"""A flag for each field of a settings class."""

import argparse
import dataclasses
from typing import Any, TypeVar

__all__ = ["define_settings", "settings_from"]

Settings = TypeVar("Settings")


def define_settings(parser: argparse.ArgumentParser, title: str, settings: Any) -> None:
    group = parser.add_argument_group(title)
    for field in dataclasses.fields(settings):
        kinds: dict[type, dict[str, Any]] = {
            bool: {"action": "store_true"},
            tuple: {"type": lambda text: tuple(text.split(","))},
        }
        options = kinds.get(type(field.default), {"type": type(field.default)})
        default = f" Default: {field.default}." if field.default else ""
        group.add_argument(
            f"--{field.name}", default=field.default, help=field.metadata["help"] + default, **options
        )


def settings_from(flags: argparse.Namespace, settings: type[Settings]) -> Settings:
    return settings(**{field.name: getattr(flags, field.name) for field in dataclasses.fields(settings)})  # type: ignore[arg-type]
