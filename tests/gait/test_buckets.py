"""`gs://` folders, against a stand-in in memory and an emulator on loopback. Nothing here looks for credentials."""

import importlib
import io
import os
import random
import signal
import socket
import subprocess
import sys
import time
from typing import ClassVar

import flax.linen as nn
import fsspec
import numpy as np
import pytest
from gcp_storage_emulator.server import create_server

from gaitav.errors import GaitavError
from gaitav.evaluation.summary import row_scores
from gaitav.gait.classifier import Recipe
from gaitav.gait.experiment import plan_experiment, run_experiment
from gaitav.gait.per_experiment import PerExperiment
from gaitav.gait.protocol import Protocol
from gaitav.io import locks
from gaitav.io.atomic import write_atomically
from gaitav.io.checkpoints import latest_checkpoint, load_checkpoint, save_checkpoint
from gaitav.io.outcomes import read_run
from gaitav.io.paths import as_path
from gaitav.io.runs import claim_run


class Killed(BaseException):
    pass


class Bucket(fsspec.AbstractFileSystem):
    """Whole objects in a flat dict: no folders, no renaming. The writer dies after `changes_left` changes."""

    protocol = "gs"
    store: ClassVar = {}
    changes_left = np.inf

    def ls(self, path, detail=True, **options):
        path, entries = self._strip_protocol(path), {}
        for key, value in list(self.store.items()):
            if f"{key}/".startswith(f"{path}/"):
                name = "/".join(key.split("/")[: path.count("/") + 2])
                entries[name] = {
                    "name": name,
                    "size": len(value),
                    "type": "file" if name == key else "directory",
                }
        if not entries:
            raise FileNotFoundError(path)
        return list(entries.values() if detail else entries)

    def _open(self, path, mode="rb", **options):
        assert mode == "rb"
        if (value := self.store.get(path)) is None:
            raise FileNotFoundError(path)
        return io.BytesIO(value)

    def pipe_file(self, path, value, **options):
        self._change()
        self.store[path] = value

    def rm_file(self, path):
        self._change()
        self.store.pop(path, None)

    def _change(self):
        Bucket.changes_left -= 1
        if Bucket.changes_left < 0:
            raise Killed


class Spread(nn.Module):
    @nn.compact
    def __call__(self, windows):
        return nn.Dense(2)(windows.std(axis=1))


@pytest.fixture
def folder(monkeypatch):
    for protocol in ("gs", "gcs"):
        monkeypatch.setitem(importlib.import_module("fsspec.registry")._registry, protocol, Bucket)
    monkeypatch.setattr(Bucket, "store", {})
    monkeypatch.setattr(Bucket, "changes_left", np.inf)
    assert fsspec.get_filesystem_class("gs") is Bucket
    return as_path("gs://bucket/run/")


