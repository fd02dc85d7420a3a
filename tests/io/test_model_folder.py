import contextlib
import hashlib
import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from gaitav.errors import GaitavError
from gaitav.io import models
from gaitav.io.locks import lock_folder
from gaitav.io.models import check_destination, read_model, write_model
from gaitav.io.paths import as_path


class Part(NamedTuple):
    sizes: tuple
    weights: dict


def write(folder, value=1.0):
    write_model(
        folder, {"value": value}, f"# {value}", {"part": Part((2, 3), {"w": np.full(3, value, np.float32)})}
    )


def read(folder):
    return read_model(folder)[1]["part"]({"Part": Part})


def whole_value(folder):
    """The value of the model there, which its arrays and both its cards must agree on."""
    value = read_model(folder)[0]["value"]
    assert (read(folder).weights["w"][0], (folder / "card.md").read_text()) == (value, f"# {value}")
    return value


def suffixes(folder):
    return sorted(path.suffix for path in folder.iterdir() if not path.name.startswith("."))


def write_format_1(folder, array):
    np.savez(folder / "arrays.npz", a0=array)
    digest = hashlib.sha256((folder / "arrays.npz").read_bytes()).hexdigest()
    (folder / "arrays.npz").rename(folder / f"arrays-{digest[:16]}.npz")
    part = {"class": "Part", "fields": {"sizes": [2, 3], "weights": {"fields": {"w": {"array": "a0"}}}}}
    index = {"kind": "gaitav model", "format": 1, "sha256": digest, "card": {"value": 1.0}}
    (folder / "model.json").write_text(json.dumps({**index, "parts": {"part": part}}))
    (folder / "card.md").write_text("# 1.0")


def edit_index(folder, old, new):
    (folder / "model.json").write_text((folder / "model.json").read_text().replace(old, new))


def test_a_new_model_replaces_an_old_one_and_nothing_else(tmp_path):
    write(tmp_path / "a/model")
    (tmp_path / "a/model/notes.txt").write_text("mine")
    write(tmp_path / "a/model", 2.0)
    sizes, weights = read(tmp_path / "a/model")
    assert (sizes, weights["w"].tolist(), weights["w"].dtype) == ((2, 3), [2, 2, 2], np.float32)
    assert suffixes(tmp_path / "a/model") == [".json", ".md", ".npz", ".txt"]


@pytest.mark.parametrize("name", ["thesis.tex", "model.json", "card.md"])
def test_other_files_are_never_overwritten(tmp_path, name):
    (tmp_path / name).write_text("{}")
    for place in (tmp_path, tmp_path / name, tmp_path / name / "below"):
        with pytest.raises(GaitavError, match="--out"):
            write(place)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["{}"]


def test_a_full_disk_leaves_the_old_model_or_none(tmp_path, monkeypatch):
    def fail_at_the_index(path, content, write=models.write_atomically):
        if path.name == "model.json":
            raise OSError("No space left on device")
        write(path, content)

    (tmp_path / "old").mkdir()
    write_format_1(tmp_path / "old", np.ones(3))
    monkeypatch.setattr(models, "write_atomically", fail_at_the_index)
    for name in ("old", "new"):
        with pytest.raises(GaitavError, match="No space"):
            write(tmp_path / name, 2.0)
    assert (suffixes(tmp_path / "new"), suffixes(tmp_path / "old")) == ([], [".json", ".md", ".npz"])
    assert whole_value(tmp_path / "old") == 1


def test_format_1_is_read_as_it_is_and_can_be_replaced(tmp_path):
    write_format_1(tmp_path, np.ones(3))
    assert (whole_value(tmp_path), read_model(tmp_path)[2], len(list(tmp_path.iterdir()))) == (1, 1, 3)
    write(tmp_path, 2.0)
    assert (whole_value(tmp_path), read_model(tmp_path)[2]) == (2, 2)


def test_nan_and_none_come_back_from_strict_json(tmp_path):
    values = (np.nan, np.float32("nan"), -np.inf, None, "NaN", 0.1)
    write_model(tmp_path, {"error": [np.nan]}, "", {"part": Part(values, {"float": None})})
    np.testing.assert_equal(tuple(read(tmp_path)), (values, {"float": None}))
    assert np.isnan(read_model(tmp_path)[0]["error"][0])
    json.loads((tmp_path / "model.json").read_text(), parse_constant=pytest.fail)


