"""What all commands share, the experiments' too: setting libraries up, and progress bars."""

import contextlib
import sys
from collections.abc import Callable, Iterator

from gaitav.io.cache import cache_dir

__all__ = ["configure_jax", "configure_tfds", "progress_bar"]


def configure_jax() -> None:
    """A device for each core, and a cache of compiled programs. Call it before any JAX operation."""
    import jax

    from gaitav.parallel import usable_cores

    if jax.config.values["jax_num_cpu_devices"] < 0:
        jax.config.update("jax_num_cpu_devices", usable_cores())
    if jax.config.values["jax_compilation_cache_dir"] is None:
        jax.config.update("jax_compilation_cache_dir", str(cache_dir() / "compiled"))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.02)


def configure_tfds() -> None:
    import tensorflow_datasets as tfds

    tfds.disable_progress_bar()


@contextlib.contextmanager
def progress_bar(description: str, unit: str) -> Iterator[Callable[[int, int], None]]:
    """Gives an `on_progress(done, total)` that shows the time left. Work done before its first call is not timed."""
    from tqdm import tqdm

    with contextlib.ExitStack() as stack:
        bars: list[tqdm] = []

        def on_progress(done: int, total: int) -> None:
            if not bars:
                seconds = 0.5 if sys.stderr.isatty() else 20  # spare the logs of batch jobs
                bar = tqdm(
                    desc=description, total=total, initial=done, unit=unit, mininterval=seconds, smoothing=0
                )
                bars.append(stack.enter_context(bar))
            bars[0].update(done - bars[0].n)

        yield on_progress
