"""The processes of one job: joining them, waiting for each other, and stopping together.

They exchange only short notes, through JAX's coordinator. Without a cluster, each function here is trivial.
"""

import contextlib
import dataclasses
import ipaddress
import itertools
import os
import re
import socket
import sys
import time
from collections.abc import Iterator
from typing import Any

from gaitav.errors import GaitavError
from gaitav.settings import check_settings, setting

__all__ = ["Cluster", "join_cluster", "meet", "process_number", "raise_shared_fault", "sharing_faults"]

_DETECTED = {"auto": None, "slurm": "slurm"}  # JAX's names for its ways of finding a cluster
_FAULTS = "gaitav/faults"
_POLL_SECONDS = 0.1
_meetings = itertools.count()


@dataclasses.dataclass(frozen=True)
class Cluster:
    """The default is one process, which contacts nobody."""

    cluster: str = setting(
        "", "Join the other hosts: auto (a TPU slice, Open MPI), slurm, or process 0's HOST:PORT."
    )
    num_processes: int = setting(0, "With --cluster=HOST:PORT, how many processes join.", 0, 10**5)
    process_id: int = setting(0, "With --cluster=HOST:PORT, this process's number, from 0.", 0, 10**5)
    heartbeat_seconds: int = setting(100, "A process that is silent this long ends the job.", 1, 10**5)

    def __post_init__(self) -> None:
        check_settings(self)
        if self.cluster in ("", *_DETECTED):
            if self.num_processes or self.process_id:
                raise GaitavError("num_processes and process_id apply only to cluster=HOST:PORT")
        elif not (match := re.fullmatch(r"\S+:(\d{1,5})", self.cluster)) or not 0 < int(match[1]) < 2**16:
            raise GaitavError(
                f"cluster is {self.cluster!r}; choose from {', '.join(_DETECTED)} and HOST:PORT"
            )
        elif self.process_id >= self.num_processes:
            raise GaitavError(f"cluster={self.cluster} needs num_processes, and a process_id below it")


def join_cluster(cluster: Cluster) -> None:
    """Call it in every process, before any JAX operation. It starts the devices, which all must do at once."""
    if not cluster.cluster:
        return
    import jax

    # No arrays cross hosts, so Gloo need not open ports. And JAX would swallow the SIGTERM of a preemption.
    jax.config.update("jax_cpu_collectives_implementation", None)
    jax.config.update("jax_enable_preemption_service", False)
    how: dict[str, Any] = {"cluster_detection_method": _DETECTED.get(cluster.cluster, "deactivate")}
    if cluster.cluster not in _DETECTED:
        how |= {"coordinator_address": cluster.cluster, "coordinator_bind_address": _bind_address(cluster)}
        how |= {"num_processes": cluster.num_processes, "process_id": cluster.process_id}
    try:
        jax.distributed.initialize(**how, heartbeat_timeout_seconds=cluster.heartbeat_seconds)
        jax.devices()  # a host that comes to this two minutes after another, as after loading data, ends the job
    except (ValueError, RuntimeError, KeyError) as error:
        raise GaitavError(f"cannot join the cluster {cluster.cluster}: {error}") from error


def _bind_address(cluster: Cluster) -> str | None:
    """The given address alone. But Debian gives a machine's own name 127.0.1.1, which no other host can reach.

    None leaves it to JAX: `JAX_COORDINATOR_BIND_ADDRESS`, or else every interface.
    """
    host = cluster.cluster.rpartition(":")[0]
    if cluster.process_id or "JAX_COORDINATOR_BIND_ADDRESS" in os.environ:
        return None
    with contextlib.suppress(OSError):  # joining will say what is wrong with the name
        address = socket.gethostbyname(host)
        if ipaddress.ip_address(address).is_loopback and host not in (address, "localhost"):
            return None
    return cluster.cluster


def process_number() -> int:
    """Process 0 owns a run's folder, and writes its reports."""
    return sys.modules["jax"].process_index() if _coordinator() else 0


def meet(note: str = "") -> set[str]:
    """Waits, however long, until every process is here, and returns their notes."""
    if not (coordinator := _coordinator()):
        return {note}
    meeting = f"gaitav/meetings/{next(_meetings)}"
    coordinator.key_value_set(f"{meeting}/{process_number()}", note)
    while len(notes := coordinator.key_value_dir_get(meeting)) < sys.modules["jax"].process_count():
        raise_shared_fault()
        time.sleep(_POLL_SECONDS)
    return {note for _, note in notes}


@contextlib.contextmanager
def sharing_faults() -> Iterator[None]:
    """A fault in here ends the whole job: the others raise it too, instead of waiting for this process."""
    try:
        yield
    except BaseException as error:
        if (coordinator := _coordinator()) and not coordinator.key_value_dir_get(_FAULTS):
            message = f"process {process_number()}: {str(error) or type(error).__name__}"
            coordinator.key_value_set(f"{_FAULTS}/{process_number()}", message, allow_overwrite=True)
        raise


def raise_shared_fault() -> None:
    if (coordinator := _coordinator()) and (faults := coordinator.key_value_dir_get(_FAULTS)):
        raise GaitavError(faults[0][1])


def _coordinator() -> Any:
    # JAX has no public name for this client, so setup.cfg bounds its version. Its public barrier is a
    # collective on the devices, which times out while a slower host still trains.
    distributed = sys.modules.get("jax._src.distributed")
    return distributed and distributed.global_state.client
