"""From a manifest or a corpus to a model with its card."""

import functools
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from gaitav import __version__
from gaitav.errors import GaitavError
from gaitav.evaluation.splits import shuffled
from gaitav.fusion import bayes_rule
from gaitav.io.recordings import Subject
from gaitav.pipeline.expectation import expected_errors
from gaitav.pipeline.fitting import Fitted, TooFewLabelsError, fit_gait, fit_robust, prepared
from gaitav.pipeline.model import Model
from gaitav.pipeline.rows import Data, Rows, labelled_rows
from gaitav.pipeline.settings import Reading, Training
from gaitav.pipeline.sources import MODALITIES
from gaitav.pipeline.weights import fit_weights
from gaitav.progress import OnProgress, Stages, ignore_stages

__all__ = ["train_model"]


class _Files(NamedTuple):
    """One modality's usable files, and why each of the others is left out."""

    subjects: list[Subject]
    contents: list[Any]
    left_out: list[str]


def train_model(
    data: Data,
    training: Training | None = None,
    reading: Reading | None = None,
    progress: Stages = ignore_stages,
    on_left_out: Callable[[str], None] = lambda message: None,
) -> Model:
    """Fits a system for each modality that has enough labelled subjects, and their fusion.

    Args:
      data: from `read_manifest`, or a builder's `corpus()`.
      on_left_out: is told of each unusable file. The card counts them, but names no file and no subject.
    """
    training, rows = training or Training(), labelled_rows(data, reading or Reading())
    with progress("Reading", "row") as on_progress:
        files = _read(rows, training, on_progress, on_left_out)
    fitted, untrained = {}, {}
    for modality, (subjects, contents, _) in files.items():
        try:
            with progress(f"Training {modality}", "step") as on_progress:
                if modality == "gait":
                    fitted[modality] = fit_gait(subjects, contents, rows.training_only, training, on_progress)
                else:
                    fitted[modality] = fit_robust(modality, subjects, contents, training, on_progress)
        except TooFewLabelsError as error:
            untrained[modality] = str(error)
    if not fitted:
        raise GaitavError(
            f"{rows.description}: too few subjects: {'; '.join(untrained.values()) or 'no files'}"
        )
    weights, fusion = _fusion(files, fitted, training.seed)
    card = {
        "gaitav": __version__,
        "data": rows.description,
        "synthetic": rows.synthetic,
        "fingerprint": rows.fingerprint,
        "training": vars(training),
        "systems": {name: _describe(files[name], each.held_out) for name, each in fitted.items()},
        "untrained": untrained,
        "weights": dict(zip(fitted, weights.tolist(), strict=True)),
        "fusion": fusion,
    }
    return Model(card, {name: functools.partial(getattr, each, "system") for name, each in fitted.items()})


def _read(
    rows: Rows, training: Training, on_progress: OnProgress, on_left_out: Callable[[str], None]
) -> dict[str, _Files]:
    files: dict[str, _Files] = defaultdict(lambda: _Files([], [], []))
    for done, (subject, take) in enumerate(rows.takes(), start=1):
        missed = dict(take.missed)
        for modality, selection in take.found.items():
            if not subject.gender and math.isnan(subject.age):
                on_left_out(f"Left out of {modality}: subject {subject.id} has no label")
            elif content := prepared(modality, selection, rows.length, training.seed):
                files[modality].subjects.append(subject)
                files[modality].contents.append(content)
            else:
                missed[modality] = f"a file of subject {subject.id}: too little speech rises above the noise"
        for modality, message in missed.items():
            files[modality].left_out.append(message)
            on_left_out(f"Left out{f' of {modality}' if modality in MODALITIES else ''}: {message}")
        on_progress(done, rows.length)
    for modality, (subjects, _, left_out) in files.items():
        kind, total = f"files for {modality}", len(subjects) + len(left_out)
        if modality not in MODALITIES:
            kind, total = "rows", rows.length
        if len(left_out) > training.max_excluded_share * total:
            raise GaitavError(
                f"{len(left_out)} of {total} {kind} are unusable, and --max_excluded_share allows "
                f"{training.max_excluded_share:.0%}. The first: {left_out[0]}"
            )
    return {modality: files[modality] for modality in MODALITIES if modality in files}


def _describe(files: _Files, held_out: np.ndarray) -> dict[str, Any]:
    people = {subject.id: subject for subject in files.subjects}.values()
    ages = [each.age for each in people if not math.isnan(each.age)]
    genders = Counter(each.gender for each in people)
    return {
        "subjects": len(people),
        "female": genders["female"],
        "male": genders["male"],
        "ages": [min(ages), max(ages)] if ages else None,
        "files": len(files.subjects),
        "left_out": len(files.left_out),
        "expected": expected_errors(files.subjects, held_out),
    }


def _fusion(files: Mapping[str, _Files], fitted: Mapping[str, Fitted], seed: int) -> tuple[np.ndarray, dict]:
    """The modalities' weights, tuned on the subjects who have held-out answers from several, and what to expect."""
    answers: dict[Subject, list[list[float]]] = defaultdict(lambda: [[] for _ in fitted])
    for column, (modality, (_, held_out)) in enumerate(fitted.items()):
        for subject, p_male in zip(files[modality].subjects, held_out[:, 0].tolist(), strict=True):
            if subject.gender and not math.isnan(p_male):
                answers[subject][column].append(p_male)
    # A subject's files are paired in the order of their rows, whether or not they share one.
    pairs = [
        (subject, [each[take % len(each)] if each else math.nan for each in lists])
        for subject, lists in answers.items()
        if sum(map(bool, lists)) > 1
        for take in range(max(map(len, lists)))
    ]
    ids = np.array([subject.id for subject, _ in pairs])
    if len(people := shuffled(set(ids.tolist()), seed)) < 2:
        return np.ones(len(fitted)), {"tuned_on": 0, "expected": {}}
    probabilities = np.array([row for _, row in pairs])
    male = np.array([subject.gender == "male" for subject, _ in pairs])
    held_out, first_half = np.full((len(pairs), 3), np.nan), np.isin(ids, people[::2])
    for half in (first_half, ~first_half):  # no subject is scored with weights that it helped to tune
        held_out[half, 0] = bayes_rule(
            probabilities[half], fit_weights(probabilities[~half], male[~half], ids[~half])
        )
    expected = expected_errors([subject for subject, _ in pairs], held_out)
    return fit_weights(probabilities, male, ids), {"tuned_on": len(people), "expected": expected}
