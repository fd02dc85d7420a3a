"""A model's answer for each walking bout."""

import dataclasses
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from gaitav.errors import GaitavError
from gaitav.inputs.contents import load_input
from gaitav.inputs.reading import Reading
from gaitav.inputs.sources import modality_module, sources_of
from gaitav.io.inertial import Motion, Stretch
from gaitav.io.limits import FilePath
from gaitav.io.recordings import Corpus, Recording
from gaitav.methods.batch_prediction import batches
from gaitav.methods.model import Model
from gaitav.pipeline.prediction import Prediction, as_corpus, predict_manifest

__all__ = ["BOUTS_AT_ONCE", "BOUT_COLUMNS", "Bout", "BoutPrediction", "bouts_of", "predict_bouts"]

BOUT_COLUMNS = ("bout", "bout_start", "bout_seconds")
BOUTS_AT_ONCE = 96


class BoutPrediction(NamedTuple):
    """The first three are None in the one row of a file without a bout."""

    bout: int | None  # from 1, in each file
    start: float | None  # seconds since the file's first sample
    seconds: float | None
    prediction: Prediction


class Bout(NamedTuple):
    recording: Recording  # whose signal is the bout
    place: tuple[int | None, float | None, float | None] = (None, None, None)  # as in `BoutPrediction`
    notes: tuple[str, ...] = ()  # on how its file was read
    status: str = ""  # why there is none, where judging `recording` would not tell


def predict_bouts(
    model: Model,
    files: Iterable[FilePath] | Corpus,
    reading: Reading | None = None,
    answer_all: bool = False,
) -> Iterator[BoutPrediction]:
    """An answer for every walking bout of each file, or of each recording of a corpus. A bad file raises nothing.

    A bout of over 30 s comes in equal pieces, and an array is one bout. Voices and faces take no part.
    """
    if "gait" not in model.systems:
        raise GaitavError(f"the model cannot judge bouts: it was trained on {', '.join(model.systems)} only")
    return (
        _answered(bout, prediction)
        for batch in batches(bouts_of(as_corpus(files), reading or Reading()), BOUTS_AT_ONCE)
        for bout, prediction in zip(
            batch,
            predict_manifest(model, Corpus("bouts", [each.recording for each in batch]), reading, answer_all),
            strict=True,
        )
    )


def bouts_of(corpus: Corpus, reading: Reading) -> Iterator[Bout]:
    """At least one for each recording. One file is in memory at a time."""
    for recording in corpus.recordings:
        yield from _bouts(recording, reading)


def _bouts(recording: Recording, reading: Reading) -> Iterator[Bout]:
    sources, fault = sources_of(recording)
    bare, gait = dataclasses.replace(recording, signal=None, inputs={}), modality_module("gait")
    if "gait" not in sources:
        status = fault.removeprefix(f"{recording.inputs.get('file')}: ")
        yield Bout(bare, status=status or "no walking: only a sensor file has bouts")
        return
    try:
        content = load_input("gait", sources["gait"], reading)
        if isinstance(content, Motion):
            walks, notes = gait.all_walks(content, reading.all_walking), tuple(content.notes)
        else:
            walks, notes = [Stretch(0.0, *gait.select(content, reading))], ()
    except Exception:  # judged whole, it meets the same fault, and gets the usual status
        yield Bout(dataclasses.replace(bare, inputs={"gait": sources["gait"]}))
        return
    for number, walk in enumerate(walks, 1):
        place = number, round(float(walk.start), 2), walk.seconds
        # A copy, or a batch would keep the whole of each of its files alive.
        yield Bout(dataclasses.replace(bare, signal=np.array(walk.signal)), place, notes)


def _answered(bout: Bout, prediction: Prediction) -> BoutPrediction:
    note = "; ".join(filter(None, [*bout.notes, prediction.note])) or None
    return BoutPrediction(
        *bout.place, prediction._replace(status=bout.status or prediction.status, note=note)
    )
