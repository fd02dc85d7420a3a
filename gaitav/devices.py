"""Which devices a job has, and whether it lacks one that the machine offers."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jax

from gaitav.errors import GaitavError

__all__ = ["describe_devices", "devices_text", "refuse_idle_accelerator"]

_ROOT = Path("/")
# On the PCI bus: the vendor, and TPUs from v2 to 7x. Google's virtual disks and networks have other numbers.
_GOOGLE, _TPUS = "0x1ae0", {"0x0027", "0x0056", "0x005e", "0x0062", "0x0063", "0x006f", "0x0076"}
_NO_GPU = ("", "-1", "NoDevFiles")  # values of CUDA_VISIBLE_DEVICES; the last is Slurm's


def describe_devices(devices: Sequence[Any] | None = None) -> dict[str, Any]:
    """For `results.json`. By default, all of the job's."""
    devices = devices or jax.devices()
    return {
        "platform": devices[0].platform,
        "device_kind": devices[0].device_kind,
        "devices": len(devices),
        "processes": len({device.process_index for device in devices}),
    }


def devices_text() -> str:
    found = describe_devices()
    return "{devices} x {device_kind}".format(**found) + " in {processes} processes".format(**found) * (
        found["processes"] > 1
    )


def refuse_idle_accelerator() -> None:
    """JAX falls back to the CPU with no more than a warning. `JAX_PLATFORMS=cpu` says that this is meant."""
    try:
        platform = jax.default_backend()
    except RuntimeError as error:
        raise GaitavError(f"JAX cannot start its devices: {error}") from error
    if platform != "cpu" or jax.config.values["jax_platforms"]:
        return
    for present, kind, extra in [(_has_gpu, "an NVIDIA GPU", "cuda13"), (_has_tpu, "a TPU", "tpu")]:
        if present():
            raise GaitavError(
                f'this machine has {kind} that JAX cannot use: run pip install "jax[{extra}]" and check the driver, '
                "or set JAX_PLATFORMS=cpu to train on the processor"
            )


def _has_gpu() -> bool:
    return os.environ.get("CUDA_VISIBLE_DEVICES") not in _NO_GPU and any(_ROOT.glob("dev/nvidia[0-9]*"))


def _has_tpu() -> bool:
    return any(
        vendor.read_text().strip() == _GOOGLE and vendor.with_name("device").read_text().strip() in _TPUS
        for vendor in _ROOT.glob("sys/bus/pci/devices/*/vendor")
    )
