"""What the benchmarks share: where the data is, and how a call or a whole command is timed."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from absl import flags, logging
from tabulate import tabulate

_DATA_DIR = flags.DEFINE_string("data_dir", "../shared/data", "The folder of the corpora.")
_WHOLE_DIR = flags.DEFINE_string(
    "whole_dir", None, "Holds whole copies of fairface, common_voice and speechocean762. Default: --data_dir."
)
logging.set_verbosity(logging.ERROR)  # TFDS and Orbax narrate every step


class Measured(NamedTuple):
    seconds: float
    processor_seconds: float
    peak_gb: float  # at least that of this process, which a child inherits
    output: str
    failed: bool


def data_dir() -> Path:
    return Path(_DATA_DIR.value)


def whole_dir() -> Path:
    return Path(_WHOLE_DIR.value or _DATA_DIR.value)


def timed(function: Callable, *arguments: Any) -> tuple[Any, float]:
    """The result, and the seconds until JAX, if it is loaded, has computed it."""
    started = time.perf_counter()
    result = function(*arguments)
    if jax := sys.modules.get("jax"):
        jax.block_until_ready(jax.live_arrays())  # searching a large result for its arrays would take time
    return result, time.perf_counter() - started


def module_command(module: str, *arguments: object, python: str = sys.executable) -> list[str]:
    return [python, "-m", module, *map(str, arguments)]


def measure(
    command: Sequence[str], check: bool = True, stderr: int | None = None, **variables: object
) -> Measured:
    """Runs a whole command, with `variables` added to its environment."""
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    with tempfile.TemporaryFile("w+") as output:
        started = time.perf_counter()
        process = subprocess.Popen(command, env=environment, stdout=output, stderr=stderr)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        output.seek(0)
        printed = output.read()
    if status and check:
        sys.exit(f"{printed}\nFailed: {' '.join(command[:6])}")
    return Measured(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**20, printed, bool(status))


def show(rows: Any, headers: Sequence[str], title: str = "", **options: Any) -> None:
    """Prints a Markdown table."""
    print(
        *filter(None, [title, tabulate(rows, headers, "github", **options)]),
        sep="\n\n",
        end="\n\n",
        flush=True,
    )
