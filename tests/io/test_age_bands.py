import copy
import datetime
import hashlib
import pickle
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from gaitav.errors import GaitavError
from gaitav.io.identities import identified, relabelled
from gaitav.io.manifest import read_manifest
from gaitav.io.pooling import pool_corpora
from gaitav.io.recordings import AgeBand, Corpus, Recording, Subject, fingerprint_recordings
from gaitav.targets import AGE, AGE_GROUP, GENDER, Target, find_targets
from gaitav_datasets.gait import GaitBuilder

SIGNAL = np.ones((4, 6), np.float32)


def corpus_of(*ages):
    return Corpus("Some", [Recording(f"r{n}", Subject(n, "f", age), SIGNAL) for n, age in enumerate(ages)])


def manifest(folder, *ages):
    rows = "".join(f"a,{age},{n}.jpg\n" for n, age in enumerate(ages))
    (path := folder / "people.csv").write_text(f"subject,age,image\n{rows}", encoding="utf-8")
    return read_manifest(path)


@pytest.mark.parametrize(
    ("band", "texts"),
    [
        ("20-29", ["20-29", "20 \N{EN DASH} 29", "20 to 29", "20s", "20's", "Twenties", "20-29 years old"]),
        ("70-89", ["70+", "more than 70", "70 and over", ">=70", "70 years or older"]),
        ("90-99", ["90+", "nineties"]),
        ("13-19", ["teens"]),
        ("40-49", ["forties", "fourties"]),
        ("0-17", ["under 18", "<18", "0-17y"]),
    ],
)
def test_bands_are_read_as_people_write_them(tmp_path, band, texts):
    assert {str(Subject("a", age=text).age) for text in texts} == {band}
    assert str(manifest(tmp_path, *texts).subjects[0].age) == band


def test_a_band_is_its_middle_and_keeps_its_ends():
    band = AgeBand(20, 29)
    assert (band, band.low, band.high, f"{band} {band:g}") == (24.5, 20, 29, "20-29 24.5")
    assert band != AgeBand(22, 27) and band in {24.5}
    corpus = corpus_of(band)
    kept = [
        copy.deepcopy(corpus),
        pickle.loads(pickle.dumps(corpus)),  # as a data loader's worker gets it
        identified(pool_corpora({"one": corpus, "two": corpus})),
        relabelled(corpus_of(24.5), {("", "0"): corpus.subjects[0]}),
    ]
    assert {str(subject.age) for each in kept for subject in each.subjects} == {"20-29"}


def test_a_band_survives_the_cache(tmp_path):
    class Banded(GaitBuilder, skip_registration=True):
        position, _place = "waist", Path()

        def _describe(self):
            return "Banded"

        def _read(self):
            return corpus_of("20-29", 24.5).recordings, {}

    for _ in ("prepared", "reopened"):
        corpus = Banded(fingerprint="0", data_dir=tmp_path).corpus()
        assert [str(each.age) for each in corpus.subjects] == ["20-29", "24.5"]


def test_a_band_that_straddles_a_cut_has_no_class():
    subjects = corpus_of("10-19", "15-20", "20-39", "70+", "3-12", 19.5, None).subjects
    assert [each.age_group for each in subjects] == ["teen", "", "adult", "adult", "teen", "teen", ""]
    assert [each.age_band for each in subjects] == ["10-19", "", "", "50+", "", "10-19", ""]
    nan, thirteen = np.nan, Target("age@13", "age", ("under_13", "13_or_over"), 13.0)
    np.testing.assert_equal(AGE_GROUP.values(subjects), [1, nan, 0, 0, 1, 1, nan])
    np.testing.assert_equal(thirteen.bounds(subjects).T, [[nan, 1, 1, 1, 0, 1, nan]] * 2)
    np.testing.assert_equal(AGE.values(subjects), [14.5, 17.5, 29.5, 79.5, 7.5, 19.5, nan])
    np.testing.assert_equal(
        AGE.bounds(iter(subjects)).T, [[10, 15, 20, 70, 3, 19.5, nan], [19, 20, 39, 89, 12, 19.5, nan]]
    )
    assert GENDER.bounds(subjects).tolist() == [[0, 0]] * 7
    assert AGE_GROUP.bounds([]).shape == (0, 2)


def test_bands_serve_as_classes_in_order_of_age():
    corpus = corpus_of(*["10-19", "3-9", "0-2"] * 3)
    (target,) = find_targets(corpus, "age:classes")
    assert target.classes == ("0-2", "3-9", "10-19")
    assert target.values(corpus.subjects).tolist() == [2, 1, 0] * 3


def test_only_bands_change_a_fingerprint():
    exact, *banded = (fingerprint_recordings(corpus_of(age).recordings) for age in (24.5, "20-29", "22-27"))
    assert exact == hashlib.sha256(b"r0|0|female|24.5|(4, 6)" + SIGNAL.tobytes()).hexdigest()
    assert len({exact, *banded}) == 3


@pytest.mark.parametrize(
    ("ages", "message"),
    [
        *(([date], "line 2: age is the date .* spreadsheet") for date in ("03-Sep", "Oct-19", "3/9/2024")),
        (["29-20"], "line 2: the age band 29-20 must run upwards"),
        (["young"], "line 2: age is 'young', not a number"),
        (["20-29", "22-27"], "line 3: contradictory labels: .* 22-27 here, and 20-29"),
        (["20-29", "24.5"], "line 3: contradictory labels"),
    ],
)
def test_a_manifests_bad_band_is_named(tmp_path, ages, message):
    with pytest.raises(GaitavError, match=message):
        manifest(tmp_path, *ages)


def test_a_workbooks_date_cell_is_named(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["subject", "age", "image"])
    book.active.append(["a", datetime.date(2024, 9, 3), "a.jpg"])
    book.save(tmp_path / "people.xlsx")
    with pytest.raises(GaitavError, match="line 2: age is the date '2024-09-03"):
        read_manifest(tmp_path / "people.xlsx")


def test_two_bands_of_one_subject_clash():
    recordings = [Recording(age, Subject("a", age=age)) for age in ("20-29", "22-27")]
    with pytest.raises(GaitavError, match="the age 22-27, not 20-29"):
        identified(Corpus("Some", recordings))
