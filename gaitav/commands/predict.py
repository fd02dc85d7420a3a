"""Print a model's answer for each file, each row of a manifest, or each of their walking bouts or faces."""

import argparse
import functools
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gaitav.commands.flags import (
    define_model_flags,
    define_settings,
    model_from,
    settings_from,
)
from gaitav.commands.startup import configure_jax
from gaitav.commands.workers import in_processes, worker_count
from gaitav.errors import GaitavError
from gaitav.inputs.sources import refuse_unused
from gaitav.io.recordings import Corpus
from gaitav.io.tables import table_text
from gaitav.pipeline import Model, Prediction, Reading, predict_manifest, read_manifest
from gaitav.pipeline.bouts import BOUT_COLUMNS, predict_bouts
from gaitav.pipeline.embeddings import check_destination, embed, embedder_of, write_embeddings
from gaitav.pipeline.faces import FACE_COLUMNS, predict_faces
from gaitav.pipeline.prediction import answer_columns, corpus_of_files
from gaitav.targets import DEFAULT_TARGETS, Target

__all__ = ["define_flags", "run"]

_WORKERS_FLAGS = ("model", "split", "allow_import", "answer_all", "per_bout", "all_faces")


def define_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="*", metavar="FILE", help="A sensor table, zip or folder, sound, photo or video."
    )
    define_model_flags(parser)
    parser.add_argument("--manifest", help="A table whose rows name the files to fuse, instead of FILE.")
    output = parser.add_argument_group("output")
    output.add_argument("--format", choices=["csv", "json"], default="csv", help="Default: csv.")
    rows = output.add_mutually_exclusive_group()
    rows.add_argument("--per_bout", action="store_true", help="A row for each walking bout.")
    rows.add_argument("--all_faces", action="store_true", help="A row for each face, with its box.")
    output.add_argument(
        "--embeddings", metavar="FILE.csv", help="Also write there the gait network's features of each row."
    )
    define_settings(parser, "for files that are ambiguous", Reading)


def run(flags: argparse.Namespace) -> int:
    if bool(flags.files) == bool(flags.manifest):
        raise GaitavError("name either files or --manifest")
    configure_jax()  # before a run's checkpoints start JAX
    model, reading = model_from(flags), settings_from(flags, Reading)
    corpus = read_manifest(flags.manifest, labelled=False) if flags.manifest else corpus_of_files(flags.files)
    refuse_unused(reading, corpus.recordings)
    if flags.embeddings is not None:  # both may refuse, and do so before any row is printed
        if flags.all_faces:
            raise GaitavError("--embeddings are of walks, and do not apply to --all_faces")
        check_destination(Path(flags.embeddings), corpus)
        embedder_of(model)
    rows, count, faulty = [], 0, 0
    workers, options = worker_count(corpus), tuple((name, getattr(flags, name)) for name in _WORKERS_FLAGS)
    answered = (
        in_processes(functools.partial(_workers_rows, options, reading), corpus, workers)
        if workers > 1
        else _rows(model, corpus, reading, flags)
    )
    for cells, is_faulty in answered:
        if flags.format == "csv":  # row by row, so that an interrupted batch keeps its answers
            print(table_text(() if count else list(cells), [list(cells.values())]), end="", flush=True)
        else:
            rows.append(cells)
        count, faulty = count + 1, faulty + is_faulty
    if flags.format == "json":
        print(json.dumps(rows, indent=1))
    if flags.embeddings is not None:
        write_embeddings(Path(flags.embeddings), embed(model, corpus, reading, flags.per_bout))
    if faulty:
        print(
            f"{faulty} of {count} rows have no answer or an unreadable file: see status and note",
            file=sys.stderr,
        )
    return int(faulty > 0)


def _workers_rows(options: tuple, reading: Reading, corpus: Corpus) -> Iterator[tuple[dict[str, Any], bool]]:
    return _rows(_workers_model(options), corpus, reading, argparse.Namespace(**dict(options)))


@functools.cache
def _workers_model(options: tuple) -> Model:
    return model_from(argparse.Namespace(**dict(options)))


def _rows(
    model: Model, corpus: Corpus, reading: Reading, flags: argparse.Namespace
) -> Iterator[tuple[dict[str, Any], bool]]:
    """Each one's cells, and whether it is faulty."""
    columns = _columns(model.targets)
    if flags.per_bout or flags.all_faces:
        parts: Any = predict_bouts if flags.per_bout else predict_faces
        for *place, prediction in parts(model, corpus, reading, flags.answer_all):
            names = BOUT_COLUMNS if flags.per_bout else FACE_COLUMNS
            first = {"file": prediction.file, **dict(zip(names, place, strict=True))}
            yield first | _cells(prediction, columns), prediction.faulty
    else:
        for prediction in predict_manifest(model, corpus, reading, flags.answer_all):
            yield _cells(prediction, columns), prediction.faulty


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
