import os
from pathlib import Path

import pytest

from gaitav.errors import GaitavError
from gaitav.io.atomic import write_atomically


def test_a_writer_in_the_middle_of_another_disturbs_nothing(tmp_path, monkeypatch):
    def interrupt(descriptor):
        monkeypatch.undo()
        write_atomically(tmp_path / "file", "short")
        assert (tmp_path / "file").read_text() == "short"

    monkeypatch.setattr(os, "fsync", interrupt)
    write_atomically(tmp_path / "file", "the later and longer")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["the later and longer"]


@pytest.mark.parametrize("name", ["gs://bucket/file", "gs://", "s3://bucket/file"])
def test_an_address_that_went_through_pathlib_makes_no_local_folder(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(GaitavError, match="neither a local path nor"):
        write_atomically(Path(name), "text")
    assert not list(tmp_path.iterdir())
