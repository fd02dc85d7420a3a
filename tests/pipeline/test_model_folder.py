import json
from typing import NamedTuple

import numpy as np
import pytest

from gaitav.errors import GaitavError
from gaitav.io import models
from gaitav.io.models import read_model, write_model


class Part(NamedTuple):
    sizes: tuple
    weights: dict


def write(folder, value=1.0):
    write_model(
        folder, {"value": value}, "# Card", {"part": Part((2, 3), {"w": np.full(3, value, np.float32)})}
    )


def read(folder):
    return read_model(folder)[1]["part"]({"Part": Part})


def edit_index(folder, old, new):
    (folder / "model.json").write_text((folder / "model.json").read_text().replace(old, new))


def test_a_new_model_replaces_an_old_one_and_nothing_else(tmp_path):
    write(tmp_path / "a/model")
    (tmp_path / "a/model/notes.txt").write_text("mine")
    write(tmp_path / "a/model", 2.0)
    sizes, weights = read(tmp_path / "a/model")
    assert (sizes, weights["w"].tolist(), weights["w"].dtype) == ((2, 3), [2, 2, 2], np.float32)
    assert sorted(path.suffix for path in tmp_path.glob("a/*/*")) == [".json", ".md", ".npz", ".txt"]


@pytest.mark.parametrize("name", ["thesis.tex", "model.json"])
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

    write(tmp_path / "old")
    monkeypatch.setattr(models, "write_atomically", fail_at_the_index)
    for name in ("old", "new"):
        with pytest.raises(OSError, match="No space"):
            write(tmp_path / name, 2.0)
    assert [path.name for path in tmp_path.iterdir()] == ["old"]
    assert read(tmp_path / "old").weights["w"][0] == 1


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: edit_index(folder, '"format": 1', '"format": 2'), "format version 2.*upgrade"),
        (lambda folder: edit_index(folder, '"Part"', '"Path"'), "damaged.*Path"),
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
    write(tmp_path)
    np.savez(tmp_path / "objects.npz", a0=np.array([{}], object))
    digest = models.fingerprint_content(tmp_path / "objects.npz")
    (tmp_path / "objects.npz").rename(tmp_path / f"arrays-{digest[:16]}.npz")
    edit_index(tmp_path, json.loads((tmp_path / "model.json").read_text())["sha256"], digest)
    with pytest.raises(GaitavError, match="allow_pickle=False"):
        read(tmp_path)
