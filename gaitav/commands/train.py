"""Fit a system for each modality present, and their fusion, and say what accuracy to expect."""

import argparse
import sys

from gaitav.commands.console import progress_bar
from gaitav.commands.flags import define_settings, settings_from
from gaitav.commands.startup import configure_jax
from gaitav.errors import GaitavError
from gaitav.inputs.sources import refuse_unused
from gaitav.io.cache import forget_manifests
from gaitav.io.inertial import Hints
from gaitav.io.models import CARD_FILE
from gaitav.io.paths import as_path
from gaitav.io.recordings import Corpus
from gaitav.pipeline import Reading, Training, read_manifest, train_model

__all__ = ["define_flags", "run"]


def define_flags(parser: argparse.ArgumentParser) -> None:
    data = parser.add_mutually_exclusive_group(required=True)
    data.add_argument("--manifest", help="A table of subject, its labels, and gait, audio, image or video.")
    data.add_argument("--dataset", help="A corpus instead, such as ou_isir, or package.module:function.")
    parser.add_argument("--data_dir", help="The folder of your copy of that corpus.")
    parser.add_argument("--part", help="OU-ISIR's part. Default: paper for a full copy, else manual_center.")
    parser.add_argument("--out", required=True, help="The model's folder: new, empty, or a model to replace.")
    define_settings(parser, "training", Training)
    define_settings(parser, "for files that are ambiguous", Reading)


def run(flags: argparse.Namespace) -> int:
    from gaitav.report.card import card_summary

    training, reading, out = settings_from(flags, Training), settings_from(flags, Reading), as_path(flags.out)
    configure_jax()
    refuse_unused(training, (data := _data(flags)).recordings)
    model = train_model(
        data, training, reading, progress_bar, lambda text: print(text, file=sys.stderr), out=out
    )
    print(card_summary(model.card), f"Model: {out}\nCard: {out / CARD_FILE}", sep="\n\n")
    return 0


def _data(flags: argparse.Namespace) -> Corpus:
    from gaitav.catalogue import load_corpus

    for name in ("data_dir", "part") if flags.manifest else vars(Hints()):
        if getattr(flags, name):
            raise GaitavError(f"--{name} does not apply to {flags.dataset or 'a manifest'}")
    if flags.manifest:
        forget_manifests()
        return read_manifest(flags.manifest)
    return load_corpus(flags.dataset, flags.data_dir, part=flags.part, model=flags.gait_model)
