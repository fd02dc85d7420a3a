"""Gender and age from a walk: the experiments of Sun, Lo and Lo, with their network or ours.

  python -m experiments.gait --split_seeds=10
  python -m experiments.gait --split_seeds=10 --dataset=ou_isir --data_dir=DIR --out_dir=runs/gait
  python -m experiments.gait --split_seeds=10 --dataset=ou_isir --data_dir=DIR --out_dir=runs/best --model=best

The first runs on synthetic walks. docs/results.md has the others' figures and running times.
"""

import dataclasses
import sys
from typing import Any

from absl import flags

from experiments import cli
from gaitav.cluster import Cluster, process_number
from gaitav.gait.classifier import Recipe
from gaitav.gait.experiment import Plan, plan_experiment, run_experiment
from gaitav.gait.joint import PRESETS, Joint
from gaitav.gait.per_experiment import PerExperiment
from gaitav.methods.plugins import load_module
from gaitav.gait.protocol import Protocol, possible_experiments
from gaitav.gait.sun import SunNetwork, SunSizes
from gaitav.training.waves import Execution
from gaitav.io.inertial import Hints
from gaitav.io.ou_isir import PARTS
from gaitav.io.paths import AnyPath, as_path
from gaitav.io.recordings import Corpus
from gaitav.io.runs import default_run_dir
from gaitav.report.gait import gait_tables
from gaitav_datasets.ou_isir import OuIsir
from gaitav_datasets.synthetic_gait import SyntheticGait

FLAGS = flags.FLAGS
MODELS: dict[str, list[Any]] = {
    "sun": [SunSizes(), Recipe()],
    **{name: [preset.sizes, preset.recipe] for name, preset in PRESETS.items()},
}
MODEL_FLAGS = {name for preset in MODELS.values() for config in preset for name in vars(config)}


def define_flags() -> None:
    cli.define_common_flags(["ou_isir", "synthetic_gait"], default_seeds=10)
    flags.DEFINE_enum(
        "part",
        None,
        PARTS,
        "OU-ISIR's part. Default: paper for a full copy, else manual_center.",
        **cli.OWNER,
    )
    flags.DEFINE_integer("synthetic_subjects", 80, "How many people to simulate.", **cli.OWNER)
    flags.DEFINE_integer("synthetic_seed", 0, "The simulator's seed.", lower_bound=0, **cli.OWNER)
    flags.DEFINE_string(
        "splits_file", None, "A stored splits.csv to replay, instead of drawing splits.", **cli.OWNER
    )
    flags.DEFINE_string(
        "model", "sun", "sun, best, fast, or your own Flax module as package.module:Class.", **cli.OWNER
    )
    flags.DEFINE_list(
        "training_parts",
        None,
        "More of OU-ISIR's parts for best or fast to train on, for training subjects only; empty for none. "
        "Default: for best, the same sensor on slopes; for fast, none.",
        **cli.OWNER,
    )
    cli.define_config_flags(Protocol(), Execution(), Cluster(), Hints(), **MODELS)


def load_corpus() -> Corpus:
    if FLAGS.manifest is not None:
        from gaitav_datasets.manifest_gait import ManifestGait  # loads FFmpeg

        others = ["dataset", "data_dir", "part", "training_parts", "synthetic_subjects", "synthetic_seed"]
        cli.refuse_flags(others, "a manifest")
        return ManifestGait(manifest=FLAGS.manifest, hints=cli.config_from_flags(Hints())).corpus()
    cli.refuse_flags(vars(Hints()), "a data set without --manifest")
    if FLAGS.dataset == "ou_isir" or (FLAGS.dataset is None and FLAGS.data_dir is not None):
        cli.refuse_flags(["synthetic_subjects", "synthetic_seed"], "the data set ou_isir")
        return OuIsir(source_dir=FLAGS.data_dir, config=FLAGS.part).corpus_with(
            FLAGS.training_parts, FLAGS.model
        )
    cli.refuse_flags(["data_dir", "part", "training_parts"], "the data set synthetic_gait")
    return SyntheticGait(subjects=FLAGS.synthetic_subjects, seed=FLAGS.synthetic_seed).corpus()


def model_configs() -> list[Any]:
    return [cli.config_from_flags(config) for config in MODELS.get(FLAGS.model, [Recipe()])]


def load_method() -> PerExperiment | Joint:
    configs = model_configs()
    cli.refuse_flags(sorted(MODEL_FLAGS.difference(*map(vars, configs))), f"the model {FLAGS.model}")
    if FLAGS.model in PRESETS:
        return Joint(*configs)
    cli.refuse_flags(["training_parts"], f"the model {FLAGS.model}")
    return PerExperiment(
        SunNetwork(configs[0]) if FLAGS.model == "sun" else load_module(FLAGS.model), configs[-1]
    )


def load_protocol(corpus: Corpus) -> Protocol:
    protocol = cli.config_from_flags(Protocol())
    if FLAGS.splits_file is not None:
        cli.refuse_flags(["train_share", "validation_share"], "a replay of --splits_file")
    if FLAGS.manifest is not None and not FLAGS["experiments"].present:
        return dataclasses.replace(protocol, experiments=possible_experiments(corpus.subjects))
    return protocol


def named_seeds() -> range | None:
    return cli.split_seeds() if FLAGS["split_seeds"].present or FLAGS["first_seed"].present else None


def resolved_settings(corpus: Corpus, protocol: Protocol) -> dict[str, Any]:
    """The value of each flag that applies to this run, also where it was left to its default."""
    names = ["model", *["synthetic_subjects", "synthetic_seed"] * corpus.synthetic]
    settings = {name: value for each in (*model_configs(), protocol) for name, value in vars(each).items()}
    if FLAGS.splits_file is None:
        names += ["split_seeds", "first_seed"]
    else:
        del settings["train_share"], settings["validation_share"]
    return {**settings, **{name: FLAGS[name].value for name in names}}


def announce(plan: Plan, out_dir: AnyPath, *more: str) -> None:
    left_out = [f"Left out {name}: {reason}" for name, reason in plan.corpus.excluded.items()]
    if not process_number():
        print(f"Data: {plan.source}", f"Run: {out_dir}", *more, *left_out, sep="\n", file=sys.stderr)


def main() -> None:
    cli.configure_libraries(cli.config_from_flags(Cluster()))
    method, execution, corpus = load_method(), cli.config_from_flags(Execution()), load_corpus()
    plan = plan_experiment(corpus, named_seeds(), method, load_protocol(corpus), FLAGS.splits_file)
    flag_file = cli.flag_file("experiments.gait", resolved_settings(corpus, plan.protocol))
    out_dir = as_path(FLAGS.out_dir or default_run_dir("gait", plan.settings))
    announce(plan, out_dir, f"Model: {method.title}")
    with cli.progress_bar("Training", "step") as on_progress:
        results = run_experiment(plan, out_dir, None, execution, on_progress, flag_file)
    cli.print_results(gait_tables(results), plan.source, out_dir)


if __name__ == "__main__":
    define_flags()
    cli.run(main)
