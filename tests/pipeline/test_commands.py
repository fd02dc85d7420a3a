import csv
import functools
import io
import json
import re
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import av
import jax
import numpy as np
import pytest
import soundfile
from PIL import Image

from gaitav.commands import main
from gaitav.evaluation.metrics import two_classes
from gaitav.evaluation.predictions import Predictions
from gaitav.evaluation.summary import group_errors
from gaitav.fusion import bayes_rule, tune_answer_weights
from gaitav.gait import joint
from gaitav.gait.simulator import simulate_recordings
from gaitav.gait.walker import predict_walks
from gaitav.io.recordings import Groups, Subject
from gaitav.methods.robust import RobustFace, RobustVoice
from gaitav.pipeline import Reading, load_model, predict_files, read_manifest
from gaitav.pipeline.inspection import inspect_file
from gaitav.report.card import card_page
from gaitav.study.model_cards import expectation
from gaitav.targets import AGE, GENDER
from gaitav.training.heads import BANDS
from gaitav.training.waves import Outcome

# The study is too small for the model to prove that it beats every baseline.
answer_all = functools.partial(predict_files, answer_all=True)


@pytest.fixture(autouse=True)
def in_the_study(study, monkeypatch):
    monkeypatch.chdir(study)
    for command in ("train", "predict", "inspect"):  # the tests set JAX up themselves
        monkeypatch.setattr(f"gaitav.commands.{command}.configure_jax", lambda: None)


def predict(capsys, *arguments, model="model"):
    code = main(["predict", f"--model={model}", "--answer_all", *map(str, arguments)])
    return code, list(csv.DictReader(io.StringIO(capsys.readouterr().out)))


def held_out(target, subjects, answers):
    """Also returns the subjects by id."""
    zeros, ids = np.zeros(len(subjects), int), np.array([each.id for each in subjects])
    rows = zeros, zeros, ids, np.arange(len(ids)), target.values(subjects), np.array(answers), zeros + 30.0
    return Predictions(target, 1.0, *rows), {each.id: Groups(each.gender, each.age_band) for each in subjects}


def manifest(path, study, header, rows):
    path.write_text("\n".join([header, *rows]).replace("@", f"{study}/"))
    return f"--manifest={path}"


def film(path, picture, sound=None):
    with av.open(path, "w") as container:
        video = container.add_stream(
            "ffv1", 5, width=picture.shape[1], height=picture.shape[0], pix_fmt="bgr0"
        )
        if sound is not None:
            track = container.add_stream("pcm_s16le", 16000, layout="mono")
            frame = av.AudioFrame.from_ndarray(sound[None], "s16", "mono")
            frame.rate = 16000
            container.mux(track.encode(frame))
        container.mux([*video.encode(av.VideoFrame.from_ndarray(picture)), *video.encode(None)])
    return path


def test_a_new_process_gives_the_same_answers(model):
    files = ["0.csv", "1.wav", "2.png"]
    command = [
        sys.executable,
        "-m",
        "gaitav",
        "predict",
        "--model=model",
        "--format=json",
        "--answer_all",
        *files,
    ]
    walk, voice, face = rows = json.loads(subprocess.check_output(command))
    assert list(walk)[:7] == ["file", "status", "gender", "p_male", "age_group", "p_teen", "age"]
    assert [row["p_male"] for row in rows] == pytest.approx(
        [p.p_male for p in answer_all(model, files)], abs=1e-6
    )
    assert walk["age_group"] in ("teen", "adult") and 3 < walk["age"] < 100
    assert (voice["gender"], voice["age_group"], voice["p_teen"], face["age"]) == ("male", None, None, None)
    assert all("SYNTHETIC" in row["note"] for row in rows)


