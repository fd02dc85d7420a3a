"""How many threads are worth starting. Importing this loads no JAX."""

import os

__all__ = ["usable_cores"]


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
