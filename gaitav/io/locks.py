"""Keeps two jobs out of one folder, also while only a worker of the first is left."""

import _thread
import contextlib
import itertools
import signal
import threading
import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import filelock

from gaitav.errors import GaitavError
from gaitav.io.atomic import write_atomically
from gaitav.io.paths import AnyPath

__all__ = ["LOCK_PREFIX", "lock_folder", "take_turns"]

LOCK_PREFIX = ".lock"
_RENEWAL_SECONDS = 10.0
_MISSED_RENEWALS = 4  # after which a lease's holder counts as dead
_LOST = signal.SIGURG  # not SIGINT, which a job in the background ignores


def lock_folder(folder: AnyPath, process: int = 0) -> contextlib.AbstractContextManager[None]:
    """Process 0 of a job goes first, and refuses a folder that anyone holds. Its other processes then join it."""
    return _file_lock(folder, process) if isinstance(folder, Path) else _lease(folder, process)


def take_turns(lock: AnyPath) -> contextlib.AbstractContextManager[Any]:
    """For a short task: waits for whoever holds `lock`. In a bucket, one who stays for long is refused instead."""
    return filelock.FileLock(lock) if isinstance(lock, Path) else _lease(lock, 0)


@contextlib.contextmanager
def _file_lock(folder: Path, process: int) -> Iterator[None]:
    """The system releases it when the process dies."""
    folder.mkdir(parents=True, exist_ok=True)
    with contextlib.ExitStack() as stack:
        try:
            stack.enter_context(filelock.FileLock(folder / f"{LOCK_PREFIX}{process or ''}", blocking=False))
            for workers_lock in [] if process else folder.glob(f"{LOCK_PREFIX}?*"):
                with filelock.FileLock(workers_lock, blocking=False):
                    pass
        except filelock.Timeout:
            raise _in_use(folder) from None
        yield


@contextlib.contextmanager
def _lease(folder: Any, process: int) -> Iterator[None]:
    """A bucket has no locks, so a holder keeps rewriting an object of its own. No clocks are compared.

    Each writes its lease before it looks for others', so of two that start at once, at least one sees the other.
    """
    lease = folder / f"{LOCK_PREFIX}-{uuid.uuid4().hex}"
    done = threading.Event()

    def stop(*_: Any) -> None:
        raise GaitavError(f"another command took {folder} over while this one stalled")

    def renew() -> None:
        for count in itertools.count(1):
            if done.wait(_RENEWAL_SECONDS):
                return
            with contextlib.suppress(Exception):  # the next renewal may get through
                if not lease.exists():
                    return _thread.interrupt_main(_LOST)
                write_atomically(lease, str(count))

    write_atomically(lease, "0")
    renewer = threading.Thread(target=renew, daemon=True)
    with contextlib.ExitStack() as stack:
        stack.callback(lease.unlink, missing_ok=True)
        if threading.current_thread() is threading.main_thread():  # only it can be interrupted
            stack.callback(signal.signal, _LOST, signal.signal(_LOST, stop))
        renewer.start()
        stack.callback(renewer.join)
        stack.callback(done.set)
        if not process:
            _outwait([path for path in folder.glob(f"{LOCK_PREFIX}*") if path.name != lease.name], folder)
        yield


def _outwait(leases: list[Any], folder: Any) -> None:
    """Removes the leases of a job that was killed, and raises if one is renewed."""
    first_seen: dict[str, bytes] = {}
    for look in range(_MISSED_RENEWALS + 1 if leases else 0):
        time.sleep(_RENEWAL_SECONDS if look else 0)
        for lease in leases:
            with contextlib.suppress(FileNotFoundError):
                if first_seen.setdefault(lease.name, count := lease.read_bytes()) != count:
                    raise _in_use(folder)
    for lease in leases:
        lease.unlink(missing_ok=True)


def _in_use(folder: AnyPath) -> GaitavError:
    return GaitavError(f"{folder} is in use by a command that is still running")
