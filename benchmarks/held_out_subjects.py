"""Runs on OU-ISIR, scored on the subjects whose id divides by 5. They took no part in the design of our models.

python -m benchmarks.held_out_subjects runs/gait runs/best
"""

import numpy as np
from absl import app

from benchmarks.gait_robustness import is_held_out
from gaitav.io.outcomes import StoredRun, read_run
from gaitav.report.compare import comparison_table, run_names
from gaitav.report.tables import as_text


def held_out(run: StoredRun) -> StoredRun:
    kept = {key: each for key, each in run.table.items() if key[0] in ("gender_all", "age_all")}
    return run._replace(
        table={k: p.take(np.array(list(map(is_held_out, p.subject)))) for k, p in kept.items()}
    )


def main(arguments: list[str]) -> None:
    runs = [held_out(read_run(folder)) for folder in arguments[1:]]
    print(as_text(comparison_table(dict(zip(run_names(runs), runs, strict=True)))))


if __name__ == "__main__":
    app.run(main)
