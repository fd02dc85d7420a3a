"""`--model=fast` beside aeon's MiniRocket and MultiRocket-Hydra: whole commands, on the same ten splits.

    python -m benchmarks.gait_peers --aeon_python=AEON_VENV/bin/python

aeon needs an older NumPy than constraints.txt holds, so it has an environment of its own:
`pip install aeon torch charset-normalizer`. Each side runs with empty caches (compiled code, prepared data), and
then again with full ones.
"""

import functools
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from absl import app, flags

from benchmarks.measure import data_dir, measure, module_command, show

AEON_PYTHON = flags.DEFINE_string("aeon_python", sys.executable, "A Python that has aeon.")
PEERS = flags.DEFINE_list("peers", "minirocket,multirocket_hydra", "Which to run.")


def main(_: list[str]) -> None:
    data = f"{data_dir()}/ou_isir"
    with tempfile.TemporaryDirectory() as folder:
        run = functools.partial(measure, GAITAV_CACHE=folder, NUMBA_CACHE_DIR=folder)
        command = module_command("experiments.gait", "--model=fast", f"--data_dir={data}")
        ours = [run([*command, f"--out_dir={folder}/{name}"]).seconds for name in ("cold", "warm")]
        results = json.loads(Path(folder, "warm", "results.json").read_text())
        figures = [
            results["experiments"][name]["test"]["recording"][metric]["mean"]
            for name, metric in {"gender_all": "accuracy", "age_all": "accuracy", "years": "mae"}.items()
        ]
        rows = [["fast", *figures, *ours]]
        for peer in PEERS.value:
            splits = f"{folder}/warm/splits.csv"
            command = module_command("benchmarks.rocket_peers", peer, data, splits, python=AEON_PYTHON.value)
            runs = [run(command) for _ in range(2 if peer == "minirocket" else 1)]
            rows.append(
                [peer, *np.mean(json.loads(runs[0].output), axis=0), *(each.seconds for each in runs)]
            )
    headers = ["", "Gender", "Under 20 or adult", "Age error, years", "Empty caches, s", "Full caches, s"]
    show(rows, headers, floatfmt=("", ".3f", ".3f", ".2f", ".1f", ".1f"))


if __name__ == "__main__":
    app.run(main)
