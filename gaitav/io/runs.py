"""A run's folder, which belongs to one set of settings and to one command at a time."""

import contextlib
import hashlib
import importlib.metadata
import json
import platform
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from gaitav.cluster import meet, process_number, sharing_faults
from gaitav.errors import GaitavError
from gaitav.io.atomic import PARTIAL_SUFFIX, write_atomically
from gaitav.io.fingerprint import fingerprint_value
from gaitav.io.locks import LOCK_PREFIX, lock_folder
from gaitav.io.paths import AnyPath, refresh_folders

__all__ = [
    "RUN_FORMAT",
    "SETTINGS_FILE",
    "claim_run",
    "default_run_dir",
    "read_results",
    "read_settings",
    "write_flag_file",
    "write_results",
]

RUN_FORMAT = 2
SETTINGS_FILE = "run.json"
_TABLES = ("splits.csv", "predictions.csv", "ages.csv")  # that are read back
_PACKAGES = [
    "gaitav",
    "jax",
    "jaxlib",
    "flax",
    "optax",
    "orbax-checkpoint",
    "numpy",
    "scipy",
    "tensorflow-datasets",
]


def default_run_dir(kind: str, settings: Mapping[str, Any]) -> Path:
    """A folder named after the settings: the same command resumes there, and another one goes elsewhere."""
    return Path("runs") / f"{kind}-{fingerprint_value(settings)[:10]}"


@contextlib.contextmanager
def claim_run(
    folder: AnyPath, settings: Mapping[str, Any], code: Mapping[str, str] | None = None
) -> Iterator[None]:
    """Holds `folder` for the run with these settings, which with the methods' `code` decide its figures.

    Refuses a folder that is in use, holds a run with other settings or code, or holds other files. In a cluster,
    all processes enter and leave together, and a fault in one ends the job.
    """
    settings = json.loads(json.dumps(settings))
    with sharing_faults(), contextlib.ExitStack() as locks:
        if not process_number():
            _take(folder, settings, locks)
            _record_code(folder, code or {})
        meet()
        if process_number():
            _join(folder, settings, locks)
        meet()
        yield
    meet()


def read_settings(folder: AnyPath) -> dict[str, Any]:
    path = folder / SETTINGS_FILE
    try:
        stored = json.loads(path.read_bytes())
        version, settings = stored["format"], stored["settings"]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise GaitavError(f"{path} is not the settings file of a gaitav run: {error}") from error
    if version not in (1, RUN_FORMAT):
        raise GaitavError(
            f"{path} has format {version}, and this gaitav reads up to {RUN_FORMAT}: upgrade gaitav"
        )
    return settings


def read_results(folder: AnyPath, verified: bool = True) -> dict[str, Any]:
    """What a finished run's `results.json` holds, once it and the run's tables prove to be as they were written."""
    read_settings(folder)  # refuses another format
    path = folder / "results.json"
    try:
        results = dict(json.loads(path.read_bytes()))
    except FileNotFoundError:
        raise GaitavError(f"{folder} holds an unfinished run: run its command again to finish it") from None
    except (ValueError, TypeError) as error:
        raise GaitavError(f"{path} is damaged: run its command again to write it anew ({error})") from error
    stored = results.pop("sha256", {})
    if verified and (stored or results.get("format") != 1):  # format 1 has no checksums
        for name in (
            name for name, found in _checksums(folder, results).items() if stored.get(name) != found
        ):
            raise GaitavError(
                f"{folder / name} is not as the run wrote it: run its command again to write it anew"
            )
    return results


def write_results(folder: AnyPath, results: Mapping[str, Any]) -> None:
    """Writes a claimed run's `results.json`, adding the format and the versions of the software."""
    header = {"format": RUN_FORMAT, "versions": _versions()}
    started_with = json.loads((folder / SETTINGS_FILE).read_bytes()).get("versions")
    if started_with != header["versions"]:  # resumed after an upgrade
        header["versions_at_start"] = started_with
    whole = json.loads(_as_json({**header, **results}))
    _write_json(folder / "results.json", {**whole, "sha256": _checksums(folder, whole)})


def write_flag_file(folder: AnyPath, text: str) -> None:
    """Stores the flags that repeat a claimed run. A run from the library has none."""
    if text and not process_number():
        write_atomically(folder / "flags.txt", text)


