"""`robust` in the adverse condition, with its noise turned down and up."""

import contextlib
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from gaitav.audio_visual.conditions import Simulation, simulate
from gaitav.audio_visual.predict import Outcome, method_probabilities
from gaitav.audio_visual.scores import accuracy_interval
from gaitav.audio_visual.sessions import load_inputs
from gaitav.audio_visual.systems import METHODS
from gaitav.errors import GaitavError
from gaitav.evaluation.metrics import two_classes
from gaitav.evaluation.predictions import joined
from gaitav.evaluation.summary import summarise_predictions
from gaitav.fusion import bayes_rule
from gaitav.io.recordings import Corpus, Recording
from gaitav.parallel import usable_cores
from gaitav.progress import OnProgress

__all__ = ["SNR_DB", "sweep_noise"]

SNR_DB = (20.0, 10.0, 5.0, 0.0, -5.0)
_VOICE = "robust_voice"


def sweep_noise(
    corpus: Corpus, simulation: Simulation, outcomes: Sequence[Outcome], on_progress: OnProgress
) -> dict[str, Any]:
    """`snr_db`, and for each level the unknown subjects' `scores[system]`, and their `accuracy[system]` alone.

    A file keeps its room, its stretch of noise and its pictures at every level, and no model is trained anew.
    """

    def hear(recording: Recording) -> dict[tuple[str, float], Any]:
        clean, prepared = load_inputs(recording, ["voice"]), {}
        for snr in SNR_DB:
            noisy = simulate(simulation, recording.name, clean, "adverse", snr)["voice"]
            with contextlib.suppress(GaitavError):  # there is nothing to judge
                prepared[recording.name, snr] = METHODS[_VOICE].for_prediction().prepare(noisy)
        return prepared

    tested = [outcome.predictions[_VOICE, "adverse", "unknown"] for outcome in outcomes]
    needed, heard = set(joined(tested).recording), {}
    with ThreadPoolExecutor(usable_cores()) as pool:
        for done, prepared in enumerate(
            pool.map(hear, [r for r in corpus.recordings if r.name in needed]), 1
        ):
            heard |= prepared
            on_progress(done, len(needed))

    scores = defaultdict(list)
    for snr in SNR_DB:
        draws = defaultdict(list)
        for outcome, files in zip(outcomes, tested, strict=True):
            voices = [heard.get((name, snr)) for name in files.recording]
            judged = {_VOICE: method_probabilities(_VOICE, outcome.models[_VOICE], voices)}
            if ("robust", "adverse") in outcome.tuned:
                judged["robust_face"] = outcome.predictions["robust_face", "adverse", "unknown"].answers[:, 1]
                judged["robust"] = bayes_rule(np.column_stack([*judged.values()]))
            for system, probabilities in judged.items():
                draws[system].append(files._replace(answers=two_classes(probabilities)))
        for system, parts in draws.items():
            scores[system].append(summarise_predictions(joined(parts)))
    accuracy = {
        name: [accuracy_interval(at["recording"]) for at in levels] for name, levels in scores.items()
    }
    return {"snr_db": SNR_DB, "accuracy": accuracy, "scores": dict(scores)}
