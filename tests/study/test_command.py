import json
import os
import subprocess
import sys

import numpy as np
import pytest

import gaitav
from gaitav.io.outcomes import read_run

OWN = """
import flax.linen as nn

class Net(nn.Module):
    width: int = 4
    filters: int = 1

    @nn.compact
    def __call__(self, windows):
        return nn.relu(nn.Dense(self.width * self.filters)(windows)).mean(axis=1)
"""


def command(folder, module, *flags):
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    line = [sys.executable, "-m", f"experiments.{module}", *map(str, flags)]
    return subprocess.run(line, cwd=folder, env=environment, capture_output=True, text=True)


def test_methods_meet_on_the_same_splits_and_a_modules_arguments_sweep(manifests, tmp_path):
    (tmp_path / "mine.py").write_text(OWN)
    manifest = manifests / os.fsdecode(b"caf\xe9.csv")
    manifest.write_bytes((manifests / "train.csv").read_bytes())
    given = [f"--manifest={manifest}", "--targets=group", "--split_seeds=2"]
    estimators = "--methods=sklearn.svm:SVC,sklearn.dummy:DummyClassifier"
    done = command(tmp_path, "study", *given, estimators, "--C=3", "--out_dir=two")
    assert done.returncode == 0 and "Difference from sklearn.svm:SVC" in done.stdout, done.stderr
    assert json.loads((tmp_path / "two/sklearn.svm_SVC/run.json").read_text())["settings"]["model"]["C"] == 3
    own = ["--methods=mine:Net", "--recipe=fast", "--steps=60", "--calibration_subjects=0", "--own_filters=2"]
    done = command(tmp_path, "study", *given, *own, "--vary=width=1,8", "--out_dir=sweep")
    assert done.returncode == 0, done.stderr
    results = json.loads((tmp_path / "sweep/results.json").read_text())
    assert [trial["values"] for trial in results["sweep"]["trials"]] == [{"width": 8}, {"width": 1}]
    done = command(
        tmp_path, "compare", *sorted(tmp_path.glob("two/sk*")), "sweep", "--names=A,B,C", "--metric=auc"
    )
    assert done.stdout.count(" auc ") == 6, done.stderr
    tested = read_run(tmp_path / "sweep").table["group",]
    model = gaitav.load_model(tmp_path / "sweep", 1, "mine:Net")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(tmp_path)
        files = [manifests / name for name in tested.recording[tested.split == 1]]
        answers = [
            each.answers["p_group_top"] for each in gaitav.predict_files(model, files, answer_all=True)
        ]
    np.testing.assert_allclose(answers, tested.answers[tested.split == 1, 2], atol=1e-5)


def test_a_flag_that_cannot_apply_is_an_error(tmp_path):
    done = command(tmp_path, "study", "--methods=fast", "--folds=3", "--synthetic_subjects=12")
    assert done.stderr.endswith("error: --folds does not apply to the scheme holdout\n")
