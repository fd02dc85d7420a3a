"""Finished runs on the same splits in one table, each with its paired difference from the first.

python -m experiments.compare runs/gait runs/best
python -m experiments.compare runs/gait runs/best other_tool.csv --names=Sun,Ours,Other --metric=auc --latex
python -m experiments.compare runs/av runs/av --systems=plp19_delta,robust_voice
"""

from absl import flags

from experiments import cli
from gaitav.errors import GaitavError
from gaitav.evaluation.compare import METRICS
from gaitav.io.outcomes import read_foreign, read_run
from gaitav.io.paths import as_path
from gaitav.report.compare import comparison_table, run_names
from gaitav.report.tables import as_latex, as_text

FLAGS = flags.FLAGS


def define_flags() -> None:
    flags.DEFINE_list(
        "systems", None, "One audio-visual system of each run. Default: each with its namesake."
    )
    flags.DEFINE_list("names", None, "A name for each run. Default: its method's, or its folder's.")
    flags.DEFINE_enum("metric", "accuracy", METRICS, "Where it does not suit a target: accuracy, or mae.")
    flags.DEFINE_boolean("latex", False, "Print the table as LaTeX.")


def main(*places: str) -> None:
    for flag, given in {"systems": FLAGS.systems, "names": FLAGS.names}.items():
        if given is not None and len(given) != len(places):
            raise GaitavError(f"--{flag} takes {len(places)} names: one for each run")
    stored = {place: read_run(place) for place in places if not as_path(place).is_file()}
    if not stored:
        raise GaitavError("name a run's folder too, which gives the splits and the labels")
    runs = [stored.get(place) or read_foreign(place, next(iter(stored.values()))) for place in places]
    if len(set(names := FLAGS.names or run_names(runs, FLAGS.systems))) < len(runs):
        raise GaitavError("--names must differ")
    table = comparison_table(dict(zip(names, runs, strict=True)), FLAGS.systems, FLAGS.metric)
    sources = "\n".join(f"{name}: {run.folder}. {run.source}" for name, run in zip(names, runs, strict=True))
    print(as_latex(table, sources) if FLAGS.latex else f"{as_text(table)}\n\n{sources}")


if __name__ == "__main__":
    define_flags()
    cli.run(main, arguments=("RUN_A", "RUN_B", "..."))
