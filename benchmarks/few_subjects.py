"""`gaitav train`'s three ways for voices and faces, on ten women and ten men, tested on the corpus's other people.

python -m benchmarks.few_subjects
"""

from absl import app

import gaitav
from benchmarks.measure import show, timed
from benchmarks.people import GENDER_COLUMNS, gender_cells, indexed
from gaitav.commands.startup import configure_jax
from gaitav.evaluation.splits import shuffled
from gaitav.pipeline import Training, train_model


def main(_: list[str]) -> None:
    configure_jax()
    rows = []
    for name, modality in [("librispeech", "voice"), ("london_faces", "face")]:
        everyone = indexed(name, modality)
        ids = {
            id
            for gender in ("female", "male")
            for id in shuffled({each.subject.id for each in everyone if each.subject.gender == gender}, 0)[
                :10
            ]
        }
        train, test = (
            gaitav.Corpus(name, [r for r in everyone if (r.subject.id in ids) == inside])
            for inside in (True, False)
        )
        models = {
            way: timed(train_model, train, Training(media_model=way))
            for way in ("pretrained", "scratch", "robust")
        }
        for way, (model, seconds) in (models | {"ready-made": (gaitav.load(), 0)}).items():
            answers = list(gaitav.predict_manifest(model, test))
            rows.append([*gender_cells(f"{name}, {way}", test.recordings, answers), f"{seconds:.0f}"])
    show(rows, [*GENDER_COLUMNS, "Training, s"], floatfmt=".3f")


if __name__ == "__main__":
    app.run(main)
