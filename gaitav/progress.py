"""How long work reports its progress. The library is silent unless it is given one of these."""

import contextlib
from collections.abc import Callable

__all__ = ["OnProgress", "Stages", "ignore_progress", "ignore_stages", "one_stage"]

OnProgress = Callable[[int, int], None]  # done, total
Stages = Callable[[str, str], contextlib.AbstractContextManager[OnProgress]]  # from a stage's name and unit


def ignore_progress(done: int, total: int) -> None:
    pass


def ignore_stages(stage: str, unit: str) -> contextlib.AbstractContextManager[OnProgress]:
    return contextlib.nullcontext(ignore_progress)


def one_stage(on_progress: OnProgress) -> Stages:
    """For a caller who follows the steps of training alone."""
    return lambda stage, unit: contextlib.nullcontext(on_progress if unit == "step" else ignore_progress)