def test_a_folder_in_training_takes_its_model(tmp_path):
    (tmp_path / ".training/step_3").mkdir(parents=True)
    with lock_folder(tmp_path):
        write(tmp_path)
    assert whole_value(tmp_path) == 1


@pytest.mark.parametrize("replaces", [False, True])
def test_a_kill_before_any_change_leaves_a_whole_model_or_none(tmp_path, monkeypatch, replaces):
    folder, moments = tmp_path / "model", []

    def after_a_copy(change):
        def changed(*args, **options):
            moments.append(shutil.copytree(folder, tmp_path / str(len(moments))))
            return change(*args, **options)

        return changed

    if replaces:
        write(folder)
    with monkeypatch.context() as patch:
        for name in ("replace", "unlink"):
            patch.setattr(Path, name, after_a_copy(getattr(Path, name)))
        write(folder, 2.0)
    values = []
    for left in moments:
        card = (left / "card.md").read_text() if (left / "card.md").exists() else None
        retried = shutil.copytree(left, left.with_suffix(".retried"))
        values.append(whole_value(left) if (left / "model.json").exists() else 0)
        assert card in (None, f"# {values[-1]}")
        write(retried, 3.0)
        assert (whole_value(retried), suffixes(retried)) == (3, [".json", ".md", ".npz"])
    assert values == sorted(values) and set(values) == {int(replaces), 2}


def test_a_kill_in_a_bucket_leaves_a_whole_model(bucket, stand_in, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder, values = as_path("gs://bucket/run/model"), []
    for changes in range(8):
        write("gs://bucket/run/model")
        assert len(bucket.store) == 3
        bucket.changes_left = changes
        with contextlib.suppress(stand_in.Killed):
            write(folder, 2.0)
        bucket.changes_left = np.inf
        values.append(whole_value(folder))
    assert values == [1] * 4 + [2] * 4
    with pytest.raises(GaitavError, match="name a new or empty --out"):
        check_destination("gs://bucket/run")
    with pytest.raises(GaitavError, match="neither a local path nor"):
        write(Path("gs://bucket/model"))
    assert not list(tmp_path.iterdir())


def test_two_writers_and_a_reader_always_meet_a_whole_model(tmp_path):
    with ThreadPoolExecutor(2) as pool:
        for folder in (tmp_path / str(number) for number in range(5)):
            saves = [pool.submit(write, folder, float(value)) for value in range(6)]
            saves[0].result()
            while not saves[-1].done():
                card, parts, _ = read_model(folder)
                assert parts["part"]({"Part": Part}).weights["w"][0] == card["value"]
            assert [save.result() for save in saves] == [None] * 6
            assert whole_value(folder) in range(6)


def test_reading_imports_nothing_slow(tmp_path):
    write(tmp_path)
    code = "import sys, gaitav.io.models as m; m.read_model(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, tmp_path], text=True).split()
    assert not {"filelock", "jax", "upath"} & set(loaded)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: edit_index(folder, '"format": 2', '"format": 3'), "format version 3.*upgrade"),
        (lambda folder: edit_index(folder, '"format": 2', '"format": 1'), "model.json is not the file"),
        (lambda folder: edit_index(folder, '"value": 1.0', '"value": 1.5'), "model.json is not the file"),
        (lambda folder: edit_index(folder, '"checksum"', '"lost"'), "model.json is not the file"),
        (lambda folder: edit_index(folder, '"Part"', '"Path"'), "model.json is not the file"),
        (lambda folder: edit_index(folder, "}", ""), "not a gaitav model .model.json: damaged"),
        (lambda folder: next(folder.glob("*.npz")).write_bytes(b"PK"), "is not the file that was saved"),
        (lambda folder: next(folder.glob("*.npz")).unlink(), "damaged.*No such file"),
    ],
)
def test_a_damaged_or_newer_model_is_refused(tmp_path, damage, message):
    write(tmp_path)
    damage(tmp_path)
    with pytest.raises(GaitavError, match=message):
        read(tmp_path)


def test_arrays_that_need_pickle_are_not_loaded(tmp_path):
    write_format_1(tmp_path, np.array([{}], object))
    with pytest.raises(GaitavError, match="allow_pickle=False"):
        read(tmp_path)


def test_only_the_given_classes_are_built(tmp_path):
    write(tmp_path)
    with pytest.raises(GaitavError, match=r"damaged.*Part"):
        read_model(tmp_path)[1]["part"]({})
