"""What each part of `best` earns: one member, without the locked fifth of the subjects, on seeds from 100.

    python -m benchmarks.gait_ablation

Each variant is a run in `--out_dir`, so the command resumes.
"""

import dataclasses
from pathlib import Path

import numpy as np
from absl import flags
from tabulate import tabulate

from benchmarks.gait_stress import MEASURES, cell, conditions, is_locked, score
from experiments import cli
from gaitav.gait.experiment import plan_experiment, run_experiment
from gaitav.gait.joint import BEST, Joint
from gaitav.gait.protocol import Protocol
from gaitav_datasets.ou_isir import OuIsir

SLOPES = ["manual_center_slopes"]
OTHER_SENSORS = [f"manual_{sensor}{terrain}" for sensor in ("left", "android") for terrain in ("", "_slopes")]
VARIANTS = {
    "One member": ({}, SLOPES),
    "No stride variability": ({"hidden": 0}, SLOPES),
    "No slope walks": ({}, []),
    "No turns or gains": ({"turn_degrees": 0.0, "gain_spread": 0.0}, SLOPES),
    "Always a gyroscope": ({"no_gyroscope_share": 0.0}, SLOPES),
    "With hip and phone": ({}, SLOPES + OTHER_SENSORS),
    "Three members": ({"members": 3}, SLOPES),
}


def variant(changes: dict) -> Joint:
    changes = {"members": 1, **changes}
    return Joint(
        *(
            dataclasses.replace(config, **{name: changes[name] for name in changes.keys() & vars(config)})
            for config in (BEST.sizes, BEST.recipe)
        )
    )


def main() -> None:
    cli.configure_libraries()
    root, seeds = Path(flags.FLAGS.data_dir, "ou_isir"), range(100, 100 + flags.FLAGS.split_seeds)
    walks = {name: each for name, each in conditions(root).items() if "simulated" not in name}
    rows, first = [], None
    for name, (changes, parts) in VARIANTS.items():
        corpus = OuIsir(source_dir=root, config="manual_center").corpus_with(parts)
        corpus = corpus._replace(
            recordings=[each for each in corpus.recordings if not is_locked(each.subject.id)]
        )
        folder = Path(flags.FLAGS.out_dir, name.lower().replace(" ", "_"))
        run_experiment(plan_experiment(corpus, seeds, variant(changes), Protocol(("gender_all",))), folder)
        scores = score(folder, (subject.id for subject in corpus.subjects), walks)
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
    print(tabulate(rows, ["", *MEASURES, *scores], tablefmt="github", disable_numparse=True))
    print(
        "Differences from the first row, with 95% intervals; then accuracy for gender / age group elsewhere."
    )


if __name__ == "__main__":
    flags.DEFINE_string("data_dir", "../shared/data", "The folder that holds ou_isir/.")
    flags.DEFINE_string("out_dir", "runs/ablation", "Where the variants' runs go.")
    flags.DEFINE_integer("split_seeds", 8, "How many splits to draw.")
    cli.run(main)