def test_a_run_goes_to_a_bucket_and_is_read_back(folder, corpus, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    protocol = Protocol(("age_all",))
    plan = plan_experiment(corpus, [0], PerExperiment(Spread(), Recipe(epochs=1)), protocol)
    results = run_experiment(plan, "gs://bucket/run", flag_file="--epochs=1\n")
    assert not list(tmp_path.iterdir())
    assert {"report.html", "flags.txt", "figures"} < {path.name for path in folder.iterdir()}
    assert not list(folder.glob(".lock*"))
    scores = row_scores(read_run("gs://bucket/run").table["age_all",], "accuracy")
    assert np.mean(scores) == results["experiments"]["age_all"]["test"]["recording"]["accuracy"]["mean"]
    assert "params" in load_checkpoint("gs://bucket/run/networks/age_all/split_0/final")["variables"]
    assert plan_experiment(corpus, None, *plan.methods, protocol, folder / "splits.csv").splits == plan.splits
    with pytest.raises(GaitavError, match="other settings"), claim_run(folder, {}):
        pass


def test_a_kill_while_saving_leaves_a_whole_checkpoint(folder):
    moments, saved = random.Random(0), 0
    save_checkpoint(folder, {"value": np.array(0)}, 0)
    for _ in range(12):
        Bucket.changes_left = moments.randrange(40)
        with pytest.raises(Killed):
            for step in range(saved + 1, saved + 9):
                save_checkpoint(folder, {"value": np.array(step)}, step)
        latest = latest_checkpoint(folder)
        assert latest.name == f"step_{load_checkpoint(latest)['value']}" and int(latest.name[5:]) >= saved
        saved = int(latest.name[5:])
    assert saved > 1


def test_a_living_holder_keeps_the_folder_and_a_dead_one_does_not(folder, monkeypatch):
    monkeypatch.setattr(locks, "_RENEWAL_SECONDS", 0.01)
    monkeypatch.setattr(locks, "_MISSED_RENEWALS", 10**4)  # however busy this machine is
    with (
        locks.lock_folder(folder, process=1),
        pytest.raises(GaitavError, match="in use"),
        claim_run(folder, {}),
    ):
        pass
    monkeypatch.setattr(locks, "_MISSED_RENEWALS", 2)
    write_atomically(dead := folder / ".lock-dead", "7")
    with claim_run(folder, {}):
        assert not dead.exists()


def test_a_holder_that_was_taken_for_dead_stops_also_in_the_background(folder, monkeypatch, request):
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, handler))
    monkeypatch.setattr(locks, "_RENEWAL_SECONDS", 0.01)
    with pytest.raises(GaitavError, match="another command took"), locks.lock_folder(folder):
        for _ in range(10**4):
            Bucket.store.clear()
            time.sleep(0.005)


HOLDER = """
import sys, time
from gaitav.io import locks, paths
locks._RENEWAL_SECONDS = 0.2
locks._MISSED_RENEWALS = int(sys.argv[1])
with locks.lock_folder(paths.as_path("gs://bucket/run")):
    print("held", flush=True)
    for _ in range(int(sys.argv[2])):
        time.sleep(0.1)
"""


def test_leases_work_through_gcsfs(request, tmp_path, monkeypatch):
    """A living holder is respected, a stalled one is replaced, and it stops when it wakes."""
    monkeypatch.chdir(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (server := create_server("127.0.0.1", port, in_memory=True, default_bucket="bucket")).start()
    request.addfinalizer(server.stop)
    environment = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()} | {
        "STORAGE_EMULATOR_HOST": f"http://127.0.0.1:{port}",
        "FSSPEC_GS_TOKEN": "anon",
        "FSSPEC_GCS_TOKEN": "anon",
        "GCSFS_NO_TELEMETRY": "true",  # which would ask a metadata server
        "NO_GCE_CHECK": "true",
        "GCSFS_EXPERIMENTAL_ZB_HNS_SUPPORT": "false",  # which would ask Google for the bucket's kind
    }

    def holder(patience, stay):
        command = [sys.executable, "-c", HOLDER, str(patience), str(stay)]
        job = subprocess.Popen(
            command, env=environment, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE
        )
        request.addfinalizer(job.kill)
        return job

    first = holder(2, 1200)
    assert first.stdout.readline() == "held\n", first.stderr.read()
    assert "is in use" in holder(300, 0).communicate(timeout=100)[1]
    first.send_signal(signal.SIGSTOP)
    assert holder(2, 0).communicate(timeout=100)[0] == "held\n"
    first.send_signal(signal.SIGCONT)
    assert "another command took" in first.communicate(timeout=100)[1]


def test_a_plain_install_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "upath", None)
    with pytest.raises(GaitavError, match=r'gs://bucket/run needs an extra: pip install "gaitav\[gcs\]"'):
        as_path("gs://bucket/run")


@pytest.mark.parametrize(
    "name", ["s3://bucket/run", "gs://", "gs://bucket", "gs:/bucket/run", "https://example.invalid/run"]
)
def test_other_addresses_are_refused(name):
    with pytest.raises(GaitavError, match="neither a local path nor gs://BUCKET/FOLDER"):
        as_path(name)
