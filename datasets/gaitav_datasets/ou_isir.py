"""The user's own copy of the OU-ISIR inertial gait database."""

import dataclasses
from collections.abc import Iterable
from pathlib import Path
from typing import Any, ClassVar

from gaitav.io import ou_isir
from gaitav.io.data_folders import source_folder
from gaitav.io.fingerprint import fingerprint_files
from gaitav.io.recordings import Corpus, Recording
from gaitav_datasets.base import part_configs, part_name
from gaitav_datasets.gait import GaitBuilder

__all__ = ["OuIsir"]


class OuIsir(GaitBuilder):
    """One config for each part and sensor position. Without one, the best that the copy allows.

    Args:
      source_dir: the folder that holds `Protocols/`.
      config: a name from `gaitav.io.ou_isir.PARTS`.
    """

    BUILDER_CONFIGS: ClassVar = part_configs(ou_isir.PARTS)

    def __init__(self, *, source_dir: str | Path | None = None, config: Any = None, **kwargs: Any) -> None:
        self._source = ou_isir.find_root(source_folder(source_dir, "ou_isir"))
        config = part_name(config or ou_isir.default_part(self._source), ou_isir.PARTS, self.name)
        self._part = ou_isir.PARTS[config]
        self.position = self._part.position
        self._place = self._source / self._part.folder
        self.channels = 6 if self._part.has_gyroscope else 3
        fingerprint = fingerprint_files(ou_isir.source_files(self._source, self._part), self._source)
        super().__init__(fingerprint=fingerprint, config=config, **kwargs)

    def corpus_with(self, training_parts: Iterable[str] | None = None, model: str = "best") -> Corpus:
        """`corpus()`, with these parts as its `training_only` walks.

        By default they are the same sensor's walks on slopes for the model `best`, and none for another.
        """
        if training_parts is None:
            training_parts = ou_isir.slope_parts(self._source, self._part) if model == "best" else ()
        more = []
        for name in sorted(set(training_parts) - {self.builder_config.name}):
            part = OuIsir(source_dir=self._source, config=name, data_dir=self._root.parent).corpus()
            more += [dataclasses.replace(each, name=f"{name}/{each.name}") for each in part.recordings]
        return self.corpus()._replace(training_only=more)

    def _describe(self) -> str:
        return f"OU-ISIR inertial gait database, {self._part.description}"

    def _read(self) -> tuple[list[Recording], dict[str, str]]:
        return ou_isir.read_part(self._source, self._part)
