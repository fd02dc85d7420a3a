"""Print a model's answer for each file, or for each row of a manifest."""

import argparse
import json
import sys
from typing import Any

from gaitav.commands.flags import define_settings, settings_from
from gaitav.commands.startup import configure_jax
from gaitav.errors import GaitavError
from gaitav.io.tables import table_text
from gaitav.pipeline import Prediction, Reading, load_model, predict_files, predict_manifest, read_manifest

__all__ = ["define_flags", "run"]

_COLUMNS = [name for name in Prediction._fields if name != "faulty"]
_DIGITS = {"p_male": 6, "p_teen": 6, "age": 1}


def define_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="*", metavar="FILE", help="A sensor table, zip or folder, sound, photo or video."
    )
    parser.add_argument("--model", required=True, help="The folder that gaitav train wrote.")
    parser.add_argument("--manifest", help="A table whose rows name the files to fuse, instead of FILE.")
    parser.add_argument("--format", choices=["csv", "json"], default="csv", help="Default: csv.")
    define_settings(parser, "for files that are ambiguous", Reading)


def run(flags: argparse.Namespace) -> int:
    if bool(flags.files) == bool(flags.manifest):
        raise GaitavError("name either files or --manifest")
    model, reading = load_model(flags.model), settings_from(flags, Reading)
    configure_jax()
    if flags.manifest:
        predictions = predict_manifest(model, read_manifest(flags.manifest, labelled=False), reading)
    else:
        predictions = predict_files(model, flags.files, reading)
    done: list[Prediction] = []
    for prediction in predictions:
        if flags.format == "csv":  # row by row, so that an interrupted batch keeps its answers
            print(
                table_text(() if done else _COLUMNS, [list(_cells(prediction).values())]), end="", flush=True
            )
        done.append(prediction)
    if flags.format == "json":
        print(json.dumps([_cells(prediction) for prediction in done], indent=1))
    if faulty := sum(prediction.faulty for prediction in done):
        print(
            f"{faulty} of {len(done)} rows have no answer or an unreadable file: see status and note",
            file=sys.stderr,
        )
    return int(faulty > 0)


def _cells(prediction: Prediction) -> dict[str, Any]:
    cells = {name: getattr(prediction, name) for name in _COLUMNS}
    return cells | {
        name: round(cells[name], digits) for name, digits in _DIGITS.items() if cells[name] is not None
    }
