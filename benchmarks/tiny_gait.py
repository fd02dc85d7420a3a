"""The gait commands with a tiny network on synthetic walks, so that all but the network's own work shows."""

import sys

TINY = ["--filters=8,8", "--kernels=5,2", "--strides=2,1", "--pools=2,2", "--pool_strides=3,2", "--hidden=8"]


def tiny_command(name: str, *flags: str) -> list[str]:
    return [sys.executable, "-m", f"experiments.{name}", *TINY, "--experiments=gender_all", *flags]
