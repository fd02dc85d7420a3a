"""Gait models on corpora that they never met: accuracy, refusals and fine-tuning. It needs aeon, for MiniRocket.

    python -m benchmarks.transfer --data_dir=DATA --run=runs/best

Each training is a run in `--out_dir`, so the command resumes. A recording without an answer counts as wrong.
"""

import functools
from pathlib import Path
from typing import Any

import numpy as np
from absl import flags

import gaitav
from benchmarks.impostors import pendulum, sines
from benchmarks.measure import data_dir, show
from experiments import cli
from gaitav.catalogue import make_method
from gaitav.evaluation.calibration import calibration_error
from gaitav.evaluation.metrics import decide, two_classes
from gaitav.evaluation.predictions import Predictions
from gaitav.evaluation.summary import interval, row_scores, summarise_level
from gaitav.inputs.contents import read_take
from gaitav.io.outcomes import read_run
from gaitav.io.splits import read_splits
from gaitav.pipeline.pocket_model import POCKET_METHOD
from gaitav.study.design import Design, plan_studies
from gaitav.study.run import run_plan

# Each row's training and test corpus, and whether it is of a pocket.
_PAIRS = [
    ("ou_isir", "sisfall", False),
    ("sisfall", "ou_isir", False),
    ("motionsense", "sp_sw_har", True),
    ("sp_sw_har", "motionsense", True),
]
_TUNED_SUBJECTS, _DRAWS = 10, 10


@functools.cache
def corpus(name: str) -> gaitav.Corpus:
    return gaitav.load_data(name, data_dir() / name.partition("/")[0])


def folder(*names: str) -> Path:
    return Path(flags.FLAGS.out_dir, *names)


def study(out: Path, train: str, method: gaitav.Method, design: Design, guard: str, **more: Any) -> dict:
    if not (out / "results.json").exists():
        (plan,) = plan_studies(corpus(train), [[method]], design, **more)
        run_plan(plan._replace(guard=guard), out)
    return {name: each for (name,), each in read_run(out).table.items()}


def with_interval(predictions: Predictions) -> str:
    return "{mean:.3f} ({low:.2f} to {high:.2f})".format(**summarise_level(predictions)["balanced_accuracy"])


def even(predictions: Predictions) -> Predictions:
    """The odd subjects of SisFall, MotionSense and SP-SW-HAR took part in the design."""
    return predictions.take(np.array([is_even(id) for id in predictions.subject]))


def is_even(subject: str) -> bool:
    return subject[-1] in "02468"


def left_out_cells(table: dict[str, Predictions]) -> list[str]:
    gender, age = (table[name].take(~np.isnan(table[name].answers[:, 0])) for name in ("gender", "age"))
    right = decide(gender.answers) == gender.truth
    years = summarise_level(age)
    return [
        with_interval(table["gender"]),
        with_interval(even(table["gender"])),
        f"{len(gender.truth) / len(table['gender'].truth):.2f}",
        " / ".join(f"{right[gender.truth == label].mean():.2f}" for label in (0, 1)),
        f"{calibration_error(gender.truth == 1, gender.answers[:, 1]):.3f}",
        f"{years['mae']['mean']:.1f} / {years['baseline']['mae']:.1f}",
        f"{years['coverage']['mean']:.2f}",
    ]


def left_out() -> None:
    rows = []
    for train, test, pocket in _PAIRS:
        methods = {
            "pocket" if pocket else "best": (POCKET_METHOD if pocket else make_method("best"), "refuse"),
            "minirocket": (make_method("minirocket"), ""),
        }
        for name, (method, guard) in methods.items():
            design = Design(("gender", "age") if pocket else ())
            table = study(folder(test, name), train, method, design, guard, test=corpus(test))
            rows.append([f"{train} to {test}", name, *left_out_cells(table)])
    headers = [
        "Balanced accuracy",
        "Of even subjects",
        "Answered",
        "Women / men right",
        "Calibration error",
        "Age error / baseline",
    ]
    show(rows, ["", "", *headers, "Ages in interval"], disable_numparse=True)


def refused(model: gaitav.Model, walks: list[list[np.ndarray]]) -> list[bool]:
    return [bool(model.verdicts({"gait": each})["gait"].refusal) for each in walks]


