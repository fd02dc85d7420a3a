"""`robust_voice` on every LibriSpeech speaker, in three conditions, beside the ready-made voice model.

  python -m benchmarks.robust_voice

`robust_voice` judges each speaker's whole clip once, after training on the other four fifths. The ready-made model
never met LibriSpeech. It judges the same whole clips, and then what `gaitav predict` finds to be speech in them.
"""

import numpy as np
from absl import app

import gaitav
from benchmarks.measure import show
from benchmarks.people import GENDER_COLUMNS, gender_cells, indexed, simulated
from gaitav.audio_visual.robust import probability
from gaitav.audio_visual.robust_training import VOICE, fit_views, voice_views
from gaitav.audio_visual.robust_voice import voice_evidence
from gaitav.evaluation.splits import stratified_folds
from gaitav.inputs.contents import load_input
from gaitav.io.audio_visual_files import CONDITIONS

FOLDS = 5


def main(_: list[str]) -> None:
    clips, ready_made = indexed("librispeech", "voice"), gaitav.load("gaitav:voice")
    subjects, genders = np.array([(each.subject.id, each.subject.gender) for each in clips]).T
    sounds = {
        condition: [
            load_input("voice", each.inputs["voice"], gaitav.Reading())
            for each in simulated(clips, condition)
        ]
        for condition in CONDITIONS
    }
    views, model_of = list(map(voice_views, sounds["controlled"])), {}
    for fold in stratified_folds(dict(zip(subjects, genders, strict=True)), FOLDS, 0):
        train = np.flatnonzero(~np.isin(subjects, fold))
        model_of |= dict.fromkeys(
            fold, fit_views([views[n] for n in train], genders[train] == "male", subjects[train], VOICE)
        )
    rows = []
    for condition, heard in sounds.items():
        given = [
            gaitav.Recording(c.name, c.subject, None, {"voice": each})
            for c, each in zip(clips, heard, strict=True)
        ]
        answers = {
            "robust_voice": [
                probability(model_of[id], voice_evidence(each))
                for id, each in zip(subjects, heard, strict=True)
            ],
            "ready-made, whole clips": ready_made.answer([{"voice": each} for each in heard], True)[0][
                "gender"
            ][:, 1],
            "ready-made, as gaitav predict": list(
                gaitav.predict_manifest(ready_made, gaitav.Corpus("", given))
            ),
        }
        rows += [gender_cells(f"{condition}: {name}", clips, each) for name, each in answers.items()]
    show(rows, GENDER_COLUMNS, "The degraded and adverse conditions are simulated.", floatfmt=".3f")


if __name__ == "__main__":
    app.run(main)
