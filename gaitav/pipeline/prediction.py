"""A model's answer for each file, or for each row of a manifest."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gaitav.errors import GaitavError
from gaitav.evaluation.metrics import decide
from gaitav.inputs.reading import Reading
from gaitav.inputs.sources import files_in
from gaitav.io.inertial import walk_fault
from gaitav.io.limits import FilePath
from gaitav.io.recordings import Corpus, Recording, Subject
from gaitav.methods.batch_prediction import Answered, answer_recordings
from gaitav.methods.domain import Verdict
from gaitav.methods.model import Model
from gaitav.targets import DEFAULT_TARGETS, Target

__all__ = [
    "Prediction",
    "answer_columns",
    "as_corpus",
    "corpus_of_files",
    "predict_files",
    "predict_manifest",
]

_NOUNS = {"gait": "walk"}
_SYNTHETIC = "the model was trained on SYNTHETIC data, and describes no real people"


class Prediction(NamedTuple):
    """None stands for what was not answered, or what the model was not trained for."""

    file: str  # as it was named; a row's files are joined by " + "
    status: str  # "ok", or why there is no answer
    gender: str | None = None  # "female" or "male"
    p_male: float | None = None
    age_group: str | None = None  # "teen", which is under 20, or "adult"
    p_teen: float | None = None
    age: float | None = None  # years
    subject: str | None = None  # from a manifest
    used: str | None = None  # the modalities that gave the answer, such as "voice+face"
    note: str | None = None  # what the answer did without
    faulty: bool = False  # there is no answer, or one of the row's files could not be read
    answers: Mapping[str, Any] = {}  # for every target of the model, by `answer_columns`
    distances: Mapping[str, float] = {}  # by modality, from the training data; see docs/transfer.md


def answer_columns(target: Target) -> list[str]:
    """Its name, then its classes' probabilities or the ends of its 90% interval. Of two classes, the second's."""
    if not target.classes:
        return [target.name, f"{target.name}_low", f"{target.name}_high"]
    prefix = "p_" if target in DEFAULT_TARGETS else f"p_{target.name}_"
    return [target.name, *(prefix + name for name in target.classes[target.width == 2 :])]


def predict_files(
    model: Model, files: Iterable[FilePath], reading: Reading | None = None, answer_all: bool = False
) -> Iterator[Prediction]:
    """An answer for each file, also in a folder. A video's voice and face are fused. A bad file raises nothing.

    `answer_all` also answers the targets on which the model did not beat its baseline, and for files that are unlike
    its training data.
    """
    return predict_manifest(model, as_corpus(files), reading, answer_all)


def as_corpus(files: Iterable[FilePath] | Corpus) -> Corpus:
    if isinstance(files, str | Path):
        raise GaitavError(f"files must be a list, such as [{str(files)!r}]")
    return files if isinstance(files, Corpus) else corpus_of_files(files)


def corpus_of_files(files: Iterable[FilePath]) -> Corpus:
    names, nobody = (name for file in files for name in files_in(str(file))), Subject("")
    return Corpus("files", [Recording(name, nobody, inputs={"file": Path(name)}) for name in names])


def predict_manifest(
    model: Model, manifest: Corpus, reading: Reading | None = None, answer_all: bool = False
) -> Iterator[Prediction]:
    """One answer for each row, or any corpus's recording, fused from whichever of its modalities can be judged."""
    answered = answer_recordings(model, manifest.recordings, reading, answer_all)
    return (_prediction(model, each, answer_all) for each in answered)


def _prediction(model: Model, answered: Answered, answer_all: bool) -> Prediction:
    recording, take, answers, used, verdicts = answered
    cells: dict[str, Any] = {}
    for target in model.targets:
        cells |= dict(zip(answer_columns(target), _cells(target, answers[target.name]), strict=True))
    prefix = f"{next(iter(recording.inputs.values()))}: " if len(recording.inputs) == 1 else ""
    reasons = [message.removeprefix(prefix) for message in dict.fromkeys(take.missed.values())]
    for modality, content in take.found.items():
        verdict = verdicts.get(modality, Verdict())
        if verdict.refusal and np.isfinite(verdict.distance):  # of other channels or units, more can be said
            reasons.append(f"the {_NOUNS.get(modality, modality)} is {verdict.refusal}")
        elif withheld := [] if answer_all else model.card["withheld"].get(modality, []):
            reasons.append(f"from {modality}, the model does not beat its baseline for {', '.join(withheld)}")
        elif modality not in used:
            reasons.append(_unfit(modality, content))
        if modality == "gait" and modality in used and _lacks_gyroscope(content[0]):
            reasons.append("without a gyroscope")
    remarks = [*take.notes, *[_SYNTHETIC] * model.card["synthetic"]]
    status = "ok" if used else "; ".join(reasons) or "the row names no file"
    usual = [cells.get(name) for name in Prediction._fields[2:7]]
    texts = [recording.subject.id, "+".join(used), "; ".join(reasons * bool(used) + remarks)]
    row: Any = (
        recording.name,
        status,
        *usual,
        *(text or None for text in texts),
        take.faulty or not used,
        cells,
        {modality: verdict.distance for modality, verdict in verdicts.items()},
    )
    return Prediction(*row)


def _lacks_gyroscope(walk: np.ndarray) -> bool:
    return walk.shape[1] in (3, 6) and not walk[:, :-3].any()


def _unfit(modality: str, content: Any) -> str:
    if modality != "gait":
        return "no speech: too little of it rises above the noise"
    return (
        walk_fault(content[0])
        or "the walk is too short for the model, or has other channels than its training walks"
    )


def _cells(target: Target, answer: np.ndarray) -> list[Any]:
    numbers = [None if np.isnan(value) else value for value in answer.tolist()]
    if not target.classes:
        return numbers
    return [[*target.classes, None][decide(answer)], *numbers[target.width == 2 :]]
