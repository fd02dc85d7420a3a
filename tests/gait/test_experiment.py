import csv
import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import flax.linen as nn
import jax
import numpy as np
import pytest
from sklearn import metrics

from gaitav.catalogue import make_method
from gaitav.errors import GaitavError
from gaitav.gait.classifier import Recipe
from gaitav.gait.experiment import plan_experiment, run_experiment
from gaitav.gait.joint import FAST
from gaitav.gait.per_experiment import PerExperiment
from gaitav.gait.protocol import EXPERIMENTS, Protocol
from gaitav.io.checkpoints import load_checkpoint
from gaitav.io.outcomes import read_run
from gaitav.methods.plugins import describe_module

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
    method = replace(small_method, recipe=Recipe(epochs=30, learning_rate=3e-3))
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


def test_the_age_rows_for_women_and_men_are_one_networks_answers(finished):
    _, folder, results = finished
    everyone, women, men = (
        {
            (row["split"], row["recording"], row["probability"])
            for row in rows(folder / "predictions.csv", experiment=f"age_{group}")
        }
        for group in ("all", "female", "male")
    )
    assert women and men and everyone == women | men
    assert [path.name for path in folder.glob("networks/age*")] == ["age_all"]
    assert results["training"]["networks"] == 2 * 4


def test_the_networks_learn(finished):
    assert (
        np.mean([each["test"]["recording"]["auc"]["mean"] for each in finished[2]["experiments"].values()])
        > 0.65
    )


def test_stored_weights_give_the_stored_predictions(finished):
    plan, folder, _ = finished
    row = rows(folder / "window_predictions.csv", experiment="age_male", split="1")[7]
    signal = next(each.signal for each in plan.corpus.recordings if each.name == row["recording"])
    stored = load_checkpoint(folder / "networks/age_all/split_1/final")
    window = (signal[None, int(row["start"]) :][:, :100] - stored["settings"]["mean"]) / stored["settings"][
        "scale"
    ]
    ((adult, teen),) = np.array(jax.jit(plan.methods[0].module.apply)(stored["variables"], window))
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
    assert len(list(folder.glob("figures/*.pdf"))) == 10
    assert all("SYNTHETIC" in path.read_text() for path in [*tables, folder / "report.html"])
    assert "0.866 ± 0.024" not in (folder / "report.html").read_text()  # the paper's, on OU-ISIR
    assert results["data"]["synthetic"] and results["versions"]["jax"]


def test_other_settings_or_data_leave_a_run_alone(finished):
    plan, folder, _ = finished
    before = (folder / "results.json").read_bytes()
    (method,), (first, *others) = plan.methods, plan.corpus.recordings
    negated = plan.corpus._replace(recordings=[replace(first, signal=-first.signal), *others])
    for other, message in [
        (plan._replace(methods=(replace(method, recipe=Recipe()),)), "epochs was 30, is now 5"),
        (plan_experiment(negated, [0, 1], method, Protocol(validation_share=0.15)), "data_f"),
        (plan_experiment(plan.corpus, [0, 1], method), "splits_fingerprint"),
    ]:
        with pytest.raises(GaitavError, match=message):
            run_experiment(other, folder)
    assert (folder / "results.json").read_bytes() == before


def test_an_edit_to_a_built_in_method_makes_another_run(finished, monkeypatch):
    plan, folder, _ = finished
    plans, read = [plan, plan._replace(methods=(FAST,))], Path.read_text
    before = [each.default_dir("gait") for each in plans]

    def edit(name):
        monkeypatch.setattr(
            Path, "read_text", lambda path, *a, **k: read(path, *a, **k) + "#" * path.match(name)
        )
        return [each.default_dir("gait") != old for each, old in zip(plans, before, strict=True)]

    assert edit("report/tables.py") == [False, False]
    assert edit("gait/augment.py") == [False, True]
    assert edit("gait/layers.py") == [True, True]
    with pytest.raises(GaitavError, match="a run of other code: the source of PerExperiment was edited"):
        run_experiment(plan, folder)
    assert read_run(folder).table


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [("predictions.csv", ",1,0.", ",0,0."), ("results.json", '"mean": 0.', '"mean": 1.')],
)
def test_an_edited_result_is_refused(finished, tmp_path, name, old, new):
    shutil.copytree(finished[1], tmp_path / "run", ignore=shutil.ignore_patterns("networks", "models"))
    path = tmp_path / "run" / name
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode(), 1))
    with pytest.raises(GaitavError, match=f"{name} is not as the run wrote it"):
        read_run(tmp_path / "run")


def test_another_width_gets_a_head_and_a_zeroed_checkpoint_is_trained_again(corpus, tmp_path, no_report):
    method = PerExperiment(
        nn.Sequential([lambda windows: windows.std(axis=1), nn.Dense(5)]), Recipe(epochs=1)
    )
    plan = plan_experiment(corpus, [0], method, Protocol(("gender_all",)))
    run_experiment(plan, tmp_path)
    before = (tmp_path / "predictions.csv").read_bytes()
    files = [path for path in tmp_path.glob("networks/*/*/final/**/*") if path.is_file()]
    for path in files:
        path.write_bytes(bytes(path.stat().st_size))
    run_experiment(plan, tmp_path)
    assert files and (tmp_path / "predictions.csv").read_bytes() == before
    stored = load_checkpoint(tmp_path / "networks/gender_all/split_0/final")
    assert stored["variables"]["params"]["head"]["kernel"].shape == (5, 2)


def test_the_command_runs_a_users_model_on_a_users_copy(ou_isir_copy, tmp_path):
    (tmp_path / "mine.py").write_text(OWN_MODEL)
    flags = ["--model=mine:Tiny", f"--data_dir={ou_isir_copy}", "--experiments=age_all", "--split_seeds=1"]
    done = command(tmp_path, *flags)
    assert done.returncode == 0, done.stderr
    assert "Table II" in done.stdout and "0.866 ± 0.024" in done.stdout
    assert "protocol 5.6: 20 subjects" in done.stdout
    (predictions,) = tmp_path.glob("runs/gait-*/predictions.csv")
    assert predictions.read_text().startswith(
        "experiment,split,subject,recording,label,probability,truth,predicted,repeat\nage_all,0,0001"
    )


def test_a_named_folder_never_falls_back_to_synthetic_data(tmp_path):
    done = command(tmp_path, "--data_dir=nowhere")
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.splitlines()[1:] == ["error: nowhere: no such folder"]  # below the devices


def test_an_edited_model_is_another_model(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "edited.py").write_text(OWN_MODEL)
    before = describe_module(make_method("edited:Tiny").module)
    (tmp_path / "edited.py").write_text(OWN_MODEL.replace("std", "mean"))
    assert describe_module(make_method("edited:Tiny").module) != before
    for name, message in [
        ("moon", "unknown model"),
        ("edited:Huge", "cannot import"),
        ("builtins:dict", "is a dict"),
    ]:
        with pytest.raises(GaitavError, match=message):
            make_method(name)
