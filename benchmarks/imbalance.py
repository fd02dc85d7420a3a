"""`best` trained on 180 men and 20 women of OU-ISIR, with and without class weights, and tested on the others.

python -m benchmarks.imbalance
"""

from absl import app

import gaitav
from benchmarks.measure import data_dir, show
from gaitav.catalogue import make_method
from gaitav.commands.startup import configure_jax
from gaitav.evaluation.splits import shuffled


def main(_: list[str]) -> None:
    configure_jax()
    corpus = gaitav.load_data("ou_isir", data_dir() / "ou_isir", training_parts=())
    ids = {
        id
        for gender, count in {"male": 180, "female": 20}.items()
        for id in shuffled((each.id for each in corpus.subjects if each.gender == gender), 0)[:count]
    }
    train, test = (
        corpus._replace(recordings=[each for each in corpus.recordings if (each.subject.id in ids) == inside])
        for inside in (True, False)
    )
    rows = []
    for balanced in (False, True):
        model = gaitav.fit(train, method=make_method("best", {"balanced": balanced}))
        printed = model.card["expected"]["gait"]["gender"]["scores"]["recording"]
        tested = gaitav.evaluate(model, test, answer_all=True)["experiments"]["gender"]["test"]["recording"]
        figures = [printed["accuracy"], printed["balanced_accuracy"]]
        figures += [tested[name] for name in ("balanced_accuracy", "specificity", "sensitivity")]
        rows.append([balanced, *(each["mean"] for each in figures)])
    headers = [
        "Class weights",
        "Card: accuracy",
        "Card: balanced",
        "Unseen: balanced",
        "Women right",
        "Men right",
    ]
    show(rows, headers, floatfmt=".3f")


if __name__ == "__main__":
    app.run(main)
