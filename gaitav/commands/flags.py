"""Flags that commands share: one for each field of a settings class, and those that name a model."""

import argparse
import dataclasses
from typing import Any, TypeVar

from gaitav.methods.ready_made import ALL
from gaitav.pipeline import Model, load_model

__all__ = ["INIT_HELP", "define_model_flags", "define_settings", "model_from", "settings_from"]

Settings = TypeVar("Settings")
INIT_HELP = "A model or run whose networks are fine-tuned, or gaitav:pocket."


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


def define_model_flags(command: argparse.ArgumentParser) -> None:
    parser = command.add_argument_group("model")
    parser.add_argument(
        "--model",
        default=ALL,
        help="The folder that gaitav train wrote, or a run's or sweep's. "
        f"Default: {ALL}, the ready-made models gaitav:pocket, gaitav:voice and gaitav:face as one.",
    )
    parser.add_argument("--split", type=int, help="Which split's model of a run. Default: the first.")
    parser.add_argument(
        "--allow_import", default="", help="Your own Flax module that it needs, as package.module:Class."
    )
    parser.add_argument(
        "--answer_all",
        action="store_true",
        help="Answer also where it did not beat its baseline, and for files unlike its training data.",
    )


def model_from(flags: argparse.Namespace) -> Model:
    return load_model(flags.model, flags.split, flags.allow_import.split(","))
