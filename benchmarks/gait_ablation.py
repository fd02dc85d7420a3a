"""An ablation study of `best`, on the development subjects and on seeds from 100.

    python -m benchmarks.gait_ablation

Each training is a run in `--out_dir`, so the command resumes.
"""

import dataclasses
import functools
from pathlib import Path

import jax
import numpy as np
from absl import flags

from benchmarks.gait_robustness import MEASURES, cell, conditions, is_held_out, score
from benchmarks.measure import data_dir, show
from experiments import cli
from gaitav.gait.experiment import plan_experiment, run_experiment
from gaitav.gait.joint import BEST, Joint
from gaitav.gait.protocol import Protocol
from gaitav.gait.walker import Walker
from gaitav_datasets.ou_isir import OuIsir

SLOPES = ["manual_center_slopes"]
OTHER_SENSORS = [f"manual_{sensor}{terrain}" for sensor in ("left", "android") for terrain in ("", "_slopes")]
# Each training's changes to the recipe, and the parts that it adds to the level walks.
TRAININGS = {
    "ensemble": ({"members": 2}, SLOPES),
    "level": ({"members": 1}, []),
    "plain": ({"members": 1, "turn_degrees": 0.0, "gain_spread": 0.0, "channel_dropout": 0.0}, SLOPES),
    "sensors": ({"members": 1}, SLOPES + OTHER_SENSORS),
}
# Each row's training, members and votes. The experts learn apart, so one can be silenced afterwards.
ROWS = {
    "One member": ("ensemble", 1, {}),
    "Two members": ("ensemble", 2, {}),
    "No six-channel expert": ("ensemble", 1, {"motion_vote": 0.0}),
    "No accelerometer expert": ("ensemble", 1, {"motion_vote": 1000.0, "variability_vote": 870.0}),
    "No variability expert": ("ensemble", 1, {"variability_vote": 0.0}),
    "No slope walks": ("level", 1, {}),
    "No turns, gains or silenced channels": ("plain", 1, {}),
    "With hip and phone walks": ("sensors", 1, {}),
}


def reduced(walker: Walker, members: int, votes: dict[str, float]) -> Walker:
    variables = jax.tree.map(lambda leaf: leaf[:members], walker.variables)
    return walker._replace(sizes=dataclasses.replace(walker.sizes, **votes), variables=variables)


def main() -> None:
    cli.configure_libraries()
    root, seeds = data_dir() / "ou_isir", range(100, 100 + flags.FLAGS.split_seeds)
    walks = {name: each for name, each in conditions(root).items() if "simulated" not in name}
    for name, (changes, parts) in TRAININGS.items():
        corpus = OuIsir(source_dir=root, config="manual_center").corpus_with(parts)
        corpus = corpus._replace(
            recordings=[each for each in corpus.recordings if not is_held_out(each.subject.id)]
        )
        method = Joint(BEST.sizes, dataclasses.replace(BEST.recipe, **changes))
        run_experiment(
            plan_experiment(corpus, seeds, method, Protocol(("gender_all",))), Path(flags.FLAGS.out_dir, name)
        )
    rows, first = [], None
    for name, (training, members, votes) in ROWS.items():
        change = functools.partial(reduced, members=members, votes=votes)
        scores = score(
            Path(flags.FLAGS.out_dir, training), [each.id for each in corpus.subjects], walks, change
        )
        back = scores.pop("Lower back")
        cells = [
            cell(back[measure] - first[measure], back, digits, "+")
            if first
            else f"{back[measure].mean():.{digits}f}"
            for measure, digits in zip(MEASURES, (3, 3, 2), strict=True)
        ]
        first = first or back
        elsewhere = [" / ".join(f"{np.mean(each[m]):.3f}" for m in MEASURES[:2]) for each in scores.values()]
        rows.append([name, *cells, *elsewhere])
    show(rows, ["", *MEASURES, *scores], disable_numparse=True)
    print(
        "Differences from the first row, with 95% intervals; then accuracy for gender / age group elsewhere."
    )


if __name__ == "__main__":
    flags.DEFINE_string("out_dir", "runs/ablation", "Where the variants' runs go.")
    flags.DEFINE_integer("split_seeds", 5, "How many splits to draw.")
    cli.run(main)
