"""Runs the experiments of Pronobis and Magimai.-Doss, "Integrating audio and vision for robust automatic
gender recognition". See docs/audio_visual.md.

    python -m experiments.audio_visual
    python -m experiments.audio_visual --dataset=banca --data_dir=/data/banca --split_seeds=10
"""

import textwrap

from absl import flags

from experiments import cli
from gaitav.audio_visual.config import Config
from gaitav.errors import GaitavError

FLAGS = flags.FLAGS
_SYNTHETIC = "synthetic_audio_visual"
_CORPORA = ["banca", "ravdess", "librispeech_london"]


def main() -> None:
    # Imported here, so that --help answers at once.
    from gaitav.audio_visual.experiment import run_experiment
    from gaitav.report.audio_visual import summary_tables
    from gaitav.report.tables import as_text
    from gaitav_datasets.banca import Banca
    from gaitav_datasets.librispeech_london import LibrispeechLondon
    from gaitav_datasets.ravdess import Ravdess
    from gaitav_datasets.synthetic_audio_visual import SyntheticAudioVisual

    config = cli.config_from_flags(Config)
    builders = {builder.name: builder for builder in (Banca, Ravdess, LibrispeechLondon)}
    if FLAGS.dataset in builders:
        builder = builders[FLAGS.dataset](source_dir=FLAGS.data_dir)
    elif FLAGS.data_dir is None:
        builder = SyntheticAudioVisual()
    else:
        raise GaitavError(f"--data_dir needs --dataset, one of {', '.join(_CORPORA)}")
    folder, results = run_experiment(builder.corpus(), config, cli.split_seeds(), FLAGS.out_dir)
    print(*map(as_text, summary_tables(results)), textwrap.fill(results["source"], 110), sep="\n\n")
    print(f"\nReport: {folder / 'report.html'}")


if __name__ == "__main__":
    cli.define_common_flags([*_CORPORA, _SYNTHETIC], default_seeds=1)
    cli.define_config_flags(Config)
    cli.run(main)
