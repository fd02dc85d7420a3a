import importlib.util
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def stand_in():
    spec = importlib.util.spec_from_file_location(
        "stand_in", Path(__file__).parents[1] / "gait/test_buckets.py"
    )
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module


@pytest.fixture
def bucket(stand_in, monkeypatch):
    """`gs://` is an empty store in memory, whose leases run out at once. Nothing opens a connection."""
    for protocol in ("gs", "gcs"):
        monkeypatch.setitem(importlib.import_module("fsspec.registry")._registry, protocol, stand_in.Bucket)
    monkeypatch.setattr(stand_in.Bucket, "store", {})
    monkeypatch.setattr(stand_in.Bucket, "changes_left", float("inf"))
    monkeypatch.setattr("gaitav.io.locks._MISSED_RENEWALS", 0)
    return stand_in.Bucket
