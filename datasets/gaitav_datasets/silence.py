"""Drops what one thread prints, and nothing that the others print meanwhile."""

import contextlib
import sys
import threading
from collections.abc import Iterator
from typing import Any, TextIO, cast


class _DeafToOneThread:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self.thread: threading.Thread | None = threading.current_thread()

    def write(self, text: str) -> int:
        return len(text) if threading.current_thread() is self.thread else self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextlib.contextmanager
def silent_thread() -> Iterator[None]:
    out, err = _DeafToOneThread(sys.stdout), _DeafToOneThread(sys.stderr)
    with contextlib.redirect_stdout(cast(TextIO, out)), contextlib.redirect_stderr(cast(TextIO, err)):
        try:
            yield
        finally:
            out.thread = err.thread = None  # a logging handler made meanwhile keeps its stream
