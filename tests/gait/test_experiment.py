import csv
import dataclasses
import json
import subprocess
import sys

import numpy as np
import pytest
from sklearn import metrics

from gaitav.errors import GaitavError
from gaitav.gait.classifier import Recipe
from gaitav.gait.experiment import plan_experiment, run_experiment
from gaitav.methods.plugins import describe_module, load_module
from gaitav.gait.protocol import EXPERIMENTS, Protocol
from gaitav.io.checkpoints import load_checkpoint

OWN_MODEL = """
import flax.linen as nn

class Tiny(nn.Module):
    @nn.compact
    def __call__(self, windows):
        return nn.Dense(2)(windows.std(axis=1))
"""


def rows(path, **wanted):
    with path.open() as file:
        return [row for row in csv.DictReader(file) if all(row[name] == wanted[name] for name in wanted)]


def command(folder, *flags):
    arguments = [sys.executable, "-m", "experiments.gait", *flags]
    return subprocess.run(arguments, cwd=folder, capture_output=True, text=True, check=False)


@pytest.fixture(scope="module")
def finished(corpus, small_method, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    method = dataclasses.replace(small_method, recipe=Recipe(epochs=30, learning_rate=3e-3))
    plan = plan_experiment(corpus, [0, 1], method, Protocol(validation_share=0.15))
    run_experiment(plan, folder)
    return plan, folder, json.loads((folder / "results.json").read_text())


@pytest.mark.parametrize("experiment", EXPERIMENTS)
def test_the_figures_follow_from_the_stored_predictions(finished, experiment):
    plan, folder, results = finished
    subjects = {subject.id: subject for subject in plan.corpus.subjects}
    for seed in (0, 1):
        where = {"experiment": experiment, "split": str(seed)}
        recordings, windows = (
            rows(folder / name, **where) for name in ("predictions.csv", "window_predictions.csv")
        )
        tested = [row["subject"] for row in rows(folder / "splits.csv", **where, role="test")]
        assert [row["subject"] for row in recordings] == sorted(tested * 2)
        for row in recordings:
            subject = subjects[row["subject"]]
            assert int(row["label"]) == (
                subject.gender == "male" if "gender" in experiment else subject.age < 20
            )
            own = [float(each["probability"]) for each in windows if each["recording"] == row["recording"]]
            assert float(row["probability"]) == pytest.approx(np.mean(own))
        for level, table in (("recording", recordings), ("window", windows)):
            labels, scores = np.array([[row["label"], row["probability"]] for row in table], float).T
            stored = results["experiments"][experiment]["test"][level]
            assert stored["accuracy"]["values"][seed] == pytest.approx(
                metrics.accuracy_score(labels, scores > 0.5)
            )
            assert stored["auc"]["values"][seed] == pytest.approx(metrics.roc_auc_score(labels, scores))


def test_the_networks_learn(finished):
    assert (
        np.mean([each["test"]["recording"]["auc"]["mean"] for each in finished[2]["experiments"].values()])
        > 0.65
    )


def test_stored_weights_give_the_stored_predictions(finished):
    plan, folder, _ = finished
    row = rows(folder / "window_predictions.csv", experiment="age_male", split="1")[7]
    signal = next(each.signal for each in plan.corpus.recordings if each.name == row["recording"])
    stored = load_checkpoint(folder / "networks/age_male/split_1/final")
    window = (signal[None, int(row["start"]) :][:, :100] - stored["settings"]["mean"]) / stored["settings"][
        "scale"
    ]
    ((adult, teen),) = np.array(plan.method.module.apply(stored["variables"], window))
    assert 1 / (1 + np.exp(adult - teen)) == pytest.approx(float(row["probability"]), abs=1e-5)


def test_every_output_says_synthetic(finished):
    _, folder, results = finished
    tables = sorted((folder / "tables").iterdir())
    assert [path.stem for path in tables] == [
        "age",
        "age_validation",
        "calibration",
        "errors",
        "gender",
        "gender_validation",
        "settings",
    ]
    assert len(list(folder.glob("figures/*.pdf"))) == 8
    assert all("SYNTHETIC" in path.read_text() for path in [*tables, folder / "report.html"])
    assert results["data"]["synthetic"] and results["versions"]["jax"]


def test_other_settings_or_data_leave_a_run_alone(finished):
    plan, folder, _ = finished
    before = (folder / "results.json").read_bytes()
    first, *others = plan.corpus.recordings
    for other, message in [
        (plan._replace(method=dataclasses.replace(plan.method, recipe=Recipe())), "epochs was 30, is now 5"),
        (
            plan._replace(
                corpus=plan.corpus._replace(recordings=[first._replace(signal=-first.signal), *others])
            ),
            "data_f",
        ),
        (plan._replace(splits={0: plan.splits[1], 1: plan.splits[0]}), "splits_fingerprint"),
    ]:
        with pytest.raises(GaitavError, match=message):
            run_experiment(other, folder)
    assert (folder / "results.json").read_bytes() == before


def test_the_command_runs_a_users_model_on_a_users_copy(ou_isir_copy, tmp_path):
    (tmp_path / "mine.py").write_text(OWN_MODEL)
    flags = ["--model=mine:Tiny", f"--data_dir={ou_isir_copy}", "--experiments=age_all", "--split_seeds=1"]
    done = command(tmp_path, *flags)
    assert done.returncode == 0, done.stderr
    assert "Table II" in done.stdout and "0.866 ± 0.024" in done.stdout
    assert "protocol 5.6: 20 subjects" in done.stdout
    (predictions,) = tmp_path.glob("runs/gait-*/predictions.csv")
    assert predictions.read_text().startswith(
        "experiment,split,subject,recording,label,probability\nage_all,0,0001"
    )


def test_a_named_folder_never_falls_back_to_synthetic_data(tmp_path):
    done = command(tmp_path, "--data_dir=nowhere")
    assert (done.returncode, done.stdout, done.stderr) == (1, "", "error: nowhere: no such folder\n")


def test_an_edited_model_is_another_model(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "edited.py").write_text(OWN_MODEL)
    before = describe_module(load_module("edited:Tiny"))
    (tmp_path / "edited.py").write_text(OWN_MODEL.replace("std", "mean"))
    assert describe_module(load_module("edited:Tiny")) != before
    for name, message in [
        ("moon", "unknown model"),
        ("edited:Huge", "cannot import"),
        ("builtins:dict", "is a dict"),
    ]:
        with pytest.raises(GaitavError, match=message):
            load_module(name)
