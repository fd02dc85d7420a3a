"""The shipped voice and face models, on real files."""

import csv
import io
import json

import numpy as np
import pytest
from PIL import Image

import gaitav
from gaitav.commands import main
from gaitav.io.media import read_image
from gaitav.methods.ready_made import FOLDERS
from gaitav.networks.methods import NETS
from gaitav.pipeline.media_models import MEDIA_CREDITS


@pytest.fixture(scope="module")
def model():
    return gaitav.load()


def listed(folder, count):
    rows = list(csv.DictReader((folder / "index.csv").read_text().splitlines()))[:count]
    return [folder / row["file"] for row in rows], [row["gender"][0].lower() for row in rows]


def test_the_models_are_small_credited_and_of_todays_methods():
    assert sum(path.stat().st_size for folder in FOLDERS.values() for path in folder.iterdir()) < 10e6
    for modality, credits in MEDIA_CREDITS.items():
        card = gaitav.load(f"gaitav:{modality}").card
        assert card["credits"] == list(credits.values()) and card["method"] == NETS[f"{modality}_net"].title
        assert card["expected"].keys() == credits.keys() and not card["withheld"][modality]
    page = (FOLDERS["face"] / "card.md").read_text()
    assert all(text in page for text in ("East Asian", "female, aged 20-29", "must not decide"))
    with pytest.raises(gaitav.GaitavError, match="choose from gaitav:pocket, gaitav:voice"):
        gaitav.load("gaitav:walk")


@pytest.mark.parametrize("name", ["london_faces", "librispeech"])
def test_most_people_of_another_corpus_are_right(model, real_data, name):
    files, genders = listed(real_data(name), 12)
    answers = model.predict(files)
    assert sum(each.gender[0] == gender for each, gender in zip(answers, genders, strict=True)) >= 10
    assert all(each.answers["age_low"] < each.age < each.answers["age_high"] for each in answers)
    assert model.predict(files[5]).p_male == pytest.approx(answers[5].p_male, abs=1e-5)


def test_a_videos_age_lies_between_its_voices_and_its_faces(real_data, capsys):
    video = str(real_data("grid_samples") / "bbaf2n.mpg")
    assert main(["predict", video]) == 0
    (row,) = csv.DictReader(io.StringIO(capsys.readouterr().out))
    low, high = sorted(gaitav.load(name).predict(video).age for name in ("gaitav:voice", "gaitav:face"))
    assert row["used"] == "voice+face" and low - 0.1 <= float(row["age"]) <= high + 0.1


def test_each_face_gets_a_row_with_its_box(model, real_data, tmp_path, capsys):
    files, genders = listed(real_data("london_faces"), 204)
    pair = [files[genders.index(gender)] for gender in "fm"]
    Image.fromarray(np.hstack(list(map(read_image, pair)))).save(photo := tmp_path / "two.png")
    (tmp_path / "empty.jpg").touch()
    assert "several faces" in model.predict(photo).status
    assert main(["predict", "--all_faces", "--format=json", str(photo), str(tmp_path / "empty.jpg")]) == 1
    *faces, unreadable = json.loads(capsys.readouterr().out)
    left, right = sorted(faces, key=lambda row: row["left"])
    assert (left["gender"], right["gender"]) == ("female", "male") and [row["face"] for row in faces] == [
        1,
        2,
    ]
    assert left["left"] < 337 < left["left"] + left["width"] < 675 < right["left"] < 675 + 337
    assert unreadable["face"] is None and "empty" in unreadable["status"]


def test_a_face_of_a_few_pixels_gets_no_answer(model, real_data, tmp_path):
    Image.open(listed(real_data("london_faces"), 1)[0][0]).resize((40, 40)).save(tmp_path / "tiny.png")
    answer = model.predict(tmp_path / "tiny.png")
    assert answer.gender is None and "few pixels" in answer.status


def test_fine_tuning_on_its_own_training_photos_names_the_way_out(real_data):
    photos = gaitav.load_data("fairface/train", real_data("fairface"))
    with pytest.raises(gaitav.GaitavError, match=r"the model trained on train/.*--media_model=scratch"):
        gaitav.fit(photos._replace(recordings=photos.recordings[:20], excluded={}), "gender")


def test_the_three_are_saved_as_one(model, tmp_path):
    gaitav.save_model(model, tmp_path)
    assert list(gaitav.load(tmp_path).systems) == ["gait", "voice", "face"]


def test_worker_processes_print_the_same_rows(real_data, capsys, monkeypatch):
    files = list(map(str, listed(real_data("london_faces"), 6)[0]))
    assert main(["predict", *files]) == 0
    alone = capsys.readouterr().out
    monkeypatch.setattr("gaitav.commands.predict.worker_count", lambda corpus: 2)
    monkeypatch.setattr("gaitav.commands.workers._CHUNK", 2)
    assert main(["predict", *files]) == 0
    rows = [list(csv.reader(io.StringIO(each)))[1:] for each in (alone, capsys.readouterr().out)]
    assert [row[:3] for row in rows[0]] == [row[:3] for row in rows[1]]
    np.testing.assert_allclose(*([float(row[3]) for row in each] for each in rows), atol=1e-5)