def test_new_walks_are_judged_above_chance_and_like_their_twins(model, tmp_path, write_walk):
    people = simulate_recordings(32, seconds=5.0)[::2] + simulate_recordings(72, seconds=5.0)[64::2]
    files = [write_walk(tmp_path / f"{number}.csv", each.signal) for number, each in enumerate(people)]
    answers = list(answer_all(model, files))
    assert (
        np.mean([a.gender == each.subject.gender for a, each in zip(answers[32:], people[32:], strict=True)])
        > 0.65
    )
    outings = answer_all(model, [f"{number}.csv" for number in range(32)])
    assert np.median([abs(a.p_male - b.p_male) for a, b in zip(answers, outings, strict=False)]) < 0.02


def test_a_long_walk_is_judged_by_windows_from_all_of_it(model):
    walker, walks = (
        model.systems["gait"]()[0].system,
        [each.signal for each in simulate_recordings(2, seconds=10.0)],
    )
    signals = [np.concatenate(walks[::2]), walks[1][:300]]
    every, some = (np.array(predict_walks(walker, signals, most)[:2]) for most in (None, 24))
    np.testing.assert_allclose(some[:, 0], every[:, 0], atol=0.03)
    np.testing.assert_allclose(some[:, 1], every[:, 1], atol=1e-6)


def test_one_bad_file_does_not_stop_a_batch(model, capsys, tmp_path, write_walk):
    write_walk(tmp_path / "table.csv", np.random.default_rng(0).normal([0, 0, 0, 0, 0, 1], 0.003, (900, 6)))
    soundfile.write(tmp_path / "silent.wav", np.zeros(16000), 16000)
    (tmp_path / "cut.wav").write_bytes(Path("1.wav").read_bytes()[:20000])
    Image.new("RGB", (200, 200), "grey").save(tmp_path / "wall.png")
    causes = {
        "table.csv": "no walking",
        "silent.wav": "no speech",
        "cut.wav": "truncated",
        "wall.png": "no face",
    }
    code, (*bad, absent, good) = predict(capsys, *(tmp_path / name for name in causes), "=absent", "0.csv")
    assert (code, good["status"], absent["file"], absent["status"]) == (
        1,
        "ok",
        "'=absent",
        "no such local file",
    )
    assert [row["status"].partition(":")[0] for row in bad] == list(causes.values())
    assert not any(
        row[column] for row in bad for column in ("gender", "p_male", "age_group", "p_teen", "age")
    )


def test_a_row_fuses_whichever_modalities_it_has(model, capsys, tmp_path, study):
    rows = ["01,@1.csv,,", "01,,@1.wav,", "01,,,@1.png", "01,@1.csv,@1.wav,@1.png", "01,,@1.wav,@absent.png"]
    code, rows = predict(capsys, manifest(tmp_path / "m.csv", study, "subject,gait,audio,image", rows))
    assert [row["used"] for row in rows] == ["gait", "voice", "face", "gait+voice+face", "voice"]
    *alone, together, partial = (float(row["p_male"]) for row in rows)
    assert together == pytest.approx(
        bayes_rule(np.array([alone]), np.array([*model.card["weights"]["gender"].values()]))[0], abs=1e-4
    )
    assert (code, partial, rows[-1]["subject"]) == (1, alone[1], "01")
    assert "absent.png: no such" in rows[-1]["note"]


def test_videos_and_several_faces(model, tmp_path):
    face, sound = np.asarray(Image.open("1.png")), soundfile.read("1.wav", dtype="int16")[0]
    pair = np.hstack([face, np.asarray(Image.open("2.png").resize((200, 200)).crop((0, 0, 200, 256)))])
    files = [
        film(tmp_path / f"{n}.mkv", *each) for n, each in enumerate([(face, sound), (face,), (pair, sound)])
    ]
    both, mute, several, photo = answer_all(model, [*files, "1.png"])
    assert (both.used, mute.used, mute.p_male) == ("voice+face", "face", pytest.approx(photo.p_male))
    assert re.fullmatch(
        r"several faces \(2\).*--largest_face to judge the largest, or --all_faces.*", several.status
    )
    assert not inspect_file(files[2]).usable
    (largest,) = answer_all(model, files[2:], Reading(largest_face=True))
    assert largest.p_male == pytest.approx(both.p_male, abs=0.05)


