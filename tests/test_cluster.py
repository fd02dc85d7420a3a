"""Joining, with JAX's own call replaced. `tests/gait/test_layouts.py` joins real processes."""

from unittest.mock import Mock

import jax
import pytest

from gaitav import cluster
from gaitav.cluster import Cluster, join_cluster, meet, sharing_faults
from gaitav.errors import GaitavError


@pytest.fixture
def initialize(monkeypatch):
    monkeypatch.setattr(jax.config, "update", Mock())
    monkeypatch.setattr(jax.distributed, "initialize", Mock())
    return jax.distributed.initialize


def test_a_schedulers_variables_join_nothing(initialize, monkeypatch):
    for name in ("SLURM_JOB_ID", "SLURM_NTASKS", "TPU_WORKER_ID"):
        monkeypatch.setenv(name, "2")
    join_cluster(Cluster())
    initialize.assert_not_called()


def test_an_address_is_bound_as_given_and_nothing_is_detected(initialize):
    join_cluster(Cluster("127.0.0.1:9000", 2, 0))
    given = initialize.call_args.kwargs
    assert given["coordinator_address"] == given["coordinator_bind_address"] == "127.0.0.1:9000"
    assert (given["cluster_detection_method"], given["num_processes"], given["process_id"]) == (
        "deactivate",
        2,
        0,
    )


@pytest.mark.parametrize(
    ("host", "address", "bound"),
    [
        ("node", "127.0.1.1", None),
        ("node", "192.0.2.7", "node:9000"),
        ("localhost", "127.0.0.1", "localhost:9000"),
    ],
)
def test_a_name_that_only_its_own_machine_resolves_to_loopback_is_not_bound(
    initialize, monkeypatch, host, address, bound
):
    monkeypatch.setattr(cluster.socket, "gethostbyname", lambda _: address)
    join_cluster(Cluster(f"{host}:9000", 2, 0))
    assert initialize.call_args.kwargs["coordinator_bind_address"] == bound


def test_joining_starts_the_devices_before_any_data_is_loaded(initialize, monkeypatch):
    monkeypatch.setattr(jax, "devices", Mock(side_effect=initialize.assert_called_once))
    join_cluster(Cluster("127.0.0.1:9000", 2, 1))
    jax.devices.assert_called_once()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["127.0.0.1"], "choose from auto, slurm and HOST:PORT"),
        (["127.0.0.1:99999", 2], "choose from"),
        (["127.0.0.1:9000", 2, 2], "a process_id below it"),
        (["", 2], "apply only to"),
    ],
)
def test_a_bad_cluster_is_refused(arguments, message):
    with pytest.raises(GaitavError, match=message):
        Cluster(*arguments)


def test_a_fault_reaches_a_process_that_waits(monkeypatch):
    notes = {}
    coordinator = Mock(
        key_value_set=lambda key, note, **_: notes.update({key: note}),
        key_value_dir_get=lambda folder: [item for item in notes.items() if item[0].startswith(f"{folder}/")],
    )
    monkeypatch.setattr(cluster, "_coordinator", lambda: coordinator)
    monkeypatch.setattr(jax, "process_count", lambda: 2)
    with pytest.raises(OSError, match="full"), sharing_faults():
        raise OSError("the disk is full")
    with pytest.raises(GaitavError, match="process 0: the disk is full"):
        meet()
