"""Flags that commands share: one for each field of a settings class, and those that name a model."""

import argparse
import dataclasses
from collections.abc import Iterable
from typing import Any, TypeVar

from gaitav.errors import GaitavError
from gaitav.inputs.sources import sources_of
from gaitav.io.inertial import Hints
from gaitav.io.recordings import Recording
from gaitav.pipeline import Model, Training, load_model

__all__ = ["define_model_flags", "define_settings", "model_from", "refuse_unused", "settings_from"]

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


def define_model_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model", required=True, help="The folder that gaitav train wrote, or a run's or sweep's."
    )
    parser.add_argument("--split", type=int, help="Which split's model of a run. Default: the first.")
    parser.add_argument(
        "--allow_import", default="", help="Your own Flax module that it needs, as package.module:Class."
    )
    parser.add_argument(
        "--answer_all", action="store_true", help="Answer also where it did not beat its baseline."
    )


def model_from(flags: argparse.Namespace) -> Model:
    return load_model(flags.model, flags.split, flags.allow_import.split(","))


def refuse_unused(flags: argparse.Namespace, recordings: Iterable[Recording]) -> None:
    """A flag for a modality that none of the recordings has would be ignored, so it is an error."""
    uses = {name: {"gait"} for name in (*vars(Hints()), "gait_model", "gait_steps")}
    uses |= {"largest_face": {"face"}, "seed": {"voice", "face"}}
    defaults = vars(Training()) | vars(Hints()) | {"largest_face": False}
    unused = [name for name in uses if getattr(flags, name, defaults[name]) != defaults[name]]
    for recording in recordings if unused else ():
        sources, fault = sources_of(recording)
        if fault or not (unused := [name for name in unused if not uses[name] & sources.keys()]):
            return
    if unused:
        raise GaitavError(
            f"--{unused[0]} does not apply, as no recording has {' or '.join(sorted(uses[unused[0]]))}"
        )
