"""A model's answers for a stream of recordings."""

import contextlib
import itertools
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from gaitav.cores import usable_cores
from gaitav.inputs.contents import Take, read_take
from gaitav.inputs.reading import Reading
from gaitav.io.inertial import is_sensor_file
from gaitav.io.recordings import Recording
from gaitav.methods.base import Answers
from gaitav.methods.domain import Verdict
from gaitav.methods.model import Model

__all__ = ["Answered", "answer_recordings", "batches"]

_BATCH, _MOST_THREADS = 24, 4
_SMALL_BYTES = 2**20

Item = TypeVar("Item")


class Answered(NamedTuple):
    recording: Recording
    take: Take
    answers: Answers  # one row each, fused
    used: list[str]  # the modalities that gave any
    verdicts: dict[str, Verdict]  # by modality


def batches(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    waiting = iter(items)
    while batch := list(itertools.islice(waiting, size)):
        yield batch


def answer_recordings(
    model: Model,
    recordings: Iterable[Recording],
    reading: Reading | None,
    answer_all: bool,
    digested: bool = False,
) -> Iterator[Answered]:
    """In order, while threads read and judge the next batches. Large files take turns, which bounds the memory."""
    turn, stopped, threads = threading.Lock(), threading.Event(), min(usable_cores(), _MOST_THREADS)

    def read(recording: Recording) -> Take:
        with contextlib.nullcontext() if threads == 1 or _is_small(recording) else turn:
            return read_take(recording, reading or Reading(), model.systems, digested)

    def judge(batch: list[Recording]) -> list[Answered]:
        takes = [read(each) for each in batch if not stopped.is_set()]
        if stopped.is_set():
            return []
        verdicts = [model.verdicts(take.found) for take in takes]
        fused, apart = model.answer([take.found for take in takes], answer_all, verdicts)
        gave: Any = {
            name: ~np.isnan([each[:, 0] for each in own.values()]).all(axis=0) for name, own in apart.items()
        }
        return [
            Answered(
                *given,
                {name: each[row] for name, each in fused.items()},
                [m for m in gave if gave[m][row]],
                verdicts[row],
            )
            for row, given in enumerate(zip(batch, takes, strict=True))
        ]

    pending: deque[Future[list[Answered]]] = deque()
    with ThreadPoolExecutor(threads) as pool, contextlib.ExitStack() as stack:
        stack.callback(stopped.set)  # after a fault or an interruption, no more files are read
        for batch in batches(recordings, _BATCH):
            pending.append(pool.submit(judge, batch))
            while pending and (len(pending) > 2 * threads or pending[0].done()):
                yield from pending.popleft().result()
        for judging in pending:
            yield from judging.result()


def _is_small(recording: Recording) -> bool:
    """Of photos and sounds. Tables may unpack to any size, and a corpus's own loaders may not be safe in threads."""
    try:
        return all(
            isinstance(each, Path)
            and each.is_file()
            and each.stat().st_size < _SMALL_BYTES
            and not is_sensor_file(each)
            for each in recording.inputs.values()
        )
    except OSError:  # reading it will name the fault
        return False
