"""`--model=fast` beside aeon's MiniRocket and MultiRocket-Hydra: whole commands, on the same ten splits.

    python -m benchmarks.gait_peers --aeon_python=AEON_VENV/bin/python

aeon needs an older NumPy than constraints.txt holds, so it has an environment of its own:
`pip install aeon torch charset-normalizer`. Each side runs with empty caches (compiled code, prepared data), and
then again with full ones.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from absl import app, flags
from tabulate import tabulate

DATA_DIR = flags.DEFINE_string("data_dir", "../shared/data", "The folder that holds ou_isir/.")
AEON_PYTHON = flags.DEFINE_string("aeon_python", sys.executable, "A Python that has aeon.")
PEERS = flags.DEFINE_list("peers", "minirocket,multirocket_hydra", "Which to run.")


def timed(command: list[str], cache: str) -> tuple[float, str]:
    environment = {**os.environ, "GAITAV_CACHE": cache, "NUMBA_CACHE_DIR": cache}
    started = time.perf_counter()
    printed = subprocess.check_output(command, env=environment, text=True)
    return time.perf_counter() - started, printed


def main(_: list[str]) -> None:
    data = f"{DATA_DIR.value}/ou_isir"
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "experiments.gait", "--model=fast", f"--data_dir={data}"]
        ours = [timed([*command, f"--out_dir={folder}/{run}"], folder)[0] for run in ("cold", "warm")]
        results = json.loads(Path(folder, "warm", "results.json").read_text())
        accuracies = [
            results["experiments"][name]["test"]["recording"]["accuracy"]
            for name in ("gender_all", "age_all")
        ]
        rows = [["fast", *(each["mean"] for each in (*accuracies, results["years"]["test"])), *ours]]
        for peer in PEERS.value:
            command = [
                AEON_PYTHON.value,
                "-m",
                "benchmarks.rocket_peers",
                peer,
                data,
                f"{folder}/warm/splits.csv",
            ]
            runs = [timed(command, folder) for _ in range(2 if peer == "minirocket" else 1)]
            rows.append([peer, *np.mean(json.loads(runs[0][1]), axis=0), *(seconds for seconds, _ in runs)])
    headers = ["", "Gender", "Under 20 or adult", "Age error, years", "Empty caches, s", "Full caches, s"]
    print(tabulate(rows, headers, tablefmt="github", floatfmt=("", ".3f", ".3f", ".2f", ".1f", ".1f")))


if __name__ == "__main__":
    app.run(main)
