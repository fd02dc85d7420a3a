"""A gait model's features of each recording or walking bout, as an array and as a table."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gaitav.errors import GaitavError
from gaitav.inputs.contents import read_take
from gaitav.inputs.reading import Reading
from gaitav.io.atomic import write_atomically
from gaitav.io.limits import FilePath
from gaitav.io.recordings import Corpus
from gaitav.io.tables import table_text
from gaitav.methods.batch_prediction import batches
from gaitav.methods.model import Model
from gaitav.pipeline.bouts import BOUT_COLUMNS, BOUTS_AT_ONCE, Bout, bouts_of
from gaitav.pipeline.prediction import as_corpus

__all__ = ["Embeddings", "check_destination", "embed", "embedder_of", "write_embeddings"]

_OUR_HEADER = re.compile(rb"file,subject,(%b,)?\w+_0,\w+_1," % ",".join(BOUT_COLUMNS).encode())


class Embeddings(NamedTuple):
    """In the order of `predict_files`, `predict_manifest` or `predict_bouts`."""

    vectors: np.ndarray  # [rows, features]; NaN in a row without a walk that the model takes
    features: list[str]  # such as "motion_0"
    rows: dict[str, list[Any]]  # "file" and "subject"; for bouts also "bout", "bout_start" and "bout_seconds"


def embed(
    model: Model, files: Iterable[FilePath] | Corpus, reading: Reading | None = None, per_bout: bool = False
) -> Embeddings:
    """The gait network's features of each file or recording, or of each of their bouts. A bad file raises nothing.

    They do not depend on the sensor's mounting, on left and right, or on the other files. Those of two models
    cannot be compared.

    Raises:
      GaitavError: unless the model has a `best` or `fast` network.
    """
    walker, corpus, reading = embedder_of(model), as_corpus(files), reading or Reading()
    from gaitav.gait.embeddings import embed_walks, feature_names  # loads JAX

    features = feature_names(walker)
    vectors, identities = [np.zeros((0, len(features)), np.float32)], []
    for batch in batches(
        bouts_of(corpus, reading) if per_bout else map(Bout, corpus.recordings), BOUTS_AT_ONCE
    ):
        takes = (read_take(each.recording, reading, ["gait"], digested=False) for each in batch)
        vectors.append(embed_walks(walker, [take.found.get("gait", []) for take in takes], len(features)))
        identities += [
            (each.recording.name, each.recording.subject.id or None, *each.place) for each in batch
        ]
    columns = ("file", "subject", *BOUT_COLUMNS * per_bout)
    rows = {name: [identity[place] for identity in identities] for place, name in enumerate(columns)}
    return Embeddings(np.concatenate(vectors), features, rows)


def embedder_of(model: Model) -> Any:
    """The model's first `Walker` with our own network."""
    from gaitav.gait.walker import own_walker  # loads JAX

    if walker := own_walker(model):
        return walker
    raise GaitavError(
        f"the model ({model.card.get('method', 'of format 1')}) has no embeddings: only best and fast do"
    )


def check_destination(path: Path, corpus: Corpus) -> None:
    """Refuses to touch an input, and to replace anything but earlier embeddings."""
    if path.suffix.lower() != ".csv":
        raise GaitavError(f"{path}: embeddings are a CSV table, so name a file that ends in .csv")
    whole = path.resolve()
    for source in (each for recording in corpus.recordings for each in recording.inputs.values()):
        if isinstance(source, Path) and whole.is_relative_to(source.resolve()):
            raise GaitavError(f"{path}: the embeddings would change the input {source}: name another file")
    if path.exists() and not _holds_embeddings(path):
        raise GaitavError(f"{path} exists, and holds no embeddings: name another file")


def write_embeddings(path: Path, embeddings: Embeddings) -> None:
    """Each row's identity, then its features. NumPy, R and pandas all read "NaN"."""
    rows = (
        [*identity, *("NaN" if value != value else float(f"{value:.7g}") for value in vector.tolist())]
        for *identity, vector in zip(*embeddings.rows.values(), embeddings.vectors, strict=True)
    )
    write_atomically(path, table_text([*embeddings.rows, *embeddings.features], rows))


def _holds_embeddings(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(_OUR_HEADER.match(file.read(1000)))
