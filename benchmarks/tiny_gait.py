"""The gait commands with a tiny network on synthetic walks, so that all but the network's own work shows."""

from benchmarks.measure import module_command

TINY = ["--filters=8,8", "--kernels=5,2", "--strides=2,1", "--pools=2,2", "--pool_strides=3,2", "--hidden=8"]


def tiny_command(name: str, *flags: str) -> list[str]:
    return module_command(f"experiments.{name}", *TINY, "--experiments=gender_all", *flags)