def refusals() -> None:
    """Of the recordings with a bout."""
    random, sets = np.random.default_rng(0), {}
    for name in ("ou_isir", "sisfall", "motionsense", "sp_sw_har", *["sp_sw_har/watch"] * flags.FLAGS.watch):
        takes = [
            (each.subject.id, read_take(each, gaitav.Reading()).found) for each in corpus(name).recordings
        ]
        sets[name] = [found["gait"] for _, found in takes if found]
        if name.startswith(("motion", "sp", "sis")):
            sets[f"{name}, even subjects"] = [found["gait"] for id, found in takes if found and is_even(id)]
    for name in ("ou_isir", "motionsense", "sp_sw_har"):
        sets[f"{name}, no gyroscope"] = [[walk[:, -3:] for walk in each] for each in sets[name]]
    sets["simulated pendulums"] = [[pendulum(random)] for _ in range(100)]
    sets["synthetic sines"] = [[sines(random)] for _ in range(100)]
    sets["synthetic walks"] = [[each.signal] for each in gaitav.load_data("synthetic_gait").recordings]
    models = {
        "ou_isir": gaitav.load_model(folder("sisfall", "best")),
        "motionsense": gaitav.load_model(folder("sp_sw_har", "pocket")),
        "sp_sw_har": gaitav.load_model(folder("motionsense", "pocket")),
        "ready-made": gaitav.load_model("gaitav:pocket"),
    }
    rows = [
        [name, len(each), *(np.mean(refused(m, each)) for m in models.values())]
        for name, each in sets.items()
    ]
    show(rows, ["Share refused, by the model of:", "Recordings", *models], floatfmt=".3f")


def own_subjects() -> None:
    """A run of the gait paper answers every walk. These are its stored models, which may refuse."""
    run, everyone, rows = Path(flags.FLAGS.run), corpus("ou_isir"), []
    for seed, split in read_splits(run / "splits.csv", {each.id for each in everyone.subjects}).items():
        tested = [each for each in everyone.recordings if split[each.subject.id] == "test"]
        answers, _ = gaitav.load_model(run, seed).answer([{"gait": [each.signal]} for each in tested])
        male, age = np.array([(each.subject.gender == "male", each.subject.age) for each in tested]).T
        errors = np.abs(answers["age"][:, 0] - age)
        right = [decide(answers["gender"]) == male, decide(answers["age_group"]) == (age < 20)]
        rows.append(
            [np.isnan(errors).mean(), *map(np.mean, right), *map(np.nanmean, (errors, errors[age >= 50]))]
        )
    headers = ["Refused", "Gender", "Under 20 or adult", "Age error", "From 50"]
    show([np.mean(rows, axis=0)], headers, "OU-ISIR's unseen subjects, over the splits", floatfmt=".4f")


def fine_tuning() -> None:
    """Every recording is answered, so that the errors are the networks'."""
    start, sisfall = gaitav.load_model(folder("sisfall", "best")), corpus("sisfall")
    design = Design(("gender",), train_share=_TUNED_SUBJECTS / len(sisfall.subjects))
    methods = {
        "fine-tuned": make_method("best").starting_from(start),
        "those ten alone, best for 400 steps": make_method("best", {"steps": 400}),
        "those ten alone, fast": make_method("fast"),
    }
    tables = {
        name: study(folder("tuned", str(n)), "sisfall", method, design, "", seeds=range(_DRAWS))["gender"]
        for n, (name, method) in enumerate(methods.items())
    }
    given = gaitav.predict_manifest(start._replace(domains={}), sisfall, None, True)
    p_male, tuned = {each.file: each.p_male for each in given}, tables["fine-tuned"]
    untuned = np.array([p_male[name] for name in tuned.recording], float)
    tables["no fine-tuning"] = tuned._replace(answers=two_classes(untuned))
    rows, own = [], row_scores(tuned, "balanced_accuracy")
    for name, each in tables.items():
        scores = row_scores(each, "balanced_accuracy")
        gain = "{:+.3f} ({:+.2f} to {:+.2f})".format(*interval(tuned, "balanced_accuracy", own - scores))
        rows.append(
            [
                name,
                with_interval(each),
                with_interval(even(each)),
                gain,
                f"{1 - (1 - own.mean()) / (1 - scores.mean()):.0%}",
            ]
        )
    show(
        rows,
        ["", "Balanced accuracy", "Of even subjects", "Fine-tuning's gain", "Errors that it saves"],
        disable_numparse=True,
    )


def main() -> None:
    cli.configure_libraries()
    for name in flags.FLAGS.only:
        {each.__name__: each for each in (left_out, refusals, own_subjects, fine_tuning)}[name]()


if __name__ == "__main__":
    flags.DEFINE_string("out_dir", "runs/transfer", "Where the runs go.")
    flags.DEFINE_string("run", "runs/best", "A finished run of best on OU-ISIR.")
    flags.DEFINE_bool("watch", True, "Also judge SP-SW-HAR's wrist, which a partial copy may lack.")
    flags.DEFINE_list(
        "only", "left_out,refusals,own_subjects,fine_tuning", "The tables. All need the first's runs."
    )
    cli.run(main)
