"""The progress bar of all commands, the experiments' too."""

import contextlib
import sys
from collections.abc import Iterator

from gaitav.progress import OnProgress

__all__ = ["progress_bar"]


@contextlib.contextmanager
def progress_bar(description: str, unit: str) -> Iterator[OnProgress]:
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
