"""Print a model's answer for each file, or for each row of a manifest."""

import argparse
import json
import sys
from typing import Any

from gaitav.commands.flags import (
    define_model_flags,
    define_settings,
    model_from,
    settings_from,
)
from gaitav.commands.startup import configure_jax
from gaitav.errors import GaitavError
from gaitav.inputs.sources import refuse_unused
from gaitav.io.tables import table_text
from gaitav.pipeline import Prediction, Reading, predict_manifest, read_manifest
from gaitav.pipeline.prediction import answer_columns, corpus_of_files
from gaitav.targets import DEFAULT_TARGETS, Target

__all__ = ["define_flags", "run"]


def define_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="*", metavar="FILE", help="A sensor table, zip or folder, sound, photo or video."
    )
    define_model_flags(parser)
    parser.add_argument("--manifest", help="A table whose rows name the files to fuse, instead of FILE.")
    parser.add_argument("--format", choices=["csv", "json"], default="csv", help="Default: csv.")
    define_settings(parser, "for files that are ambiguous", Reading)


def run(flags: argparse.Namespace) -> int:
    if bool(flags.files) == bool(flags.manifest):
        raise GaitavError("name either files or --manifest")
    configure_jax()  # before a run's checkpoints start JAX
    model, reading = model_from(flags), settings_from(flags, Reading)
    corpus = read_manifest(flags.manifest, labelled=False) if flags.manifest else corpus_of_files(flags.files)
    refuse_unused(reading, corpus.recordings)
    predictions = predict_manifest(model, corpus, reading, flags.answer_all)
    columns, done = _columns(model.targets), list[Prediction]()
    for prediction in predictions:
        if flags.format == "csv":  # row by row, so that an interrupted batch keeps its answers
            print(
                table_text(() if done else columns, [list(_cells(prediction, columns).values())]),
                end="",
                flush=True,
            )
        done.append(prediction)
    if flags.format == "json":
        print(json.dumps([_cells(prediction, columns) for prediction in done], indent=1))
    if faulty := sum(prediction.faulty for prediction in done):
        print(
            f"{faulty} of {len(done)} rows have no answer or an unreadable file: see status and note",
            file=sys.stderr,
        )
    return int(faulty > 0)


def _columns(targets: list[Target]) -> list[str]:
    """Those of gender and age keep their places, so the age's interval comes last."""
    own = [name for target in targets if target not in DEFAULT_TARGETS for name in answer_columns(target)]
    usual = [
        name
        for target in DEFAULT_TARGETS
        if set(targets) & set(DEFAULT_TARGETS)
        for name in answer_columns(target)
    ]
    return list(dict.fromkeys(["file", "status", *usual[:5], *own, "subject", "used", "note", *usual[5:]]))


def _cells(prediction: Prediction, columns: list[str]) -> dict[str, Any]:
    def rounded(name: str, value: Any) -> Any:
        if not isinstance(value, float):
            return value
        if name.startswith("p_") or name in ("age", "age_low", "age_high"):
            return round(value, 6 if name.startswith("p_") else 1)
        return float(f"{value:.6g}")

    cells = prediction._asdict() | dict(prediction.answers)
    return {name: rounded(name, cells.get(name)) for name in columns}
