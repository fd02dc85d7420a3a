"""A model's answer for each face in a picture."""

import dataclasses
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gaitav.errors import GaitavError, WeightsError
from gaitav.inputs.contents import load_input
from gaitav.inputs.reading import Reading
from gaitav.inputs.sources import modality_module, sources_of
from gaitav.io.limits import FilePath
from gaitav.io.recordings import Corpus, Recording
from gaitav.methods.batch_prediction import batches
from gaitav.methods.model import Model
from gaitav.pipeline.prediction import Prediction, as_corpus, predict_manifest

__all__ = ["FACE_COLUMNS", "FacePrediction", "predict_faces"]

FACE_COLUMNS = ("face", "left", "top", "width", "height")
_FACES_AT_ONCE = 96


class FacePrediction(NamedTuple):
    """The first five are None in the one row of a file without a face. The box is in the upright picture's pixels."""

    face: int | None  # from 1, largest first
    left: int | None
    top: int | None
    width: int | None
    height: int | None
    prediction: Prediction


class _Face(NamedTuple):
    recording: Recording  # whose only input is the face
    place: tuple[int | None, ...] = (None,) * len(FACE_COLUMNS)
    note: str = ""


def predict_faces(
    model: Model, files: Iterable[FilePath] | Corpus, reading: Reading | None = None, answer_all: bool = False
) -> Iterator[FacePrediction]:
    """An answer for every face of each photo, or of a video's middle frame. A bad file raises nothing.

    A voice cannot be matched to one of several faces, so it takes no part. A file without a face gets its usual answer.
    """
    if "face" not in model.systems:
        raise GaitavError(f"the model cannot judge faces: it was trained on {', '.join(model.systems)} only")
    if (reading := reading or Reading()).largest_face:
        raise GaitavError("--largest_face does not apply where all faces are judged")
    faces = (face for recording in as_corpus(files).recordings for face in _faces(recording, reading))
    return (
        _answered(face, prediction)
        for batch in batches(faces, _FACES_AT_ONCE)
        for face, prediction in zip(
            batch,
            predict_manifest(model, Corpus("faces", [each.recording for each in batch]), reading, answer_all),
            strict=True,
        )
    )


def _faces(recording: Recording, reading: Reading) -> Iterator[_Face]:
    images, found = [], []
    try:
        if (source := sources_of(recording)[0].get("face")) is not None:
            images = load_input("face", source, reading)
            found = modality_module("face").each_face(images[len(images) // 2])
    except WeightsError:
        raise
    except Exception:  # judged whole, it meets the same fault, and gets the usual status
        found = []
    if not found:
        yield _Face(recording)
    for number, (box, face) in enumerate(found, 1):
        alone = dataclasses.replace(recording, signal=None, inputs={"face": face})
        yield _Face(alone, (number, *box), "the middle frame" * (len(images) > 1))


def _answered(face: _Face, prediction: Prediction) -> FacePrediction:
    note = "; ".join(filter(None, [face.note, prediction.note])) or None
    return FacePrediction._make([*face.place, prediction._replace(note=note)])
