"""A model's answers for a stream of recordings."""

import itertools
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

import numpy as np

from gaitav.inputs.contents import Take, read_take
from gaitav.inputs.reading import Reading
from gaitav.io.recordings import Recording
from gaitav.methods.base import Answers
from gaitav.methods.domain import Verdict
from gaitav.methods.model import Model

__all__ = ["Answered", "answer_recordings", "batches"]

_BATCH, _JUDGES = 24, 2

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
    """Reads one file at a time, which bounds the memory, while other threads judge the batches before it."""

    def judge(batch: list[Recording], takes: list[Take]) -> list[Answered]:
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
    with ThreadPoolExecutor(_JUDGES) as pool:
        for batch in batches(recordings, _BATCH):
            takes = [read_take(each, reading or Reading(), model.systems, digested) for each in batch]
            pending.append(pool.submit(judge, batch, takes))
            while pending and (len(pending) > _JUDGES or pending[0].done()):
                yield from pending.popleft().result()
        for judging in pending:
            yield from judging.result()