def _take(folder: AnyPath, settings: Mapping[str, Any], locks: contextlib.ExitStack) -> None:
    try:
        if folder.is_file():
            raise GaitavError(f"{folder} is a file, not a folder: name another --out_dir")
        _refuse_others(folder, settings)
    except GaitavError:
        raise
    except Exception as error:  # a bucket that is missing or forbidden, or no credentials
        raise GaitavError(f"cannot read {folder}: {error}") from error
    locks.enter_context(lock_folder(folder))
    _refuse_others(folder, settings)  # another command may have finished in between
    if not (folder / SETTINGS_FILE).exists():
        _write_json(
            folder / SETTINGS_FILE, {"format": RUN_FORMAT, "settings": settings, "versions": _versions()}
        )


def _record_code(folder: AnyPath, code: Mapping[str, str]) -> None:
    """A run of format 1 names no code, so it resumes with this. Its finished tables are kept beside the new ones."""
    stored = json.loads((folder / SETTINGS_FILE).read_bytes())
    known = stored.get("code", {})
    if changed := [kind for kind in code if known.get(kind, code[kind]) != code[kind]]:
        raise GaitavError(
            f"{folder} holds a run of other code: the source of {changed[0]} was edited or upgraded since. Its results "
            "stay readable; to train with this code, name another --out_dir"
        )
    if stored["format"] == 1 and (folder / "results.json").exists():
        for name in (name for name in (*_TABLES, "results.json", "report.html") if (folder / name).exists()):
            write_atomically(folder / "format_1" / name, (folder / name).read_bytes())
    if (updated := stored | {"format": RUN_FORMAT, "code": {**known, **code}}) != stored:
        _write_json(folder / SETTINGS_FILE, updated)


def _checksums(folder: AnyPath, results: Mapping[str, Any]) -> dict[str, str | None]:
    paths = [folder / name for name in _TABLES]
    tables = {
        path.name: hashlib.sha256(path.read_bytes()).hexdigest() if path.exists() else None for path in paths
    }
    return {"results.json": fingerprint_value(results), **tables}


def _join(folder: AnyPath, settings: Mapping[str, Any], locks: contextlib.ExitStack) -> None:
    refresh_folders(folder)
    if not (folder / SETTINGS_FILE).exists():
        raise GaitavError(f"{folder} is not the folder of process 0: name an --out_dir that all hosts share")
    if changes := _differences_from(folder, settings):
        raise GaitavError(f"the flags or data differ from those of process 0 ({changes})")
    locks.enter_context(lock_folder(folder, process_number()))


def _versions() -> dict[str, str]:
    return {
        "python": platform.python_version(),
        **{name: importlib.metadata.version(name) for name in _PACKAGES},
        **{
            each.name: each.version for each in importlib.metadata.distributions(name="scikit-learn")
        },  # an extra
    }


def _refuse_others(folder: AnyPath, settings: Mapping[str, Any]) -> None:
    if (folder / SETTINGS_FILE).exists():
        if listed := _differences_from(folder, settings):
            raise GaitavError(f"{folder} holds a run with other settings ({listed}): name another --out_dir")
    elif any(
        not path.name.startswith((LOCK_PREFIX, SETTINGS_FILE + PARTIAL_SUFFIX)) for path in folder.glob("*")
    ):
        raise GaitavError(f"{folder} holds files that are not a gaitav run: name an empty or new --out_dir")


def _differences_from(folder: AnyPath, settings: Mapping[str, Any]) -> str:
    return "; ".join(list(_differences(read_settings(folder), settings))[:5])


def _differences(stored: Any, wanted: Any, name: str = "") -> Iterator[str]:
    if isinstance(stored, dict) and isinstance(wanted, dict):
        for key in {**stored, **wanted}:
            yield from _differences(stored.get(key), wanted.get(key), key)
    elif stored != wanted:
        yield f"{name} was {stored}, is now {wanted}"


def _as_json(value: Any) -> str:
    return json.dumps(value, indent=1, allow_nan=False, default=lambda array: array.tolist()) + "\n"


def _write_json(path: AnyPath, value: Any) -> None:
    write_atomically(path, _as_json(value))
