"""A model's folder: `model.json` for its structure and card, and one `.npz` for its arrays. Neither holds code."""

import dataclasses
import hashlib
import io
import json
import re
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from gaitav.errors import GaitavError
from gaitav.io.atomic import write_atomically
from gaitav.io.fingerprint import fingerprint_content

__all__ = ["CARD_FILE", "MODEL_FORMAT", "check_destination", "read_model", "write_model"]

MODEL_FORMAT = 1
CARD_FILE = "card.md"
_INDEX_FILE = "model.json"
_KIND = "gaitav model"
_ARRAYS_FILE = re.compile(r"arrays-[0-9a-f]{16}\.npz")


def check_destination(folder: Path) -> None:
    """Refuses to write anywhere but in a new or empty folder, or over a model that this version can replace."""
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not existing.is_dir():
        raise GaitavError(f"{existing} is a file, not a folder: name another --out")
    if existing == folder and any(folder.iterdir()):
        try:
            _read_index(folder)
        except GaitavError as error:
            raise GaitavError(f"{error}; it is left as it is, so name a new or empty --out") from None
    try:
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        raise GaitavError(f"{existing}: {error.strerror}") from error


def write_model(folder: Path, card: Mapping[str, Any], page: str, parts: Mapping[str, Any]) -> None:
    """A kill or a full disk leaves what was there before, or the whole new model.

    Args:
      card: anything that JSON can hold.
      page: the card for people.
      parts: trees of named tuples, dataclasses, dicts, tuples, arrays and plain values.
    """
    check_destination(folder)
    arrays: dict[str, Any] = {}
    trees = {name: _encoded(part, arrays) for name, part in parts.items()}
    np.savez(packed := io.BytesIO(), allow_pickle=False, **arrays)
    digest = hashlib.sha256(packed.getbuffer()).hexdigest()
    index = {"kind": _KIND, "format": MODEL_FORMAT, "sha256": digest, "card": card, "parts": trees}

    def fill(target: Path) -> None:
        write_atomically(target / _arrays_file(digest), packed.getvalue())
        write_atomically(
            target / _INDEX_FILE, json.dumps(index, indent=1, allow_nan=False) + "\n"
        )  # the switch
        write_atomically(target / CARD_FILE, page)
        for stale in target.iterdir():
            if _ARRAYS_FILE.fullmatch(stale.name) and stale.name != _arrays_file(digest):
                stale.unlink()

    if folder.exists():
        return fill(folder)
    folder.parent.mkdir(parents=True, exist_ok=True)
    staging = Path(tempfile.mkdtemp(prefix=f".{folder.name}.", dir=folder.parent))
    try:
        fill(staging / "model")
        (staging / "model").rename(folder)
    finally:
        shutil.rmtree(staging)


def read_model(folder: Path) -> tuple[dict[str, Any], dict[str, Callable[[Mapping[str, type]], Any]]]:
    """The card, and for each part a function that builds it from the only classes that it may hold, by name."""
    index = _read_index(folder)
    try:
        path = folder / _arrays_file(index["sha256"])
        if not _ARRAYS_FILE.fullmatch(path.name) or fingerprint_content(path) != index["sha256"]:
            raise ValueError(f"{path.name} is not the file that was saved")
        with np.load(path, allow_pickle=False) as stored:
            arrays = dict(stored)
        card, trees = dict(index["card"]), dict(index["parts"])
    except (KeyError, TypeError, ValueError, zipfile.BadZipFile) as error:
        raise GaitavError(f"{folder}: the model is damaged: {error}") from error

    def builder(tree: Any) -> Callable[[Mapping[str, type]], Any]:
        def build(classes: Mapping[str, type]) -> Any:
            try:
                return _decoded(tree, arrays, classes)
            except (AttributeError, KeyError, TypeError, ValueError) as error:
                raise GaitavError(f"{folder}: the model is damaged: {error!r}") from error

        return build

    return card, {name: builder(tree) for name, tree in trees.items()}


def _arrays_file(digest: str) -> str:
    return f"arrays-{digest[:16]}.npz"


def _read_index(folder: Path) -> dict[str, Any]:
    try:
        index = json.loads((folder / _INDEX_FILE).read_bytes())
    except (OSError, ValueError) as error:
        from gaitav.io.runs import SETTINGS_FILE  # loads locks and the cluster, which predicting does without

        cause = error.strerror if isinstance(error, OSError) else "damaged"
        if (folder / SETTINGS_FILE).exists():
            raise GaitavError(
                f"{folder} is an experiment's run, not a model: gaitav train writes one"
            ) from error
        raise GaitavError(f"{folder} is not a gaitav model ({_INDEX_FILE}: {cause})") from error
    if not isinstance(index, dict) or index.get("kind") != _KIND:
        raise GaitavError(f"{folder} is not a gaitav model ({_INDEX_FILE} is another program's)")
    if index.get("format") != MODEL_FORMAT:
        raise GaitavError(
            f"{folder} holds a model of format version {index.get('format')}, and this gaitav reads "
            f"{MODEL_FORMAT}: upgrade gaitav"
        )
    return index


def _encoded(value: Any, arrays: dict[str, Any]) -> Any:
    if dataclasses.is_dataclass(value) or hasattr(value, "_asdict"):
        fields = value._asdict() if hasattr(value, "_asdict") else vars(value)
        return {"class": type(value).__name__, "fields": {k: _encoded(v, arrays) for k, v in fields.items()}}
    if isinstance(value, Mapping):
        return {"fields": {key: _encoded(item, arrays) for key, item in value.items()}}
    if isinstance(value, tuple | list):
        return [_encoded(item, arrays) for item in value]
    if isinstance(value, np.generic):
        return value.item()
    if hasattr(value, "__array__"):
        arrays[name := f"a{len(arrays)}"] = np.asarray(value)
        return {"array": name}
    return value


def _decoded(node: Any, arrays: Mapping[str, np.ndarray], classes: Mapping[str, type]) -> Any:
    if isinstance(node, list):
        return tuple(_decoded(item, arrays, classes) for item in node)
    if not isinstance(node, dict):
        return node
    if "array" in node:
        return arrays[node["array"]]
    fields = {key: _decoded(item, arrays, classes) for key, item in node["fields"].items()}
    return classes[node["class"]](**fields) if "class" in node else fields
