import shutil

import numpy as np
import pytest

from gaitav.errors import GaitavError
from gaitav.gait.simulator import simulate_recordings
from gaitav.io import ou_isir
from gaitav_datasets.ou_isir import OuIsir

LOWER_BACK = "ManualExtractionData/IMUZCenter"
LABELS = "Protocols/IDGenderAgelist.csv"


def read(root, part="manual_center"):
    return ou_isir.read_part(root, ou_isir.PARTS[part])


def test_a_full_copy_gives_the_papers_subjects(ou_isir_copy):
    corpus = OuIsir(source_dir=ou_isir_copy.parent).corpus()
    assert "protocol 5.6" in corpus.description
    assert [subject.id for subject in corpus.subjects] == [f"{number:06d}" for number in range(104, 124)]
    for stored, made in zip(corpus.recordings, simulate_recordings(20, seconds=1.5), strict=True):
        assert stored.subject.labels == made.subject.labels
        np.testing.assert_allclose(stored.signal, made.signal, atol=1e-6)


def test_a_partial_copy_gives_the_lower_backs_level_walks(ou_isir_copy):
    shutil.rmtree(ou_isir_copy / "Protocols/5.6")
    corpus = OuIsir(source_dir=ou_isir_copy).corpus()
    assert corpus.description.endswith("manual extraction, lower back, level walks")
    assert {each.name[-5:] for each in corpus.recordings} == {"Walk1", "Walk2"}


def test_the_phone_has_three_channels(ou_isir_copy):
    corpus = OuIsir(source_dir=ou_isir_copy, config="manual_android").corpus()
    assert {each.signal.shape for each in corpus.recordings} == {(150, 3)}


def test_the_cache_follows_the_files(ou_isir_copy):
    def load():
        return OuIsir(source_dir=ou_isir_copy, config="manual_center").corpus()

    assert load().subjects[0].age != 99
    labels = (ou_isir_copy / LABELS).read_text().splitlines()
    (ou_isir_copy / LABELS).write_text("\n".join([labels[0], "104,0,99", *labels[2:]]))
    assert load().subjects[0].age == 99
    (ou_isir_copy / LOWER_BACK / "T0_ID000104_Walk1.csv").write_text("")
    assert list(load().excluded) == list(load().excluded) == ["T0_ID000104_Walk1"]  # prepared, then cached


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda lines: lines[:-1], "truncated: 149 of 150 rows"),
        (lambda lines: [*lines[:-1], lines[-1][:20]], "truncated or damaged"),
        (lambda lines: [], "truncated"),
        (lambda lines: ["rows: 99", *lines[1:101]], "too short: 99 samples"),
        (lambda lines: [*lines[:-1], "0,0,nan,0,0,0"], "damaged: a value is NaN"),
        (
            lambda lines: lines[:2] + [line.rpartition(",")[0] + ",0" for line in lines[2:]],
            "dead channel: Az",
        ),
    ],
)
def test_a_bad_recording_is_left_out_with_its_reason(ou_isir_copy, damage, reason):
    path = ou_isir_copy / LOWER_BACK / "T0_ID000105_Walk2.csv"
    path.write_text("\n".join(damage(path.read_text().splitlines())))
    recordings, excluded = read(ou_isir_copy)
    assert len(recordings) == 47
    assert excluded[path.stem].startswith(reason)


def test_labels_as_a_spreadsheet_saves_them(ou_isir_copy):
    expected = [each.subject for each in read(ou_isir_copy)[0]]
    rows = [f"{int(each.id)};{int(each.gender == 'male')};{each.age:g}" for each in expected[2::2]]
    text = "\n".join(["Subjects", "", 'id;"GENDER(0:Female;1:Male)";age', "104;0;", ";;", *rows])
    (ou_isir_copy / LABELS).write_text(text, "utf-16")
    recordings, excluded = read(ou_isir_copy)
    assert [each.subject for each in recordings] == expected[2:]
    assert excluded["T0_ID000104_Walk1"].startswith("unlabelled")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("104,1,30", "listed before with other labels"),
        ("9,2,30", "gender is '2'"),
        ("9,1,old", "age is 'old'"),
    ],
)
def test_bad_labels_name_their_line(ou_isir_copy, row, message):
    with (ou_isir_copy / LABELS).open("a") as file:
        file.write(row)
    with pytest.raises(GaitavError, match=f"IDGenderAgelist.csv, line 26: .*{message}"):
        read(ou_isir_copy)


def test_a_wrong_folder_or_part_is_named(ou_isir_copy):
    for arguments, message in [
        ({"source_dir": ou_isir_copy / "nowhere"}, "nowhere: no such folder"),
        ({"source_dir": ou_isir_copy / "Protocols"}, "is not a copy of OU-ISIR"),
        ({"source_dir": None}, "needs --data_dir"),
        ({"source_dir": ou_isir_copy, "config": "manual_right"}, "IMUZRight: no recordings"),
    ]:
        with pytest.raises(GaitavError, match=message):
            OuIsir(**arguments)


def test_the_real_recordings(real_data):
    root = real_data("ou_isir")
    recordings, excluded = read(root)
    assert (len({each.subject for each in recordings}), len(recordings), excluded) == (496, 992, {})
    assert np.mean([each.signal[:, 4].mean() for each in recordings]) == pytest.approx(-1, abs=0.1)
    assert len(read(root, "automatic")[0][0].signal) == 536  # its header says 535


def test_slope_walks_of_the_same_sensor_serve_training_only(ou_isir_copy):
    corpus = OuIsir(source_dir=ou_isir_copy).corpus_with()
    assert (len(corpus.recordings), len(corpus.training_only)) == (40, 48)
    assert all(each.name.startswith("manual_center_slopes/") for each in corpus.training_only)
    assert not OuIsir(source_dir=ou_isir_copy, config="manual_android").corpus_with().training_only