def test_the_card_has_data_subgroups_and_limits_but_no_subject(model):
    card = Path("model/card.md").read_text()
    for text in ("SYNTHETIC", "Data: ", "unseen subjects", "Errors by group", "consent"):
        assert text in card
    assert "aged" not in card  # each band's figure would be one or two people's
    assert "synthetic-0" not in card + Path("model/model.json").read_text()
    assert model.card["expected"]["voice"]["gender"]["scores"]["subject"]["counts"] == {
        "female": 4,
        "male": 4,
    }
    assert "fusion for gender is tuned on held-out subjects" in card
    assert model.card["expected"]["fusion"]["gender"]["scores"]["subject"]["counts"] == {
        "female": 4,
        "male": 4,
    }
    assert r"\<b\>\[x\](y)" in card_page({**model.card, "data": "<b>[x](y)"})


def test_an_age_band_is_listed_from_five_subjects_on():
    subjects = [Subject(str(n), "female", 25.0 if n < 5 else 35.0) for n in range(9)]
    groups = expectation(*held_out(AGE, subjects * 2, [[28.0, 20, 40]] * 18))["errors"]
    assert list(groups) == ["female", "female, aged 20-29"]
    assert groups["female, aged 20-29"] == {"mean": 3, "low": 3, "high": 3, "subjects": 5}


def test_training_on_separate_people_resumes_and_leaves_the_fusion_untuned(capsys, tmp_path, study):
    soundfile.write(tmp_path / "silent.wav", np.zeros(16000), 16000)
    rows = [f"{kind}{n},{'FM'[n % 2]},@{n}.{kind}" for kind in ("wav", "png") for n in range(6)]
    flag = manifest(tmp_path / "m.csv", study, "subject,gender,file", [*rows, "x,F,silent.wav", "y,M,@0.csv"])
    for method, fault, code in [(RobustFace, KeyboardInterrupt, 130), (RobustVoice, AssertionError, 0)]:
        with patch.object(
            method, "learn", side_effect=fault
        ):  # the second time, the voices are learned already
            assert main(["train", flag, "--media_model=robust", f"--out={tmp_path / 'model'}"]) == code
        assert (tmp_path / "model/.training").exists() == bool(code)
    printed = capsys.readouterr()
    assert re.search(
        r"gender, voice +subject +3 female, 3 male +0.0% +0.500 +1.000 +0.603 to 1.000", printed.out
    )
    assert "fusion for gender is untuned" in printed.out and "Not trained: from gait" in printed.out
    assert "silent.wav: no speech" in printed.err
    code, (row,) = predict(capsys, "0.csv", model=tmp_path / "model")
    assert (code, row["status"]) == (1, "the model was not trained on gait, only on voice, face")


