"""What every builder shares: no TensorFlow, no word to TFDS's bucket, and a cache keyed by the source's content."""

import contextlib
import functools
import logging
import shutil
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Self

import filelock
import numpy as np
import tensorflow_datasets as tfds

from gaitav.errors import GaitavError
from gaitav.io.atomic import write_atomically
from gaitav.io.cache import cache_dir
from gaitav.io.fingerprint import fingerprint_files
from gaitav_datasets.silence import silent_thread

__all__ = ["FingerprintedBuilder", "array_feature", "part_configs", "part_name"]

_ONE_THREAD = threading.RLock()  # two that change and restore a setting at once would leave it changed


def part_configs(parts: Mapping[str, Any]) -> list[tfds.core.BuilderConfig]:
    return [tfds.core.BuilderConfig(name=name, description=part.description) for name, part in parts.items()]


def part_name(config: str | tfds.core.BuilderConfig, parts: Mapping[str, Any], dataset: str) -> str:
    """The name of one of `parts`, from either form that TFDS takes."""
    if (name := config if isinstance(config, str) else config.name) not in parts:
        raise GaitavError(f"{dataset} has no part {name!r}; its parts are {', '.join(parts)}")
    return name


def array_feature(shape: tuple[int | None, ...], dtype: type) -> tfds.features.Tensor:
    """An array stored as raw bytes. The `Audio`, `Image` and `Video` features would need TensorFlow."""
    return tfds.features.Tensor(shape=shape, dtype=dtype, encoding=tfds.features.Encoding.BYTES)


class FingerprintedBuilder(tfds.core.GeneratorBasedBuilder, skip_registration=True):
    """A builder with one split, `everyone`: subjects are split later, once for each seed.

    A subclass gives `_info` (with `metadata=tfds.core.MetadataDict()` if it has notes to keep) and
    `_generate_examples()`, and raises its `VERSION` when what it generates from the same files changes.
    A prepared copy that does not match its checksum is removed when the builder is made, and so prepared again.

    Args:
      fingerprint: of all that the examples are made from. It names the cache's folder, so changed files never
        meet examples prepared from others.
      data_dir: TFDS's name for the cache's root; by default in `gaitav.io.cache.cache_dir()`.
    """

    VERSION = tfds.core.Version("1.0.0")

    _arguments: dict[str, Any]

    def __new__(cls, **arguments: Any) -> Self:
        builder = super().__new__(cls)
        builder._arguments = {
            name: Path(value).expanduser().absolute() if value and name.endswith("_dir") else value
            for name, value in arguments.items()
        }
        return builder

    def __reduce__(self) -> tuple[Any, ...]:
        """For a data loader's workers. TFDS would keep none of a subclass's arguments."""
        return functools.partial(type(self), **{**self._arguments, "data_dir": self._root.parent}), ()

    def __init__(self, *, fingerprint: str, data_dir: str | Path | None = None, **kwargs: Any) -> None:
        self.fingerprint = fingerprint
        self._root = Path(data_dir or cache_dir() / "datasets").expanduser().absolute() / fingerprint[:32]
        self._copy, self._checksum_file = self._root / self.name, self._root / f"{self.name}.sha256"
        with _quiet():
            if self._copy.exists():
                self._drop_if_damaged()  # first, because TFDS reads its JSON files at once
            super().__init__(data_dir=self._root, **{**kwargs, "file_format": "array_record"})

    def _lock(self) -> filelock.BaseFileLock:
        return filelock.FileLock(self._root / ".lock")  # a sweep's commands may all start at once

    def _checksum(self) -> bytes:
        return fingerprint_files(filter(Path.is_file, self._copy.rglob("*")), self._copy).encode()

    def _drop_if_damaged(self) -> None:
        with self._lock():
            stated = self._checksum_file.read_bytes() if self._checksum_file.exists() else None
            if self._copy.exists() and stated != self._checksum():
                shutil.rmtree(self._copy)

    def _split_generators(self, dl_manager: tfds.download.DownloadManager) -> dict[str, Any]:
        return {"everyone": self._generate_examples()}

    def is_prepared(self) -> bool:
        with _quiet():  # `tfds.data_source` asks first
            return super().is_prepared()

    def download_and_prepare(self, *, download_config: Any = None, **kwargs: Any) -> None:
        config = (download_config or tfds.download.DownloadConfig()).replace(try_download_gcs=False)
        self._root.mkdir(parents=True, exist_ok=True)
        with _quiet(), self._lock():
            if self.is_prepared() and config.download_mode == tfds.GenerateMode.REUSE_DATASET_IF_EXISTS:
                self.info.read_from_directory(self.data_dir)
            else:
                # It has no switch for its messages, and none for its bars that can be set back.
                with silent_thread():
                    super().download_and_prepare(download_config=config, **kwargs)
                write_atomically(self._checksum_file, self._checksum())

    def examples(self) -> Iterator[dict[str, Any]]:
        """Prepares the data set if need be, and yields its examples, shuffled, with text as `str`."""
        self.download_and_prepare()
        for example in self.as_data_source("everyone"):
            yield {name: _plain(value) for name, value in example.items()}


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    """TFDS warns of a cache that is still empty. The library never prints."""
    logger = logging.getLogger("absl")
    with _ONE_THREAD, contextlib.ExitStack() as restore:
        restore.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.ERROR)
        yield


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    return value.decode() if isinstance(value, bytes) else value
