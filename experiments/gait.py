"""Gender and age from a walk: the experiments of Sun, Lo and Lo, with their network or ours.

  python -m experiments.gait --split_seeds=10
  python -m experiments.gait --split_seeds=10 --dataset=ou_isir --data_dir=DIR --out_dir=runs/gait
  python -m experiments.gait --split_seeds=10 --dataset=ou_isir --data_dir=DIR --out_dir=runs/best --model=best

The first runs on synthetic walks. docs/results.md has the others' figures and running times.
"""

import dataclasses
import sys
from pathlib import Path
from typing import Any

from absl import flags

from experiments import cli
from gaitav.gait.classifier import Recipe
from gaitav.gait.experiment import plan_experiment, run_experiment
from gaitav.gait.joint import BEST, FAST, Joint
from gaitav.gait.per_experiment import PerExperiment
from gaitav.gait.plugins import load_module
from gaitav.gait.protocol import Protocol, possible_experiments
from gaitav.gait.sun import SunNetwork, SunSizes
from gaitav.gait.waves import Execution
from gaitav.io.inertial import Hints
from gaitav.io.ou_isir import PARTS
from gaitav.io.recordings import Corpus
from gaitav.io.runs import default_run_dir
from gaitav.report.gait import gait_tables
from gaitav.report.tables import as_text
from gaitav_datasets.manifest_gait import ManifestGait
from gaitav_datasets.ou_isir import OuIsir
from gaitav_datasets.synthetic_gait import SyntheticGait

FLAGS = flags.FLAGS
MODELS: dict[str, list[Any]] = {
    "sun": [SunSizes(), Recipe()],
    "best": [BEST.sizes, BEST.recipe],
    "fast": [FAST.sizes, FAST.recipe],
}


def define_flags() -> None:
    cli.define_common_flags(["ou_isir", "synthetic_gait"], default_seeds=10)
    flags.DEFINE_enum(
        "part", None, PARTS, "OU-ISIR's part. Default: paper for a full copy, else manual_center."
    )
    flags.DEFINE_integer("synthetic_subjects", 80, "How many people to simulate.")
    flags.DEFINE_integer("synthetic_seed", 0, "The simulator's seed.", lower_bound=0)
    flags.DEFINE_string("splits_file", None, "A stored splits.csv to replay, instead of drawing splits.")
    flags.DEFINE_string("model", "sun", "sun, best, fast, or your own Flax module as package.module:Class.")
    flags.DEFINE_list(
        "training_parts",
        None,
        "More of OU-ISIR's parts for best or fast to train on, for training subjects only; empty for none. "
        "Default: for best, all other manual parts that the copy has; for fast, none.",
    )
    cli.define_config_flags(Protocol(), Execution(), Hints(), **MODELS)


def load_corpus() -> Corpus:
    if FLAGS.manifest is not None:
        others = ["dataset", "data_dir", "part", "training_parts", "synthetic_subjects", "synthetic_seed"]
        cli.refuse_flags(others, "a manifest")
        return ManifestGait(manifest=FLAGS.manifest, hints=cli.config_from_flags(Hints())).corpus()
    cli.refuse_flags(vars(Hints()), "a data set without --manifest")
    if FLAGS.dataset == "ou_isir" or (FLAGS.dataset is None and FLAGS.data_dir is not None):
        cli.refuse_flags(["synthetic_subjects", "synthetic_seed"], "the data set ou_isir")
        more = FLAGS.training_parts if FLAGS.model == "best" else FLAGS.training_parts or ()
        return OuIsir(source_dir=FLAGS.data_dir, config=FLAGS.part).corpus_with(more)
    cli.refuse_flags(["data_dir", "part", "training_parts"], "the data set synthetic_gait")
    return SyntheticGait(subjects=FLAGS.synthetic_subjects, seed=FLAGS.synthetic_seed).corpus()


def load_method() -> PerExperiment | Joint:
    configs = [cli.config_from_flags(config) for config in MODELS.get(FLAGS.model, [Recipe()])]
    others = {name for preset in MODELS.values() for config in preset for name in vars(config)}
    cli.refuse_flags(sorted(others.difference(*map(vars, configs))), f"the model {FLAGS.model}")
    if FLAGS.model in ("best", "fast"):
        return Joint(*configs)
    cli.refuse_flags(["training_parts"], f"the model {FLAGS.model}")
    return PerExperiment(
        SunNetwork(configs[0]) if FLAGS.model == "sun" else load_module(FLAGS.model), configs[-1]
    )


def main() -> None:
    cli.configure_libraries()
    method = load_method()
    protocol, execution = cli.config_from_flags(Protocol()), cli.config_from_flags(Execution())
    if FLAGS.splits_file is not None:
        cli.refuse_flags(["train_share", "validation_share"], "a replay of --splits_file")
    seeds_named = FLAGS["split_seeds"].present or FLAGS["first_seed"].present
    corpus = load_corpus()
    if FLAGS.manifest is not None and not FLAGS["experiments"].present:
        protocol = dataclasses.replace(protocol, experiments=possible_experiments(corpus.subjects))
    plan = plan_experiment(
        corpus, cli.split_seeds() if seeds_named else None, method, protocol, FLAGS.splits_file
    )
    out_dir = Path(FLAGS.out_dir).expanduser() if FLAGS.out_dir else default_run_dir("gait", plan.settings)
    print(f"Data: {plan.source}\nRun: {out_dir}", file=sys.stderr)
    for name, reason in plan.corpus.excluded.items():
        print(f"Left out {name}: {reason}", file=sys.stderr)
    with cli.progress_bar("Training", "step") as on_progress:
        results = run_experiment(plan, out_dir, execution=execution, on_progress=on_progress)
    tables = [as_text(table) for table in gait_tables(results)]
    print(*tables, f"Data: {plan.source}\nReport: {out_dir / 'report.html'}", sep="\n\n")


if __name__ == "__main__":
    define_flags()
    cli.run(main)
