"""What the release stored opens whole, and gives the same answers. The release itself is run to store it."""

import dataclasses
import json
import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import gaitav
from gaitav.evaluation.compare import compare_runs
from gaitav.gait.joint import Joint
from gaitav.io.outcomes import read_run

RELEASE = "387f089"
SCRIPT = Path(__file__).with_name("store.py")
# The release placed eyes with dlib, which is not installed, and tracked pitch with other costs. It gets today's.
DETECTOR = [
    "errors.py",
    "io/weights.py",
    "audio/pitch_candidates.py",
    *(f"vision/{name}.py" for name in ("detect", "yunet", "patches", "search")),
]
store = SimpleNamespace(**runpy.run_path(str(SCRIPT)))
# The changelog's settings for training as the release did.
AS_RELEASED = Joint(
    dataclasses.replace(store.JOINT.sizes, motion_vote=2.0, variability_vote=1.5),
    dataclasses.replace(
        store.JOINT.recipe,
        learning_rate=4e-3,
        age_weight=0.4,
        balanced=False,
        shifted_share=0.0,
        old_age_weight=1.0,
        thigh_axes=False,
    ),
)


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    code, folder = tmp_path_factory.mktemp("release"), tmp_path_factory.mktemp("stored")
    archive = subprocess.run(
        ["git", "archive", RELEASE, "gaitav"], cwd=SCRIPT.parents[2], capture_output=True
    )
    if archive.returncode:
        pytest.skip(f"this checkout lacks the commit {RELEASE}")
    subprocess.run(["tar", "x"], input=archive.stdout, cwd=code, check=True)
    for file in DETECTOR:
        shutil.copy(SCRIPT.parents[2] / "gaitav" / file, code / "gaitav" / file)
    shutil.copy(SCRIPT.parents[2] / "gaitav/audio/pitch_tracking.py", code / "gaitav/audio/tracking.py")
    subprocess.run(
        [sys.executable, SCRIPT], cwd=folder, env=os.environ | {"PYTHONPATH": str(code)}, check=True
    )
    assert answers(folder)["version"] == "0.1.0"
    return folder


def answers(folder):
    return json.loads((folder / "answers.json").read_text())


def assert_same_predictions(old, new):
    assert old.roles == new.roles and old.table.keys() == new.table.keys()
    for key, predictions in old.table.items():
        shown = slice(None) if predictions.target.classes else 0  # format 1 has no intervals
        assert predictions.recording.tolist() == new.table[key].recording.tolist()
        np.testing.assert_allclose(
            new.table[key].answers[:, shown], predictions.answers[:, shown], 1e-4, 1e-4
        )


def test_a_model_gives_the_same_answers_also_when_saved_again(stored, tmp_path):
    gaitav.save_model(gaitav.load_model(stored / "model"), tmp_path)
    for folder in (stored / "model", tmp_path):
        rows = store.answers(gaitav.load_model(folder), stored)
        assert rows == [pytest.approx(row, abs=1e-4) for row in answers(stored)["model"]]
        assert rows[0][-1] == "gait+voice+face"
    assert (tmp_path / "card.md").read_text() == (stored / "model/card.md").read_text()


def test_a_model_is_evaluated_only_on_the_users_word(stored, tmp_path):
    model, people = gaitav.load_model(stored / "model"), gaitav.load_data(stored / "people.csv")
    with pytest.raises(gaitav.GaitavError, match="--unseen"):
        gaitav.evaluate(model, people)


@pytest.mark.parametrize(("name", "experiment"), [("joint", None), ("sweep", "years")])
def test_walkers_give_the_same_answers(stored, name, experiment):
    np.testing.assert_allclose(
        store.walker_answers(stored / name, experiment), answers(stored)[name], 1e-5, 1e-6
    )


@pytest.mark.parametrize("name", ["sun", "joint", "sweep"])
def test_a_runs_model_repeats_its_predictions(stored, name):
    tested = read_run(stored / name).table["gender_all",]
    walks = [each for each in store.CORPUS.recordings if each.name in tested.recording]
    given = gaitav.predict_manifest(gaitav.load_model(stored / name), gaitav.Corpus("", walks))
    np.testing.assert_allclose([each.p_male for each in given], tested.answers[:, 1], atol=1e-5)


def test_the_command_takes_a_run_in_a_fresh_process(stored):
    command = [sys.executable, "-m", "gaitav", "predict", f"--model={stored / 'sun'}", stored / "0.csv"]
    assert ",ok," in subprocess.check_output(command, text=True)


def test_arrays_in_other_units_get_the_conversion_and_no_answer(stored):
    walk = dataclasses.replace(store.CORPUS.recordings[0], signal=store.CORPUS.recordings[0].signal * 9.81)
    for name in ("sun", "joint"):
        (row,) = gaitav.predict_manifest(gaitav.load_model(stored / name), gaitav.Corpus("", [walk]))
        assert row.gender is None and "m/s^2" in row.status


@pytest.mark.parametrize(("name", "method"), [("sun", store.SUN), ("joint", AS_RELEASED)])
def test_training_anew_gives_the_same_splits_and_predictions(stored, tmp_path, name, method):
    store.run(name, method, tmp_path)
    assert (tmp_path / "splits.csv").read_text() == (stored / name / "splits.csv").read_text()
    assert_same_predictions(read_run(stored / name), read_run(tmp_path))
    assert all(
        abs(each.difference.mean) < 1e-3 for each in compare_runs(read_run(stored / name), read_run(tmp_path))
    )


@pytest.mark.parametrize(("name", "method"), [("sun", store.SUN), ("sweep", AS_RELEASED)])
def test_a_run_resumes_and_keeps_its_old_tables(stored, tmp_path, name, method, monkeypatch):
    monkeypatch.setattr("gaitav.training.waves._Wave", None)  # nothing may train
    store.run(name, method, folder := shutil.copytree(stored / name, tmp_path / name))
    assert_same_predictions(read_run(stored / name), read_run(folder))
    assert (folder / "format_1/results.json").read_bytes() == (stored / name / "results.json").read_bytes()


def test_an_ensemble_that_lost_a_member_is_refused(stored, tmp_path):
    shutil.rmtree(shutil.copytree(stored / "joint", tmp_path / "run") / "networks/split_0/member_1")
    with pytest.raises(gaitav.GaitavError, match="1 of its 2 networks"):
        gaitav.load_model(tmp_path / "run")
