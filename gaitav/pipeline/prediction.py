"""A model's answer for each file, or for each row of a manifest."""

import itertools
import math
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gaitav.errors import GaitavError
from gaitav.evaluation.metrics import decide
from gaitav.fusion import bayes_rule
from gaitav.io.limits import FilePath
from gaitav.io.manifest import Manifest
from gaitav.pipeline.model import Model
from gaitav.pipeline.settings import Reading
from gaitav.pipeline.sources import modality_module
from gaitav.pipeline.takes import Take, read_take

__all__ = ["Prediction", "predict_files", "predict_manifest"]

_BATCH, _JUDGES = 24, 2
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


class _Request(NamedTuple):
    name: str
    files: Mapping[str, Path]  # by a manifest's column
    subject: str = ""


def predict_files(
    model: Model, files: Iterable[FilePath], reading: Reading | None = None
) -> Iterator[Prediction]:
    """One answer for each file, in order. A video's voice and face are fused. A bad file raises nothing."""
    if isinstance(files, str | Path):
        raise GaitavError(f"files must be a list, such as [{str(files)!r}]")
    return _predict(
        model, (_Request(str(file), {"file": Path(file)}) for file in files), reading or Reading()
    )


def predict_manifest(
    model: Model, manifest: Manifest, reading: Reading | None = None
) -> Iterator[Prediction]:
    """One answer for each row, fused from whichever of its modalities can be judged."""
    rows = (_Request(" + ".join(row.names.values()), row.files, row.subject.id) for row in manifest.entries)
    return _predict(model, rows, reading or Reading())


def _predict(model: Model, requests: Iterator[_Request], reading: Reading) -> Iterator[Prediction]:
    """Reads one file at a time, which bounds the memory, while other threads judge the batches before it."""
    pending: deque[Future[list[Prediction]]] = deque()
    with ThreadPoolExecutor(_JUDGES) as pool:
        while batch := list(itertools.islice(requests, _BATCH)):
            takes = [read_take(request.files, reading, model.systems) for request in batch]
            pending.append(pool.submit(_judge, model, batch, takes))
            while pending and (len(pending) > _JUDGES or pending[0].done()):
                yield from pending.popleft().result()
        for judging in pending:
            yield from judging.result()


def _judge(model: Model, batch: Sequence[_Request], takes: Sequence[Take]) -> list[Prediction]:
    answers = np.full((len(batch), len(model.systems), 3), np.nan)  # P(male), P(teen) and age
    for column, (modality, system) in enumerate(model.systems.items()):
        if rows := [row for row, take in enumerate(takes) if modality in take.found]:
            files = [takes[row].found[modality] for row in rows]
            answers[rows, column] = modality_module(modality).judge(system(), files)
    return [_prediction(model, *row) for row in zip(batch, takes, answers, strict=True)]


def _prediction(model: Model, request: _Request, take: Take, answers: np.ndarray) -> Prediction:
    used = [name for name, answer in zip(model.systems, answers, strict=True) if not np.isnan(answer).all()]
    reasons = _reasons(request, [*take.missed.values()])
    if "voice" in take.found and "voice" not in used:
        reasons.append("no speech: too little of it rises above the noise")
    warnings = [_SYNTHETIC] if model.card["synthetic"] else []
    if not used:
        status, note = "; ".join(reasons) or "the row names no file", "; ".join(warnings) or None
        return Prediction(request.name, status, subject=request.subject or None, note=note, faulty=True)
    if "gait" in used and take.found["gait"][0].shape[1] == 3:
        reasons.append("without a gyroscope")
    weights = np.array([model.card["weights"][name] for name in model.systems], float)
    p_male, p_teen, age = (
        None if math.isnan(value) else float(value)
        for value in (bayes_rule(answers[:, 0], weights)[()], *np.fmax.reduce(answers[:, 1:]))
    )
    return Prediction(
        request.name,
        "ok",
        None if p_male is None else "male" if decide(p_male) else "female",
        p_male,
        None if p_teen is None else "teen" if decide(p_teen) else "adult",
        p_teen,
        age,
        request.subject or None,
        "+".join(used),
        "; ".join(reasons + warnings) or None,
        take.faulty,
    )


def _reasons(request: _Request, messages: Sequence[str]) -> list[str]:
    """Each once, and without the file's name where the row has only one."""
    prefix = f"{next(iter(request.files.values()))}: " if len(request.files) == 1 else ""
    return [message.removeprefix(prefix) for message in dict.fromkeys(messages)]
