"""`robust` in the adverse condition, with its noise turned down and up."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from gaitav.audio_visual.conditions import Simulation, simulate
from gaitav.audio_visual.features import in_threads, prepared
from gaitav.audio_visual.predict import Outcome, method_probabilities
from gaitav.audio_visual.scores import accuracy_interval
from gaitav.audio_visual.sessions import load_inputs
from gaitav.audio_visual.systems import METHODS
from gaitav.evaluation.metrics import two_classes
from gaitav.evaluation.predictions import joined
from gaitav.evaluation.summary import summarise_predictions
from gaitav.fusion import bayes_rule
from gaitav.io.recordings import Corpus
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

    def hear(name: str) -> list[Any]:
        clean = load_inputs(recordings[name], ["voice"])
        noisy = (simulate(simulation, name, clean, "adverse", snr)["voice"] for snr in SNR_DB)
        return [prepared(METHODS[_VOICE].for_prediction(), waveform) for waveform in noisy]

    recordings = {recording.name: recording for recording in corpus.recordings}
    tested = [outcome.predictions[_VOICE, "adverse", "unknown"] for outcome in outcomes]
    needed = np.unique(joined(tested).recording).tolist()
    heard = dict(zip(needed, in_threads(hear, needed, on_progress), strict=True))
    scores, accuracy = defaultdict[str, list](list), defaultdict[str, list](list)
    for level in range(len(SNR_DB)):
        voices = [
            method_probabilities(_VOICE, outcome.models[_VOICE], [heard[n][level] for n in files.recording])
            for outcome, files in zip(outcomes, tested, strict=True)
        ]
        judged = {_VOICE: np.concatenate(voices)}
        if ("robust", "adverse") in outcomes[0].tuned:
            faces = joined([outcome.predictions["robust_face", "adverse", "unknown"] for outcome in outcomes])
            judged["robust_face"] = faces.answers[:, 1]
            judged["robust"] = bayes_rule(np.column_stack([*judged.values()]))
        for system, male in judged.items():
            scores[system].append(summarise_predictions(joined(tested)._replace(answers=two_classes(male))))
            accuracy[system].append(accuracy_interval(scores[system][-1]["recording"]))
    return {"snr_db": SNR_DB, "accuracy": dict(accuracy), "scores": dict(scores)}
