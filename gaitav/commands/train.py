"""Fit a system for each modality present, and their fusion, and say what accuracy to expect."""

import argparse
import importlib
import sys
from pathlib import Path
from typing import Any

from gaitav.commands.console import progress_bar
from gaitav.commands.flags import define_settings, settings_from
from gaitav.commands.startup import configure_jax
from gaitav.errors import GaitavError
from gaitav.io.inertial import Hints
from gaitav.io.models import CARD_FILE, check_destination
from gaitav.pipeline import Reading, Training, read_manifest, save_model, train_model

__all__ = ["define_flags", "run"]

_BUILDERS = {
    "ou_isir": "OuIsir",
    "banca": "Banca",
    "ravdess": "Ravdess",
    "librispeech_london": "LibrispeechLondon",
    "synthetic_gait": "SyntheticGait",
    "synthetic_audio_visual": "SyntheticAudioVisual",
}


def define_flags(parser: argparse.ArgumentParser) -> None:
    data = parser.add_mutually_exclusive_group(required=True)
    data.add_argument("--manifest", help="A table of subject, gender, age, and gait, audio, image or video.")
    data.add_argument("--dataset", choices=_BUILDERS, help="A corpus instead.")
    parser.add_argument("--data_dir", help="The folder of your copy of that corpus.")
    parser.add_argument("--part", help="OU-ISIR's part. Default: paper for a full copy, else manual_center.")
    parser.add_argument(
        "--out", required=True, type=Path, help="The model's folder: new, empty, or a model to replace."
    )
    define_settings(parser, "training", Training)
    define_settings(parser, "for files that are ambiguous", Reading)


def run(flags: argparse.Namespace) -> int:
    from gaitav.report.card import card_summary

    training, reading, out = (
        settings_from(flags, Training),
        settings_from(flags, Reading),
        flags.out.expanduser(),
    )
    check_destination(out)  # before minutes of training
    configure_jax()
    model = train_model(
        _data(flags), training, reading, progress_bar, lambda text: print(text, file=sys.stderr)
    )
    save_model(model, out)
    print(card_summary(model.card), f"Model: {out}\nCard: {out / CARD_FILE}", sep="\n\n")
    return 0


def _data(flags: argparse.Namespace) -> Any:
    on_disk = flags.dataset and not flags.dataset.startswith("synthetic")
    hints = [(name, flags.manifest) for name in vars(Hints())]
    for name, applies in [("data_dir", on_disk), ("part", flags.dataset == "ou_isir"), *hints]:
        if getattr(flags, name) and not applies:
            raise GaitavError(f"--{name} does not apply to {flags.dataset or 'a manifest'}")
    if flags.manifest:
        return read_manifest(flags.manifest)
    builder = getattr(importlib.import_module(f"gaitav_datasets.{flags.dataset}"), _BUILDERS[flags.dataset])
    if flags.dataset == "ou_isir":
        return builder(source_dir=flags.data_dir, config=flags.part).corpus_with(model=flags.gait_model)
    return (builder(source_dir=flags.data_dir) if on_disk else builder()).corpus()
