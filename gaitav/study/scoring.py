"""A stored model on labelled recordings that it never met, with the outputs of a run."""

from typing import Any

import numpy as np

from gaitav.errors import GaitavError
from gaitav.evaluation.predictions import Predictions
from gaitav.evaluation.summary import summarise_experiment
from gaitav.inputs.contents import refuse_absent, refuse_copies
from gaitav.inputs.reading import Reading
from gaitav.io.fingerprint import fingerprint_value
from gaitav.io.identities import identified
from gaitav.io.paths import AnyPath, as_path
from gaitav.io.predictions import write_predictions
from gaitav.io.recordings import Corpus
from gaitav.io.runs import claim_run, write_results
from gaitav.io.splits import SPLIT_COLUMNS
from gaitav.io.tables import write_table
from gaitav.methods.batch_prediction import answer_recordings
from gaitav.methods.model import Model
from gaitav.progress import Stages, ignore_stages
from gaitav.report.page import write_report
from gaitav.report.study import study_report

__all__ = ["evaluate_model"]


def evaluate_model(
    model: Model,
    corpus: Corpus,
    out_dir: AnyPath | str,
    reading: Reading | None = None,
    answer_all: bool = False,
    unseen: bool = False,
    progress: Stages = ignore_stages,
) -> dict[str, Any]:
    """Scores each of the model's targets that the corpus has labels for, and returns what `results.json` holds.

    A model names no subject, so other recordings of its training subjects are for you to keep out.

    Args:
      answer_all: also scores the answers that the model withholds or refuses, which otherwise count as unanswered.
      unseen: your word that the recordings are new, for a model of format 1, which does not know its own.

    Raises:
      GaitavError: if the model trained on any of the recordings, or on a copy of one.
    """
    if not model.knows_its_recordings and not unseen:
        raise GaitavError(
            "this model does not know what it trained on: if none of these recordings, pass --unseen"
        )
    corpus, folder = identified(corpus), as_path(out_dir)
    subjects = [recording.subject for recording in corpus.recordings]
    truths = {target: target.values(subjects) for target in model.targets}
    if not (truths := {target: truth for target, truth in truths.items() if not np.isnan(truth).all()}):
        columns = dict.fromkeys(target.column for target in model.targets)
        faults = [corpus.faults[column] for column in columns if column in corpus.faults]
        raise GaitavError(
            faults[0] if faults else f"{corpus.description}: no labels for {', '.join(columns)}"
        )
    refuse_absent(corpus.recordings)
    answers, digests, unanswered = _answers(model, corpus, reading, answer_all, progress)
    ids, names = np.array([each.id for each in subjects]), np.array([each.name for each in corpus.recordings])
    zeros, table = np.zeros(len(ids), int), {}
    for target, truth in truths.items():
        median = (
            np.nan if target.classes else model.card.get("medians", {}).get(target.name, np.nanmedian(truth))
        )
        given = np.stack([each[target.name] for each in answers])
        everyone = Predictions(target, 1.0, zeros, zeros, ids, names, truth, given, zeros + median)
        table[target.name] = {"recording": everyone.take(~np.isnan(truth))}
    by_id = corpus.groups
    fingerprint = fingerprint_value([ids.tolist(), digests, [truth.tolist() for truth in truths.values()]])
    described = {name: model.card.get(name) for name in ("method", "data", "fingerprint", "split")}
    settings = {
        "model": described,
        "card": fingerprint_value(model.card),
        "answer_all": answer_all,
        "seeds": [0],
    }
    borrowed = "medians" not in model.card and any(not target.classes for target in truths)
    synthetic = corpus.synthetic or model.card["synthetic"]
    results = {
        "config": settings,
        "training": {
            "model": f"{model.card.get('method', 'a stored one')}, trained on: {model.card['data']}",
            "networks": 0,
        },
        "data": {
            "source": f"{corpus.description}: {len(by_id)} subjects, {len(ids)} recordings."
            + " The model does not know its training median, so that of these recordings stands in."
            * borrowed,
            "synthetic": synthetic,
            "fingerprint": fingerprint,
            "excluded": unanswered,
            "withheld": {}
            if answer_all
            else {name: each for name, each in model.card["withheld"].items() if each},
        },
        "experiments": {name: summarise_experiment({"test": views}, by_id) for name, views in table.items()},
    }
    with claim_run(folder, {**settings, "data_fingerprint": fingerprint}):
        (folder / "results.json").unlink(missing_ok=True)
        roles = [
            (name, 0, id, "test")
            for name, views in table.items()
            for id in np.unique(views["recording"].subject)
        ]
        write_table(folder / "splits.csv", SPLIT_COLUMNS, roles)
        write_predictions(
            folder / "predictions.csv", {(name,): views["recording"] for name, views in table.items()}
        )
        write_report(folder, study_report(results, table))
        write_results(folder, results)
    return results


def _answers(
    model: Model, corpus: Corpus, reading: Reading | None, answer_all: bool, progress: Stages
) -> tuple[list[dict], list[list[int]], dict[str, str]]:
    """Each recording's answers and digests, and why some gave nothing to judge."""
    answers, digests, unusable = [], [], {}
    with progress("Answering", "recording") as on_progress:
        for recording, take, answer, used, verdicts in answer_recordings(
            model, corpus.recordings, reading, answer_all, True
        ):
            model.refuse_known(recording, take.digests)
            if not take.found:
                unusable[recording.name] = "; ".join(take.missed.values())
            elif not used and (refusals := [each.refusal for each in verdicts.values() if each.refusal]):
                unusable[recording.name] = "; ".join(refusals)
            answers.append(answer)
            digests.append(take.digests)
            on_progress(len(answers), len(corpus.recordings))
    refuse_copies(zip(corpus.recordings, digests, strict=True))
    return answers, digests, unusable
