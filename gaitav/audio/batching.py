"""Runs a feature function over many clips of any lengths, with few compilations and bounded memory."""

import functools
import itertools
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import jax
import numpy as np

from gaitav.audio.framing import DEFAULT_FRAMING, Rate, check_finite, check_waveform, unit_scale
from gaitav.cores import usable_cores
from gaitav.errors import GaitavError
from gaitav.parallel import compiler_options

__all__ = ["extract"]

_SHORTEST_SECONDS = 16
_ACCELERATOR_BATCH_SIZE = 64
_ALIGNMENT = 16  # Floats. JAX reads a NumPy array in place on the CPU only if it starts on 64 bytes.


def _padded_size(length: int, sample_rate: Rate) -> int:
    """16 s, 64 s or 256 s, then doubling. Steps can be coarse, because padded blocks are skipped."""
    size = shortest = round(_SHORTEST_SECONDS * sample_rate)
    while size < length:
        size *= 4 if size < 16 * shortest else 2
    return size


def _shared_length(clips: Iterable[Any], sample_rate: Rate) -> int:
    """Where some clips are known to need the second size, padding the others to it costs less than compiling twice."""
    shortest = _padded_size(0, sample_rate)
    lengths = [getattr(clip, "size", 0) for clip in clips] if isinstance(clips, Sequence) else []
    return next((length for length in lengths if shortest < length <= 4 * shortest), 0)


def _checked(clips: Iterable[Any]) -> Iterator[np.ndarray]:
    for index, clip in enumerate(clips):
        check_waveform(clip, f"clip {index}")
        check_finite(samples := np.asarray(clip), f"clip {index}")
        yield samples


class _Buffers(threading.local):
    """Each thread's padded batches. Fresh memory would cost more in page faults than a short clip's FFTs."""

    def __init__(self) -> None:
        self._by_shape: dict[tuple[int, int], tuple[np.ndarray, np.ndarray]] = {}

    def fill(self, clips: list[np.ndarray], rows: int, size: int) -> tuple[np.ndarray, np.ndarray]:
        """Waveforms padded with zeros, and their lengths. Both last until this thread's next call."""
        if (rows, size) not in self._by_shape:
            memory = np.zeros(rows * size + _ALIGNMENT, np.float32)
            start = -(memory.ctypes.data // memory.itemsize) % _ALIGNMENT
            aligned = memory[start : start + rows * size].reshape(rows, size)
            self._by_shape[rows, size] = aligned, np.zeros(rows, np.int32)
        waveforms, lengths = self._by_shape[rows, size]
        for row, clip in enumerate(clips + [np.zeros(0)] * (rows - len(clips))):
            waveforms[row, len(clip) : lengths[row]] = 0
            np.multiply(clip, np.float32(unit_scale(clip.dtype)), out=waveforms[row, : len(clip)])
            lengths[row] = len(clip)
        return waveforms, lengths


@functools.cache
def _compiled_run() -> Callable:
    return jax.jit(
        _run, static_argnums=(0, 1, 2), compiler_options=compiler_options(jax.default_backend(), brief=True)
    )


def _run(
    function: Callable[..., Any], sample_rate: Rate, settings: tuple, waveforms: Any, lengths: Any
) -> Any:
    def one(waveform: jax.Array, length: jax.Array) -> Any:
        return function(waveform, sample_rate, length=length, **dict(settings))

    if len(waveforms) == 1:  # Under vmap, padding would be computed rather than skipped.
        return jax.tree.map(lambda values: values[None], one(waveforms[0], lengths[0]))
    return jax.vmap(one)(waveforms, lengths)


def extract(
    function: Callable[..., Any],
    clips: Iterable[Any],
    sample_rate: Rate,
    *,
    batch_size: int | None = None,
    **settings: Any,
) -> list[Any]:
    """`[function(clip, sample_rate, **settings) for clip in clips]` as NumPy arrays, but fast.

    Clips are padded to a few fixed sizes: one compilation serves all clips of up to 16 s, and the
    next all of up to 64 s. Batches run on all of the process's cores.

    >>> from gaitav.audio import plp
    >>> [c.shape for c in extract(plp, [np.zeros(8000), np.zeros(16000)], 16000, num_coefficients=20)]
    [(48, 20), (98, 20)]

    Args:
        function: A feature function, or your own `function(waveform, sample_rate, length)` that
            passes `length` on and returns any pytree with frames on the first axis. Define it
            once: each new function object compiles anew.
        clips: Waveforms. An iterator is read as the work proceeds, so a corpus need not fit in memory.
        sample_rate: In Hz, the same for all clips.
        batch_size: Clips of up to 16 s that run together under `vmap`; longer ones go in smaller
            batches. By default 64 on an accelerator, and 1 on a CPU, where that is fastest.
        **settings: Hashable keyword arguments for `function`. Any other framing than the default
            must come through here, as `framing`.
    """
    framing = settings.get("framing", DEFAULT_FRAMING)
    framing.samples(sample_rate)
    if batch_size is None:
        batch_size = 1 if jax.default_backend() == "cpu" else _ACCELERATOR_BATCH_SIZE
    if batch_size < 1:
        raise GaitavError(f"batch_size is {batch_size}: it must be at least 1")
    results: dict[int, Any] = {}
    buffers = _Buffers()

    def rows(size: int) -> int:
        return max(1, batch_size * _padded_size(0, sample_rate) // size)

    def run(size: int, batch: dict[int, np.ndarray]) -> None:
        padded = buffers.fill(list(batch.values()), rows(size), size)
        computed = _compiled_run()(function, sample_rate, tuple(sorted(settings.items())), *padded)
        leaves, tree = jax.tree.flatten(computed)
        if any(leaf.shape[1:2] != (framing.count(size, sample_rate),) for leaf in leaves):
            raise GaitavError(f"function must return arrays with a row for each frame of {framing}")
        leaves = [np.asarray(leaf) for leaf in leaves]
        for row, (index, clip) in enumerate(batch.items()):
            frames = framing.count(len(clip), sample_rate)
            results[index] = jax.tree.unflatten(tree, (leaf[row, :frames].copy() for leaf in leaves))

    def batches() -> Iterator[tuple[int, dict[int, np.ndarray]]]:
        waiting: dict[int, dict[int, np.ndarray]] = {}
        least = _shared_length(clips, sample_rate) if batch_size == 1 else 0
        for index, clip in enumerate(_checked(clips)):
            size = _padded_size(max(len(clip), least), sample_rate)
            waiting.setdefault(size, {})[index] = clip
            if len(waiting[size]) == rows(size):
                yield size, waiting.pop(size)
        yield from waiting.items()

    cores = usable_cores()
    work = batches()
    # The first batch runs alone, so that threads do not each compile it. On one core, all batches do.
    for batch in itertools.islice(work, 1 if cores > 1 else None):
        run(*batch)
    with ThreadPoolExecutor(cores) as pool:
        running: deque[Future] = deque()
        for batch in work:
            running.append(pool.submit(run, *batch))
            if len(running) > 2 * cores:
                running.popleft().result()
        for future in running:
            future.result()
    return [results[index] for index in range(len(results))]
