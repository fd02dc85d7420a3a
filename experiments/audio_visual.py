"""Gender from voice and face: the experiments of Pronobis and Magimai.-Doss.

  python -m experiments.audio_visual
  python -m experiments.audio_visual --split_seeds=10 --dataset=librispeech_london --data_dir=DIR

The first runs on synthetic voices and faces. docs/results.md has the second's figures and running time.
"""

import sys

from absl import flags

from experiments import cli
from gaitav.audio_visual.config import Config
from gaitav.audio_visual.experiment import plan_experiment, run_experiment
from gaitav.audio_visual.report import summary_tables
from gaitav.errors import GaitavError
from gaitav.io.cache import forget_manifests
from gaitav.io.manifest import read_manifest
from gaitav.io.paths import as_path
from gaitav.io.recordings import Corpus
from gaitav.io.runs import default_run_dir
from gaitav_datasets.banca import Banca
from gaitav_datasets.librispeech_london import LibrispeechLondon
from gaitav_datasets.ravdess import Ravdess
from gaitav_datasets.synthetic_audio_visual import SyntheticAudioVisual

FLAGS = flags.FLAGS
CORPORA = {builder.name: builder for builder in (Banca, Ravdess, LibrispeechLondon)}


def define_flags() -> None:
    cli.define_common_flags([*CORPORA, SyntheticAudioVisual.name], default_seeds=1)
    flags.DEFINE_integer("synthetic_subjects", 52, "How many people to simulate.", 1, 1000)
    flags.DEFINE_integer("synthetic_seed", 0, "The simulator's seed.", lower_bound=0)
    cli.define_config_flags(Config())


def load_corpus() -> Corpus:
    if FLAGS.manifest is not None:
        cli.refuse_flags(["dataset", "data_dir", "synthetic_subjects", "synthetic_seed"], "a manifest")
        forget_manifests()
        return read_manifest(FLAGS.manifest)
    if FLAGS.dataset in CORPORA:
        cli.refuse_flags(["synthetic_subjects", "synthetic_seed"], f"the data set {FLAGS.dataset}")
        return CORPORA[FLAGS.dataset](source_dir=FLAGS.data_dir).corpus()
    if FLAGS.data_dir is not None:
        raise GaitavError(f"--data_dir needs --dataset to be one of {', '.join(CORPORA)}")
    return SyntheticAudioVisual(subjects=FLAGS.synthetic_subjects, seed=FLAGS.synthetic_seed).corpus()


def main() -> None:
    cli.configure_libraries()
    config = cli.config_from_flags(Config())
    plan = plan_experiment(load_corpus(), cli.split_seeds(), config)
    out_dir = as_path(FLAGS.out_dir or default_run_dir("audio_visual", plan.settings))
    print(f"Data: {plan.source}\nRun: {out_dir}", file=sys.stderr)
    resolved = {**vars(config), "split_seeds": FLAGS.split_seeds, "first_seed": FLAGS.first_seed}
    results = run_experiment(
        plan, out_dir, cli.progress_bar, cli.flag_file("experiments.audio_visual", resolved)
    )
    cli.print_results(summary_tables(results), plan.source, out_dir)


if __name__ == "__main__":
    define_flags()
    cli.run(main)
