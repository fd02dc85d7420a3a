"""The paired difference between two finished runs on the same splits, with a 95% interval.

python -m experiments.compare runs/gait runs/best
python -m experiments.compare runs/av runs/av --systems=plp19_delta,robust_voice
"""

from absl import flags

from experiments import cli
from gaitav.errors import GaitavError
from gaitav.evaluation.compare import compare_runs
from gaitav.io.outcomes import read_run
from gaitav.report.compare import comparison_table
from gaitav.report.tables import as_latex, as_text

FLAGS = flags.FLAGS


def define_flags() -> None:
    flags.DEFINE_list(
        "systems", None, "One audio-visual system of each run. Default: each with its namesake."
    )
    flags.DEFINE_boolean("latex", False, "Print the table as LaTeX.")


def main(folder_a: str, folder_b: str) -> None:
    if FLAGS.systems is not None and len(FLAGS.systems) != 2:
        raise GaitavError("--systems takes two names: one of the first run, and one of the second")
    runs = read_run(folder_a), read_run(folder_b)
    table = comparison_table("A", {"B": compare_runs(*runs, FLAGS.systems and tuple(FLAGS.systems))})
    sources = "\n".join(
        f"{letter}: {f'{system} in ' if system else ''}{run.folder}. {run.source}"
        for letter, run, system in zip("AB", runs, FLAGS.systems or ("", ""), strict=True)
    )
    print(as_latex(table, sources) if FLAGS.latex else f"{as_text(table)}\n\n{sources}")


if __name__ == "__main__":
    define_flags()
    cli.run(main, arguments=("RUN_A", "RUN_B"))
