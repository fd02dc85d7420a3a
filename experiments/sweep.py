"""A grid or a random search over the flags of experiments.gait. docs/sweeps.md has the details.

python -m experiments.sweep --vary=learning_rate=3e-4,1e-3,3e-3 --vary=dropout_rate=0.05,0.3
python -m experiments.sweep --model=fast --vary=learning_rate=log:1e-3..3e-2 --random_trials=8
"""

from collections.abc import Sequence
from typing import Any

from absl import flags

from experiments import cli, gait, options, search
from gaitav.gait.report import gait_tables
from gaitav.gait.sweep import Trial, plan_sweep
from gaitav.io.recordings import Corpus
from gaitav.study.sweep import VALIDATION_SHARE, Sweep

FLAGS = flags.FLAGS


def load_sweep(points: Sequence[search.Point]) -> tuple[Sweep, list[dict[str, Any]]]:
    """Also returns each trial's settings, with those that the flags left to defaults."""
    corpora: dict[str, Corpus] = {}
    trials, defaults = [], []
    for point in points:
        with search.flags_at(point):
            (method,), settings = options.load_methods([FLAGS.model])
            if (walks := repr([FLAGS.training_parts, gait.trained_as() == "best"])) not in corpora:
                corpora[walks] = gait.load_corpus()
            corpus = corpora[walks]
            protocol = gait.load_protocol(corpus)
            defaults.append(gait.resolved_settings(corpus, protocol) | settings)
            flag_file = cli.flag_file("experiments.gait", defaults[-1], without=search.OWN_FLAGS)
            trials.append(Trial(point, method, corpus.training_only, flag_file))
    seeds = options.named_seeds()
    return plan_sweep(
        corpus, trials, seeds, protocol, FLAGS.splits_file, FLAGS.select_by, gait.reading()
    ), defaults


if __name__ == "__main__":
    gait.define_flags()
    FLAGS.set_default("validation_share", VALIDATION_SHARE)
    search.define_flags("accuracy")
    options.define_own_flags()
    cli.run(lambda: search.run_search("experiments.sweep", "model", load_sweep, gait_tables))