def test_a_label_that_was_lacking_or_not_learned_stays_blank(
    small_gait, capsys, tmp_path, study, monkeypatch
):
    def train_runs(learner, data, runs, *_):  # networks that have an answer for everything, and take no time
        shapes = jax.eval_shape(learner.init, data, runs[0].inputs, jax.random.key(0))
        variables = jax.tree.map(lambda leaf: np.full(leaf.shape, 0.01, leaf.dtype), shapes)
        monkeypatch.setattr(Outcome, "variables", lambda _: variables)
        return [Outcome(None, np.zeros((len(run.scored_examples), BANDS)), None) for run in runs]

    monkeypatch.setattr("gaitav.study.trainers.train_runs", train_runs)
    monkeypatch.setitem(joint.PRESETS, "best", small_gait)
    adults = [each for each in read_manifest("people.csv").recordings if each.subject.age >= 20]
    rows = [f"{each.subject.id},{each.subject.age},@{each.inputs['gait'].name}" for each in adults]
    flag = manifest(tmp_path / "m.csv", study, "subject,age,gait", rows)
    assert main(["train", flag, f"--out={tmp_path / 'model'}"]) == 0
    capsys.readouterr()
    code, (row,) = predict(capsys, "2.csv", model=tmp_path / "model")
    assert (code, row["gender"], row["p_male"], row["age_group"], row["p_teen"]) == (0, "", "", "", "")
    assert 3 < float(row["age"]) < 100
    (answer,) = predict_files(load_model(tmp_path / "model"), ["2.csv"])
    assert (answer.status, answer.age) == ("from gait, the model does not beat its baseline for age", None)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train --manifest=people.csv --out=.", "is not a gaitav model.*left as it is"),
        ("train --manifest=people.csv --out=new --data_dir=x", "--data_dir does not apply"),
        ("train --manifest=people.csv --out=new --gait_model=sun", "choose from best, fast"),
        ("train --manifest=MANIFEST --out=new", "too few subjects: .*has 1 female and 0 male"),
        (
            "train --manifest=SIX --out=new --gyro_unit=deg/s",
            "6 of 6 recordings for gait are unusable",
        ),
        ("predict --model=. 0.csv", "is not a gaitav model"),
        ("predict --model=model", "either files or --manifest"),
        ("inspect 0.png --out=0.png", "not be the file itself"),
        ("inspect people.csv", "people.csv: holds no sensor table"),
    ],
)
def test_a_fault_is_one_line(capsys, tmp_path, study, arguments, message):
    rows = [f"{n},{'FM'[n % 2]},@{n}.csv" for n in range(6 if "SIX" in arguments else 1)]
    manifest(tmp_path / "m.csv", study, "subject,gender,gait", rows)
    assert main([re.sub("MANIFEST|SIX", str(tmp_path / "m.csv"), each) for each in arguments.split()]) == 1
    assert re.match(f"error: .*{message}", capsys.readouterr().err.splitlines()[-1])
    assert not Path("new").exists()


@pytest.mark.parametrize("command", ["", "train", "predict", "evaluate", "inspect"])
def test_help_is_no_failure(capsys, command):
    with pytest.raises(SystemExit) as stopped:
        main([*command.split(), "--help"])
    assert stopped.value.code == 0 and f"usage: gaitav {command}" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("file", "facts"),
    [
        (
            "0.csv",
            r"acc_x.*in g.*rad/s.*100 Hz.*Gaps: none.*Walking used: .* in 1 stretch: [45]\.\d+-(9|10)\.\d+ s.*turning",
        ),
        ("1.wav", r"16000 Hz.*median pitch of 1[012]\d Hz"),
        ("1.png", "256x256.*Faces used: 1"),
    ],
)
def test_inspect_says_what_was_read(capsys, tmp_path, file, facts):
    assert main(["inspect", file, f"--out={tmp_path / 'plot.png'}"]) == 0
    assert re.search(facts, capsys.readouterr().out, re.DOTALL)
    assert np.asarray(Image.open(tmp_path / "plot.png").convert("L")).std() > 10


def test_each_subject_counts_once_in_the_expected_error():
    people = [each.subject for each in simulate_recordings(2)[::2]]
    subjects, ages = [people[0]] * 3 + [people[1]], [people[0].age + 4] * 3 + [people[1].age]
    gender = held_out(GENDER, subjects, two_classes([0.9] * 4))
    assert [group_errors(*gender)[group]["mean"] for group in ("female", "male")] == [1, 0]
    assert expectation(*gender)["scores"]["subject"]["accuracy"]["mean"] == 0.5
    age = expectation(*held_out(AGE, subjects, np.column_stack([ages] * 3)))
    assert age["scores"]["subject"]["mae"]["mean"] == 2


def test_tuning_weakens_a_modality_that_is_sure_and_wrong():
    male = np.arange(200) % 2 == 1
    guesses = np.random.default_rng(0).choice([0.01, 0.99], 200)
    good, bad = tune_answer_weights(two_classes([np.where(male, 0.9, 0.1), guesses]), male)
    assert good > 3 * bad
