"""Real processes, joined on loopback, and virtual devices, against one device."""

import functools
import os
import runpy
import signal
import socket
import subprocess
import sys
from pathlib import Path

import jax
import numpy as np
import pytest

from gaitav.gait import experiment
from gaitav.io.checkpoints import load_checkpoint
from gaitav.parallel import run_mesh

JOB = Path(__file__).with_name("layout_job.py")
plan = runpy.run_path(str(JOB))["plan"]


def run_jobs(*argument_lists):
    direct = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()}
    jobs = [
        subprocess.Popen(
            [sys.executable, JOB, *map(str, each)], env=direct, stdout=subprocess.PIPE, text=True
        )
        for each in argument_lists
    ]
    try:
        return [(job.communicate(timeout=600)[0], job.returncode) for job in jobs]
    finally:
        for job in jobs:
            job.kill()


def run_here(folder, devices):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("gaitav.study.run.write_report", lambda *arguments: None)
        experiment.run_experiment(plan(), folder, run_mesh(jax.devices()[:devices]))


@pytest.fixture(scope="module")
def assert_as_on_one_device(tmp_path_factory):
    run_here(reference := tmp_path_factory.mktemp("one"), 1)

    def check(folder):
        assert (folder / "splits.csv").read_bytes() == (reference / "splits.csv").read_bytes()
        for seed in range(3):
            # Each step's loss is stored too, which another batch or dropout key would change.
            stored = [
                load_checkpoint(f / f"networks/gender_all/split_{seed}/final") for f in (folder, reference)
            ]
            jax.tree.map(functools.partial(np.testing.assert_allclose, atol=1e-5), *stored)

    return check


def test_eight_devices(tmp_path, assert_as_on_one_device):
    ((output, status),) = run_jobs([tmp_path, 8])
    assert not status and "'devices': 8" in output
    assert_as_on_one_device(tmp_path)


def test_two_processes_and_the_loss_of_one(tmp_path, assert_as_on_one_device):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (first, left_behind), (second, killed) = run_jobs(*([tmp_path / "run", 1, port, n] for n in (0, 1)))
    assert all("'devices': 2, 'processes': 2" in output for output in (first, second))
    assert (first.count("report"), second.count("report")) == (1, 0)
    assert_as_on_one_device(tmp_path / "run")

    assert killed == -signal.SIGKILL and left_behind and not (tmp_path / "run_cut/results.json").exists()
    assert list(tmp_path.glob("run_cut/networks/wave_*/step_*"))
    run_here(tmp_path / "run_cut", 2)
    assert_as_on_one_device(tmp_path / "run_cut")
    assert not list(tmp_path.glob("run_cut/networks/wave_*"))
