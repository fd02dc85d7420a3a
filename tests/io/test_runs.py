import errno
import os
from unittest.mock import Mock

import pytest

from gaitav.errors import GaitavError
from gaitav.io.atomic import write_atomically
from gaitav.io.locks import lock_folder
from gaitav.io.runs import claim_run, read_settings


def claim(folder, settings):
    with claim_run(folder, settings):
        pass


def test_a_folder_belongs_to_its_settings(tmp_path):
    for _ in range(2):
        claim(tmp_path / "run", {"model": {"sizes": (1, 2)}})
    with pytest.raises(GaitavError, match=r"sizes was \[1, 2\], is now \[1, 3\]"):
        claim(tmp_path / "run", {"model": {"sizes": (1, 3)}})
    assert read_settings(tmp_path / "run") == {"model": {"sizes": [1, 2]}}


def test_a_folder_serves_one_command_at_a_time(tmp_path):
    with claim_run(tmp_path, {}), pytest.raises(GaitavError, match="in use"):
        claim(tmp_path, {})


def test_other_files_are_left_alone(tmp_path):
    (tmp_path / "results.json").write_text("mine")
    with pytest.raises(GaitavError, match="not a gaitav run"):
        claim(tmp_path, {})
    assert [path.name for path in tmp_path.iterdir()] == ["results.json"]


def test_a_later_format_is_refused(tmp_path):
    (tmp_path / "run.json").write_text('{"format": 3, "settings": {}}')
    with pytest.raises(GaitavError, match="upgrade gaitav"):
        claim(tmp_path, {})


def test_a_worker_that_outlives_its_job_keeps_the_next_one_out(tmp_path):
    with lock_folder(tmp_path, process=3), pytest.raises(GaitavError, match="in use"):
        claim(tmp_path, {})
    claim(tmp_path, {})


def test_a_full_disk_leaves_the_old_file(tmp_path, monkeypatch):
    write_atomically(tmp_path / "file", "old")
    monkeypatch.setattr(os, "fsync", Mock(side_effect=OSError(errno.ENOSPC, "No space left on device")))
    with pytest.raises(GaitavError, match=r"cannot write .*file: No space left on device"):
        write_atomically(tmp_path / "file", "new")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"file": "old"}
