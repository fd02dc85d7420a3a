"""`robust` in the adverse condition, with its noise turned down and up."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from gaitav.audio_visual.conditions import Simulation, simulate
from gaitav.audio_visual.features import Features
from gaitav.audio_visual.predict import Outcome
from gaitav.audio_visual.robust import probability
from gaitav.audio_visual.robust_voice import voice_evidence
from gaitav.audio_visual.unknown import accuracy_interval, unknown_files
from gaitav.fusion import bayes_rule
from gaitav.io.takes import Corpus
from gaitav.progress import OnProgress, ignore_progress

__all__ = ["SNR_DB", "sweep_noise"]

SNR_DB = (20.0, 10.0, 5.0, 0.0, -5.0)


def sweep_noise(
    corpus: Corpus,
    simulation: Simulation,
    features: Features,
    outcomes: Sequence[Outcome],
    on_progress: OnProgress = ignore_progress,
) -> dict[str, Any]:
    """`snr_db`, and under `accuracy[system]` an interval for each level, on unknown subjects.

    A file keeps its room, its stretch of noise and its pictures at every level, and no model is trained anew.
    """
    files = [unknown_files(features, outcome.draw, "adverse") for outcome in outcomes]
    needed = {recording.name for _, recordings in files for recording in recordings}
    heard = {}
    for name, media in corpus.media():
        if name in needed:
            noisy = (simulate(simulation, name, media._replace(images=[]), "adverse", snr) for snr in SNR_DB)
            heard[name] = [voice_evidence(take.waveform) for take in noisy]
            on_progress(len(heard), len(needed))

    accuracy = defaultdict(list)
    for level in range(len(SNR_DB)):
        draws = defaultdict(list)
        for outcome, (unknown, recordings) in zip(outcomes, files, strict=True):
            voice = np.array(
                [probability(outcome.models["robust_voice"], heard[r.name][level]) for r in recordings]
            )
            judged = {"robust_voice": voice}
            if "robust" in outcome.predictions:
                face = outcome.predictions["robust_face"]["adverse"].files[unknown]
                judged.update(robust_face=face, robust=bayes_rule(np.column_stack([voice, face])))
            for system, probabilities in judged.items():
                draws[system].append((outcome.draw, recordings, probabilities))
        for system, judged_draws in draws.items():
            accuracy[system].append(accuracy_interval(judged_draws))
    return {"snr_db": SNR_DB, "accuracy": dict(accuracy)}
