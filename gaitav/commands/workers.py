"""Shares many files out among processes. Threads alone would spend a third of their time waiting for each other."""

import itertools
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any, TypeVar

from gaitav.commands.startup import configure_jax, configure_python
from gaitav.cores import usable_cores
from gaitav.errors import GaitavError
from gaitav.io.recordings import Corpus

__all__ = ["in_processes", "worker_count"]

_FILES_OF_A_WORKER = 500  # at least, to repay its start
_MOST_WORKERS = 8
_CHUNK = 96

Row = TypeVar("Row")


def worker_count(corpus: Corpus) -> int:
    """One, where processes would compete for an accelerator."""
    count = min(len(corpus.recordings) // _FILES_OF_A_WORKER, usable_cores(), _MOST_WORKERS)
    if count < 2:
        return 1
    import jax

    return count if jax.default_backend() == "cpu" else 1


def in_processes(rows_of: Callable[[Corpus], Iterable[Row]], corpus: Corpus, count: int) -> Iterator[Row]:
    """`rows_of(corpus)`, in order. Each worker imports that function by its name."""
    context, recordings = multiprocessing.get_context("spawn"), corpus.recordings
    chunks = (
        corpus._replace(recordings=recordings[n : n + _CHUNK]) for n in range(0, len(recordings), _CHUNK)
    )
    pool = ProcessPoolExecutor(count, context, _start, (context.Value("i", 0), count))
    try:
        yield from itertools.chain.from_iterable(pool.map(_listed, itertools.repeat(rows_of), chunks))
    except BrokenProcessPool as error:
        raise GaitavError(
            "a worker was killed, perhaps for want of memory: give the remaining files in parts"
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def _start(started: Any, count: int) -> None:
    """On cores of its own, by whose number JAX sizes its pools of threads."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the command ends its workers
    threading.Thread(target=_end_with_the_command, daemon=True).start()
    with started.get_lock():
        place, started.value = started.value, started.value + 1
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[place::count] or os.sched_getaffinity(0))
    configure_python()
    configure_jax()


def _end_with_the_command() -> None:
    """Which may be killed before it can end its workers."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _listed(rows_of: Callable[[Corpus], Iterable[Row]], corpus: Corpus) -> list[Row]:
    return list(rows_of(corpus))
