"""A run's folder, which belongs to one set of settings and to one command at a time."""

import contextlib
import importlib.metadata
import json
import platform
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import filelock

from gaitav.errors import GaitavError
from gaitav.io.atomic import PARTIAL_SUFFIX, write_atomically
from gaitav.io.fingerprint import fingerprint_value

__all__ = ["RUN_FORMAT", "claim_run", "default_run_dir", "read_results", "read_settings", "write_results"]

RUN_FORMAT = 1
_SETTINGS_FILE = "run.json"
_LOCK_FILE = ".lock"
_PACKAGES = [
    "gaitav",
    "jax",
    "jaxlib",
    "flax",
    "optax",
    "orbax-checkpoint",
    "numpy",
    "scipy",
    "scikit-learn",
    "tensorflow-datasets",
]


def default_run_dir(kind: str, settings: Mapping[str, Any]) -> Path:
    """A folder named after the settings: the same command resumes there, and another one goes elsewhere."""
    return Path("runs") / f"{kind}-{fingerprint_value(settings)[:10]}"


@contextlib.contextmanager
def claim_run(folder: Path, settings: Mapping[str, Any]) -> Iterator[None]:
    """Holds `folder` for the run with these settings, which are everything that decides its figures.

    Refuses a folder that is in use, holds a run with other settings, or holds other files.
    """
    settings = json.loads(json.dumps(settings))
    if folder.exists() and not folder.is_dir():
        raise GaitavError(f"{folder} is a file, not a folder: name another --out_dir")
    folder.mkdir(parents=True, exist_ok=True)
    _refuse_others(folder, settings)
    lock = filelock.FileLock(folder / _LOCK_FILE)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise GaitavError(f"{folder} is in use by a command that is still running") from None
    try:
        _refuse_others(folder, settings)  # another command may have finished in between
        if not (folder / _SETTINGS_FILE).exists():
            _write_json(
                folder / _SETTINGS_FILE, {"format": RUN_FORMAT, "settings": settings, "versions": _versions()}
            )
        yield
    finally:
        lock.release()


def read_settings(folder: Path) -> dict[str, Any]:
    path = folder / _SETTINGS_FILE
    try:
        stored = json.loads(path.read_bytes())
        version, settings = stored["format"], stored["settings"]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise GaitavError(f"{path} is not the settings file of a gaitav run: {error}") from error
    if version != RUN_FORMAT:
        raise GaitavError(f"{path} has format {version}, and this gaitav reads {RUN_FORMAT}: upgrade gaitav")
    return settings


def read_results(folder: Path) -> dict[str, Any]:
    """What a finished run's `results.json` holds."""
    read_settings(folder)  # refuses another format
    path = folder / "results.json"
    try:
        return json.loads(path.read_bytes())
    except FileNotFoundError:
        raise GaitavError(f"{folder} holds an unfinished run: run its command again to finish it") from None
    except ValueError as error:
        raise GaitavError(f"{path} is damaged: run its command again to write it anew ({error})") from error


def write_results(folder: Path, results: Mapping[str, Any]) -> None:
    """Writes a claimed run's `results.json`, adding the format and the versions of the software."""
    header = {"format": RUN_FORMAT, "versions": _versions()}
    started_with = json.loads((folder / _SETTINGS_FILE).read_bytes()).get("versions")
    if started_with != header["versions"]:  # resumed after an upgrade
        header["versions_at_start"] = started_with
    _write_json(folder / "results.json", {**header, **results})


def _versions() -> dict[str, str]:
    return {
        "python": platform.python_version(),
        **{name: importlib.metadata.version(name) for name in _PACKAGES},
    }


def _refuse_others(folder: Path, settings: Mapping[str, Any]) -> None:
    if (folder / _SETTINGS_FILE).exists():
        if changes := list(_differences(read_settings(folder), settings)):
            listed = "; ".join(changes[:5])
            raise GaitavError(f"{folder} holds a run with other settings ({listed}): name another --out_dir")
    elif {path.name for path in folder.iterdir()} - {_LOCK_FILE, _SETTINGS_FILE + PARTIAL_SUFFIX}:
        raise GaitavError(f"{folder} holds files that are not a gaitav run: name an empty or new --out_dir")


def _differences(stored: Any, wanted: Any, name: str = "") -> Iterator[str]:
    if isinstance(stored, dict) and isinstance(wanted, dict):
        for key in {**stored, **wanted}:
            yield from _differences(stored.get(key), wanted.get(key), key)
    elif stored != wanted:
        yield f"{name} was {stored}, is now {wanted}"


def _write_json(path: Path, value: Any) -> None:
    text = json.dumps(value, indent=1, allow_nan=False, default=lambda array: array.tolist())
    write_atomically(path, text + "\n")
