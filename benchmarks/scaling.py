"""Time and memory of a sweep, of ten times the subjects and of ten times the splits, beside one small run.

  python -m benchmarks.scaling

Each is a whole command with empty caches. The last repeats the first with its cache.
"""

import json
import subprocess
import tempfile
from pathlib import Path

from absl import app

from benchmarks.measure import measure, show
from benchmarks.tiny_gait import tiny_command

RATES = "1e-4,2e-4,5e-4,1e-3,2e-3,5e-3,1e-2,2e-2"
CASES = {
    "10 splits, 80 subjects": ["gait"],
    "Sweep of 8 learning rates": ["sweep", f"--vary=learning_rate={RATES}"],
    "800 subjects": ["gait", "--synthetic_subjects=800"],
    "100 splits": ["gait", "--split_seeds=100"],
}


def figures(case: list[str], cache: Path, folder: Path) -> list:
    command = tiny_command(*case, "--validation_share=0.2", f"--out_dir={folder}")
    cached = set(cache.glob("compiled/*"))
    took = measure(
        [*command, "--verbosity=-1"], stderr=subprocess.STDOUT, GAITAV_CACHE=cache, JAX_LOG_COMPILES=1
    )
    # A line may be logged twice, by JAX's handler and by absl's.
    programs = {line.partition("Finished XLA compilation")[2] for line in took.output.splitlines()} - {""}
    training = json.loads((folder / "results.json").read_text())["training"]
    compiled = len(set(cache.glob("compiled/*")) - cached)
    return [
        training["steps"],
        len(programs),
        compiled,
        training["seconds"],
        took.seconds,
        1024 * took.peak_gb,
    ]


def main(_: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        rows = [
            [name, *figures(case, Path(scratch, f"cache_{number}"), Path(scratch, f"run_{number}"))]
            for number, (name, case) in enumerate(CASES.items())
        ]
        rows.append(
            ["The first, cached", *figures(["gait"], Path(scratch, "cache_0"), Path(scratch, "again"))]
        )
    columns = ["", "Steps", "Programs", "Compiled", "Training, s", "Command, s", "Peak, MB"]
    show(rows, columns, floatfmt=".1f")


if __name__ == "__main__":
    app.run(main)
