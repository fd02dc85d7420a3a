"""The flags that name labelled recordings: a manifest, or corpora."""

import argparse

from gaitav.errors import GaitavError
from gaitav.io.cache import forget_manifests
from gaitav.io.inertial import Hints
from gaitav.io.recordings import Corpus
from gaitav.pipeline import read_manifest

__all__ = ["DATASET_HELP", "DATA_DIR_HELP", "PART_HELP", "data_from", "define_data_flags"]

DATASET_HELP = (
    "A corpus such as ou_isir, motionsense, sisfall, fairface or common_voice, or package.module:function. "
    "Several, with commas between, are pooled."
)
DATA_DIR_HELP = (
    "The folder of your copy; for several corpora A,B, or a folder that holds one of each name. "
    "Without it, motionsense and sp_sw_har are downloaded."
)
PART_HELP = (
    "OU-ISIR's part (default: paper for a full copy, else manual_center); "
    "SP-SW-HAR's phone (default) or watch; or train, test or all (default) of the corpora of faces and voices."
)


def define_data_flags(command: argparse.ArgumentParser) -> None:
    parser = command.add_argument_group("data")
    data = parser.add_mutually_exclusive_group(required=True)
    data.add_argument("--manifest", help="A table of subject, its labels, and gait, audio, image or video.")
    data.add_argument("--dataset", help=DATASET_HELP)
    parser.add_argument("--data_dir", help=DATA_DIR_HELP)
    parser.add_argument("--part", help=PART_HELP)


def data_from(flags: argparse.Namespace, gait_model: str = "") -> Corpus:
    """`gait_model` is the one to be trained, for which a corpus may add walks. The flags include `Reading`'s."""
    for name in ("data_dir", "part") if flags.dataset is None else vars(Hints()):
        if getattr(flags, name):
            raise GaitavError(f"--{name} does not apply to {flags.dataset or 'a manifest'}")
    if flags.dataset is None:
        forget_manifests()
        return read_manifest(flags.manifest)
    from gaitav.catalogue import load_corpus  # loads JAX

    return load_corpus(flags.dataset, flags.data_dir, part=flags.part, model=gait_model)
