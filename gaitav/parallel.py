"""The one way to map a function over runs and devices."""

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from gaitav.errors import GaitavError

__all__ = [
    "compiler_options",
    "local_share",
    "map_runs",
    "replicate",
    "run_mesh",
    "stack_runs",
    "unstack_runs",
    "wave_size",
]

_AXIS = "runs"


def compiler_options(platform: str, brief: bool = False) -> dict[str, Any]:
    """For an outermost `jit`. On a CPU, LLVM's higher levels compile up to half as long again, and hardly gain.

    A `brief` program runs for about as long as it compiles, and so takes the quickest compiler.
    """
    if (
        platform != "cpu"
    ):  # a GPU's atomic sums, and its timed choice of kernels, would differ from run to run
        return {"xla_gpu_deterministic_ops": True} if platform == "gpu" else {}
    options: dict[str, Any] = {"xla_backend_optimization_level": 1}
    if brief:
        options |= {"xla_llvm_disable_expensive_passes": True, "xla_cpu_parallel_codegen_split_count": 1}
        if jax.__version_info__ < (0, 11):
            options["xla_cpu_use_fusion_emitters"] = False
    return options


def run_mesh(devices: Sequence[Any] | None = None) -> Mesh:
    """A mesh with one axis, over `devices` or all that are present."""
    return Mesh(np.array(devices or jax.devices()), (_AXIS,))


def local_share(mesh: Mesh, runs: Sequence[Any]) -> list[Any]:
    """This process's runs, when they are dealt out to the mesh's devices. Runs are independent, so hosts are too."""
    owners = [device.process_index for device in mesh.devices.flat]
    if len(set(owners)) < jax.process_count():
        raise GaitavError("in a cluster, the mesh must have a device of every process")
    return [run for run, owner in zip(runs, itertools.cycle(owners)) if owner == jax.process_index()]


def wave_size(mesh: Mesh, runs: int, bytes_per_run: Callable[[], int], runs_per_device: int = 0) -> int:
    """How many of the `runs` a process trains next: a multiple of its devices that fills the fewest waves evenly.

    Unless `runs_per_device` says otherwise, a CPU core takes one run, whose state then stays in its cache, and
    an accelerator takes as many as fit in half of its memory.
    """
    if not runs_per_device:
        device = mesh.local_devices[0]
        memory = 0 if device.platform == "cpu" else (device.memory_stats() or {}).get("bytes_limit", 0)
        runs_per_device = max(1, memory // 2 // bytes_per_run()) if memory else 1
    waves = -(-runs // (runs_per_device * mesh.size))
    return -(-runs // (waves * mesh.size)) * mesh.size


def map_runs(function: Callable, mesh: Mesh, donate: bool = False) -> Callable:
    """Compiles `function(shared, *arguments)`, written for one run, for many.

    Each of `arguments`, and the result, gains a leading axis of runs, which is sharded over the mesh and
    vmapped within a device. Every device holds all of `shared`, and none talks to another. With `donate`, the
    result may reuse the memory of the first of `arguments`.
    """

    def on_device(shared: Any, arguments: tuple) -> Any:
        one_run = functools.partial(function, shared)
        if len(jax.tree.leaves(arguments)[0]) > 1:
            return jax.vmap(one_run)(*arguments)
        # A vmap over one run would still turn loops into masked loops, and matmuls into batched ones.
        result = one_run(*jax.tree.map(lambda leaf: leaf[0], arguments))
        return jax.tree.map(lambda leaf: leaf[None], result)

    runs = PartitionSpec(_AXIS)
    sharded = jax.shard_map(
        on_device, mesh=mesh, in_specs=(PartitionSpec(), runs), out_specs=runs, check_vma=False
    )
    return jax.jit(
        lambda shared, *arguments: sharded(shared, arguments),
        donate_argnums=(1,) if donate else (),
        compiler_options=compiler_options(mesh.devices.flat[0].platform),
    )


def replicate(tree: Any, mesh: Mesh) -> Any:
    return jax.device_put(tree, NamedSharding(mesh, PartitionSpec()))


def stack_runs(trees: Sequence[Any], mesh: Mesh) -> Any:
    """One pytree with a leading axis of runs, spread over the mesh."""
    stacked = jax.tree.map(lambda *leaves: np.stack(leaves), *trees)
    return jax.device_put(stacked, NamedSharding(mesh, PartitionSpec(_AXIS)))


def unstack_runs(tree: Any) -> list[Any]:
    """A NumPy pytree for each run. They are copies, so `tree` may be donated afterwards."""
    leaves, structure = jax.tree.flatten(jax.device_get(tree))
    return [jax.tree.unflatten(structure, map(np.array, rows)) for rows in zip(*leaves, strict=True)]
