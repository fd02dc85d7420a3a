"""Reruns every figure of docs/results.md, each beside its peer, one after another. That takes hours on two cores.

    python -m benchmarks --data_dir=DIR --aeon_python=AEON_VENV/bin/python [--only=speech_speed,faces]

It needs `pip install -e ".[benchmark]"` and Kaldi's programs on PATH; `benchmarks.gait_peers` tells about aeon,
and `benchmarks.kills` about its full-disk part, which is skipped here.
Each one's output, time and peak memory go to the terminal and to a text file in `--out_dir`. That folder also gets
weights trained on the data, so keep it out of the repository. Runs that it holds already are not trained again.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

from absl import app, flags

DATA_DIR = flags.DEFINE_string("data_dir", "../shared/data", "The folder of the corpora.")
OUT_DIR = flags.DEFINE_string("out_dir", "runs/benchmarks", "Where the outputs go.")
AEON_PYTHON = flags.DEFINE_string("aeon_python", sys.executable, "A Python that has aeon.")
ONLY = flags.DEFINE_list("only", None, "Which to run. Default: all.")

_ONE_CORE = ("speech_speed",)  # its peers use one


def commands(data: str, out: Path) -> dict[str, list[str]]:
    data_dir, walks = f"--data_dir={data}", f"--data_dir={data}/ou_isir"
    models, paired = str(out / "models"), ["--dataset=librispeech_london", data_dir, "--split_seeds=10"]
    runs = {
        "synthetic_gait": ["experiments.gait"],
        "sun": ["experiments.gait", walks],
        "shuffled": [
            "experiments.gait",
            walks,
            "--shuffle_labels",
            "--experiments=gender_all,age_all",
            "--split_seeds=2",
        ],
        "best": ["experiments.gait", walks, "--model=best"],
        "synthetic_audio_visual": ["experiments.audio_visual"],
        "audio_visual": ["experiments.audio_visual", *paired],
    }
    return {
        **{name: [*command, f"--out_dir={out / name}"] for name, command in runs.items()},
        "compare": ["experiments.compare", str(out / "sun"), str(out / "best")],
        "gait_stress": ["benchmarks.gait_stress", data_dir, f"--run={out / 'best'}"],
        "gait_ablation": ["benchmarks.gait_ablation", data_dir, f"--out_dir={out / 'ablation'}"],
        "gait_peers": ["benchmarks.gait_peers", data_dir, f"--aeon_python={AEON_PYTHON.value}"],
        **{
            name: [f"benchmarks.{name}", data_dir]
            for name in ("gait_speed", "speech_speed", "pitch_accuracy", "faces", "svm_speed")
        },
        "speech_memory": ["benchmarks.speech_speed", data_dir, "--memory"],
        **{name: [f"benchmarks.{name}", data] for name in ("robust_voice", "own_detection")},
        **{name: [f"benchmarks.{name}", data, models] for name in ("own_models", "own_files")},
        "own_speed": ["benchmarks.own_speed", data, models, str(out / "long_files")],
        **{name: [f"benchmarks.{name}"] for name in ("calls", "scaling", "kills")},
    }


def run(name: str, command: list[str], log: Path) -> bool:
    cores = os.sched_getaffinity(0)
    pinned = ["taskset", "-c", str(min(cores))] if name in _ONE_CORE else []
    with log.open("w") as file:
        started = time.perf_counter()
        _, status, usage = os.wait4(
            subprocess.Popen([*pinned, sys.executable, "-m", *command], stdout=file).pid, 0
        )
        outcome = "FAILED after " if status else ""
        print(
            f"{outcome}{time.perf_counter() - started:.0f} s, {usage.ru_maxrss / 2**20:.2f} GB at most",
            file=file,
        )
    print(f"\n## {name}\n\n{log.read_text()}", flush=True)
    return not status


def main(_: list[str]) -> None:
    out = Path(OUT_DIR.value)
    known = commands(DATA_DIR.value, out)
    if unknown := set(ONLY.value or ()) - set(known):
        raise app.UsageError(f"there is no benchmark {min(unknown)}; choose from {', '.join(known)}")
    out.mkdir(parents=True, exist_ok=True)
    if failed := [name for name in ONLY.value or known if not run(name, known[name], out / f"{name}.txt")]:
        sys.exit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    app.run(main)
