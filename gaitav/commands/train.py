"""Fit a system for each modality present, and their fusion, and say what accuracy to expect."""

import argparse
import sys

from gaitav.commands.console import progress_bar
from gaitav.commands.data import data_from, define_data_flags
from gaitav.commands.flags import INIT_HELP, define_settings, settings_from
from gaitav.commands.startup import announce_devices, configure_jax
from gaitav.inputs.sources import refuse_unused
from gaitav.io.models import CARD_FILE
from gaitav.io.paths import as_path
from gaitav.pipeline import Reading, Training, load_model, train_model

__all__ = ["define_flags", "run"]


def define_flags(parser: argparse.ArgumentParser) -> None:
    define_data_flags(parser)
    parser.add_argument("--out", required=True, help="The model's folder: new, empty, or a model to replace.")
    parser.add_argument("--init", metavar="MODEL", help=INIT_HELP)
    define_settings(parser, "training", Training)
    define_settings(parser, "for files that are ambiguous", Reading)


def run(flags: argparse.Namespace) -> int:
    from gaitav.report.card import card_summary

    training, reading, out = settings_from(flags, Training), settings_from(flags, Reading), as_path(flags.out)
    configure_jax()
    init = None if flags.init is None else load_model(flags.init)
    refuse_unused(training, (data := data_from(flags, training.gait_model)).recordings)
    announce_devices()
    model = train_model(
        data, training, reading, progress_bar, lambda text: print(text, file=sys.stderr), out=out, init=init
    )
    print(card_summary(model.card), f"Model: {out}\nCard: {out / CARD_FILE}", sep="\n\n")
    return 0
