"""Targets beyond gender and age on real walks: our models beside the baseline and aeon's MiniRocket, on the same folds.

    python -m benchmarks.cohorts --data_dir=DATA --truong_dir=GaitData --aeon_python=AEON_VENV/bin/python

Each corpus is also a data set for a study, such as `--dataset=benchmarks.cohorts:sisfall --data_dir=DATA/sisfall`.
`benchmarks.gait_peers` tells about aeon. Truong's `GaitData` is in the repository ipol-demos/265 on GitHub.
"""

import json
import re
import sys
from pathlib import Path

import numpy as np
from scipy.signal import resample_poly

from gaitav import Corpus, Recording, Subject
from gaitav.io.tables import read_table


def sisfall(folder: str) -> Corpus:
    """A sensor at the waist, in counts at 200 Hz."""
    readme = Path(folder, "Readme.txt").read_text("latin-1")
    subjects = {
        id: Subject(id, gender, int(age), {"height": height, "weight": weight}, "sisfall")
        for id, age, height, weight, gender in re.findall(r"\| (S[AE]\d\d)" + r" *\| *([\w.]+)" * 4, readme)
    }
    units = np.repeat([np.radians(4000 / 2**16), 32 / 2**13], 3)
    recordings = []
    for path in sorted(Path(folder).glob("S*/D0[12]_*.txt")):
        signal = np.loadtxt(path, delimiter=",", usecols=(3, 4, 5, 0, 1, 2)) * units[None]
        recordings.append(
            Recording(path.stem, subjects[path.parent.name], resample_poly(signal, 1, 2, padtype="line"))
        )
    return Corpus("SisFall (Sucerquia, Lopez and Vargas-Bonilla, 2017)", recordings)


def motionsense(folder: str) -> Corpus:
    """A phone in a trouser pocket, at 50 Hz."""
    recordings = []
    for row in read_table(Path(folder, "data_subjects_info.csv"), ["code", "height"]):
        code, weight, height, age, gender = row.cells.values()
        subject = Subject(
            code, "FM"[int(gender)], int(age), {"height": height, "weight": weight}, "motionsense"
        )
        for path in sorted(Path(folder).glob(f"A_DeviceMotion_data/wlk_*/sub_{code}.csv")):
            gravity, rotation, own = np.split(
                np.loadtxt(path, delimiter=",", skiprows=1, usecols=range(4, 13)), 3, axis=1
            )
            signal = resample_poly(np.hstack([rotation, gravity + own]), 2, 1, padtype="line")
            recordings.append(Recording(f"{path.parent.name}/{path.stem}", subject, signal))
    return Corpus("MotionSense (Malekzadeh, Clegg, Cavallaro and Haddadi)", recordings)


def truong(folder: str) -> Corpus:
    """Both feet: 16 channels at 100 Hz, from the first step to the last."""
    recordings, subjects = [], {}
    for path in sorted(Path(folder).glob("*.json")):
        facts = json.loads(path.read_text())
        labels = {"group": "healthy" if facts["IsControl"] == "Yes" else "patient"}
        subject = subjects.setdefault(
            facts["Subject"], Subject(facts["Subject"], facts["Gender"], None, labels, "truong")
        )
        steps = np.array(facts["LeftFootActivity"] + facts["RightFootActivity"])
        signal = np.loadtxt(path.with_suffix(".csv"), delimiter=",", skiprows=1)[steps.min() : steps.max()]
        recordings.append(Recording(path.stem, subject, signal))
    return Corpus("Truong, Oudre and others' foot sensors (2019)", recordings)


if __name__ == "__main__":
    from absl import app, flags

    from benchmarks.measure import data_dir, measure, module_command

    TRUONG_DIR = flags.DEFINE_string(
        "truong_dir", "", "The folder GaitData. Without it, that corpus is left out."
    )
    AEON_PYTHON = flags.DEFINE_string("aeon_python", sys.executable, "A Python that has aeon and gaitav.")
    OUT_DIR = flags.DEFINE_string("out_dir", "runs/cohorts", "Where the runs go.")

    def main(_: list[str]) -> None:
        studies = [(name, data_dir() / name, "height") for name in ("sisfall", "motionsense")]
        for name, folder, target in studies + [("truong", TRUONG_DIR.value, "group")] * bool(
            TRUONG_DIR.value
        ):
            given = [f"--dataset=benchmarks.cohorts:{name}", f"--data_dir={folder}", f"--targets={target}"]
            runs = {method: f"{OUT_DIR.value}/{name}/{method}" for method in ("minirocket", "fast", "best")}
            for method, run in runs.items():
                own = ["--scheme=kfold", f"--methods={method}", f"--out_dir={run}"]
                took = measure(module_command("experiments.study", *given, *own, python=AEON_PYTHON.value))
                print(
                    f"{name}, {method}: {took.seconds:.0f} s, {took.processor_seconds:.0f} s of processor time"
                )
            compared = module_command("experiments.compare", *runs.values(), "--metric=balanced_accuracy")
            print(measure(compared).output, flush=True)

    app.run(main)
