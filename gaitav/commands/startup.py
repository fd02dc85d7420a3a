"""Sets a command's process up. The library never does any of this. Importing this module loads no other library."""

import atexit
import gc
import io
import os
import sys

from gaitav.cluster import process_number
from gaitav.io.cache import cache_dir

__all__ = ["announce_devices", "configure_jax", "configure_python", "escape_what_cannot_be_printed"]


def configure_python() -> None:
    """Collects garbage rarely, and not at exit. Imports and tracing make many objects that all stay alive."""
    # Photos are read side by side, and OpenCV's own threads would only spin on their small pictures.
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def escape_what_cannot_be_printed() -> None:
    """Such as "±" in an ASCII locale, or a file's name that is not UTF-8."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def announce_devices() -> None:
    """Before training. It stops where an accelerator would stay idle."""
    from gaitav.devices import devices_text, refuse_idle_accelerator

    refuse_idle_accelerator()
    if not process_number():
        print(f"Devices: {devices_text()}", file=sys.stderr)


def configure_jax() -> None:
    """A device for each core, and a cache of compiled programs. Call it before any JAX operation."""
    import jax

    from gaitav.cores import usable_cores

    if jax.config.values["jax_num_cpu_devices"] < 0:
        jax.config.update("jax_num_cpu_devices", usable_cores())
    if jax.config.values["jax_compilation_cache_dir"] is None:
        jax.config.update("jax_compilation_cache_dir", str(cache_dir() / "compiled"))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.02)
