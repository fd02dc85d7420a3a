import argparse
from pathlib import Path

import pytest

from gaitav import Corpus, GaitavError, Reading, Recording, Subject, load_data, pool_corpora
from gaitav.commands.data import data_from, define_data_flags
from gaitav.commands.flags import define_settings
from gaitav.io.data_folders import absolute_folders, folders_for
from gaitav.io.identities import identified


def test_a_pool_keeps_people_apart_and_carries_everything():
    def lab(name, gender, **more):
        recordings = [Recording(each, Subject(1, gender)) for each in ("walk", name)]
        return Corpus(name, recordings, {"lost": name}, facts={"fingerprint": name, "rate": 100}, **more)

    slope = Recording("slope", Subject(1, "M"))
    there = lab("there", "M", synthetic=True, training_only=[slope], faults={"mood": "it varies"})
    pool = identified(pool_corpora({"a": lab("here", "F"), "b": there}))
    assert [(name, subject.id) for name, subject, _ in (*pool.recordings, *pool.training_only)] == [
        ("1/walk", "a/1"),
        ("here", "a/1"),
        ("2/walk", "b/1"),
        ("there", "b/1"),
        ("slope", "b/1"),
    ]
    assert (pool.description, pool.excluded) == ("here + there", {"1/lost": "here", "2/lost": "there"})
    assert (pool.synthetic, pool.faults, pool.facts) == (True, there.faults, {"rate": 100})
    with pytest.raises(GaitavError, match="give each Subject its corpus"):
        identified(pool_corpora([lab("here", "F"), there]))


def test_corpora_by_name_from_a_parent_with_a_comma_or_from_a_folder_each(copies, monkeypatch):
    names = "motionsense,sp_sw_har/phone,sp_sw_har,synthetic_gait"
    pool = load_data(names, str(copies), part="watch", subjects=2)
    positions = [each.facts["position"] for each in pool.recordings[::2]]
    assert positions == ["trouser pocket", "trouser pocket", "wrist", "lower back", "lower back"]
    assert pool.synthetic and len(pool.subjects) == 6  # the phone's and the watch's are the same people

    monkeypatch.chdir(copies)
    define_data_flags(parser := argparse.ArgumentParser())
    define_settings(parser, "", Reading)
    flags = parser.parse_args(["--dataset=sisfall,motionsense", "--data_dir=sisfall,motionsense"])
    assert [each.subject.id for each in data_from(flags).recordings] == ["SA01", "SE01", "1", "2"]


def test_a_flag_files_folders_hold_from_anywhere(copies, monkeypatch):
    monkeypatch.chdir(copies)
    assert folders_for("abc", [True] * 3, absolute_folders("x,,y")) == [
        str(copies / "x"),
        None,
        str(copies / "y"),
    ]
    assert folders_for("ab", [True, False], absolute_folders(".")) == [copies / "a", None]
    assert folders_for("a", [True], "x,y") == ["x,y"]


def test_a_manifests_name_may_hold_a_comma(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("sisfall,mine.csv").write_text("subject,gender,gait\n1,F,walk.csv\n")
    assert len(load_data("sisfall,mine.csv").recordings) == 1


@pytest.mark.parametrize(
    ("names", "arguments", "message"),
    [
        ("sisfall,nothing", {"data_dir": "a"}, "unknown data set 'nothing'"),
        ("sisfall,ou_isir", {"data_dir": "a,b,c"}, "3 folders for 2 data sets"),
        ("sisfall,ou_isir", {"data_dir": "a"}, "a/sisfall: no such folder"),
        ("sisfall,sisfall", {"data_dir": "a"}, "one data set twice"),
        ("sisfall,ou_isir", {"data_dir": "a", "part": "watch"}, "--part=watch does not apply.*manual_left"),
        ("sisfall/watch", {"data_dir": "a"}, "--part does not apply to the data set sisfall"),
        ("sisfall,ou_isir", {"data_dir": "a", "seed": 1}, "--synthetic_seed does not apply"),
        (
            "synthetic_gait,sisfall",
            {"data_dir": "a,b"},
            "--data_dir does not apply to the data set synthetic",
        ),
    ],
)
def test_a_fault_in_the_names_is_told(names, arguments, message):
    with pytest.raises(GaitavError, match=message):
        load_data(names, **arguments)
