import csv
import dataclasses
import io

import numpy as np
import pytest

import gaitav
from gaitav.commands import main
from gaitav.gait.simulator import simulate_recordings
from gaitav.methods.ready_made import FOLDERS
from gaitav.pipeline.pocket_model import POCKET_CREDITS, POCKET_METHOD, proven_model


def rows(capsys):
    return list(csv.DictReader(io.StringIO(capsys.readouterr().out)))


def test_a_pockets_walk_is_answered_without_a_model(real_data, capsys):
    assert main(["predict", str(real_data("exports") / "one_walk" / "reference.csv")]) == 0
    (row,) = rows(capsys)
    assert row["status"] == "ok" and row["gender"] == ("male" if float(row["p_male"]) > 0.5 else "female")


def test_another_walk_gets_the_reason_and_no_answer(write_walk, tmp_path, capsys):
    file = str(write_walk(tmp_path / "back.csv", simulate_recordings(1, seconds=6.0)[0].signal))
    assert main(["predict", file]) == 1
    (row,) = rows(capsys)
    assert "unlike the training data (trouser pocket)" in row["status"] and not row["gender"]
    assert main(["predict", "--answer_all", file]) == 0
    (row,) = rows(capsys)
    assert "unlike the training data" in row["note"] and abs(float(row["p_male"]) - 0.5) < 0.25


def test_the_shipped_model_is_small_credited_and_of_todays_method():
    model, folder = gaitav.load_model("gaitav:pocket"), FOLDERS["pocket"]
    assert sum(path.stat().st_size for path in folder.iterdir()) < 2e6
    assert (
        model.card["credits"] == list(POCKET_CREDITS.values()) and model.card["method"] == POCKET_METHOD.title
    )
    assert all(name in (folder / "card.md").read_text() for name in ("Malekzadeh", "Matey-Sanz", "CC BY 4.0"))
    assert model.card["expected"].keys() == POCKET_CREDITS.keys()
    for figures in model.card["expected"].values():
        assert all(figures[each.name]["scores"]["recording"]["beats_baseline"] for each in model.targets)


def test_its_name_is_no_destination(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(gaitav.GaitavError, match="ready-made"):
        gaitav.save_model(gaitav.load_model(), "gaitav:pocket")


def test_a_target_that_fails_in_one_corpus_is_not_given(small_gait, tmp_path, monkeypatch):
    monkeypatch.setattr("gaitav.study.run.write_report", lambda *_: None)
    corpora = {}
    for seed, name in enumerate("ab"):
        ages, recordings = np.random.default_rng(seed).integers(20, 60, 40).tolist(), []
        for each, age in zip(simulate_recordings(40, seed)[::2], ages, strict=True):
            subject = gaitav.Subject(name + each.subject.id, each.subject.gender, age, corpus=name)
            gains = np.array([[1, 1, 1 + 2 * (subject.gender == "female"), 1, 1, 1]], np.float32)
            recordings.append(dataclasses.replace(each, subject=subject, signal=each.signal * gains))
        corpora[name] = gaitav.Corpus("SYNTHETIC walks", recordings, synthetic=True)
    model = proven_model(corpora, small_gait, tmp_path)
    assert [each.name for each in model.targets] == ["gender"] and "gives no age" in model.card["notes"][0]
    answer = next(gaitav.predict_manifest(model, corpora["a"], answer_all=True))
    assert np.isnan(model.systems["gait"]()[0].system.answer([[recordings[0].signal]])["age"]).all()
    assert answer.gender and answer.age is None
    with pytest.raises(gaitav.GaitavError, match="the model trained on"):
        gaitav.evaluate(model, corpora["b"])
