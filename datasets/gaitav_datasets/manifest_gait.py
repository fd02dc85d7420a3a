"""The walks of a user's own manifest."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from gaitav.errors import GaitavError, naming
from gaitav.io.fingerprint import fingerprint_value
from gaitav.io.inertial import Hints, read_motion
from gaitav.io.manifest import fingerprint_manifest, read_manifest
from gaitav.io.recordings import Corpus, Recording, piece_names
from gaitav.pipeline.sources import row_sources
from gaitav.pipeline.walks import chosen_walks
from gaitav_datasets.gait import GaitBuilder

__all__ = ["ManifestGait"]


class ManifestGait(GaitBuilder):
    """Each walking bout of the `gait` column's files is a recording, named `FILE`, or `FILE#2` among several.

    Args:
      manifest: its path.
      hints: for sensor files that are ambiguous.
    """

    def __init__(self, *, manifest: str | Path, hints: Hints | None = None, **kwargs: Any) -> None:
        self._manifest, self._hints = read_manifest(manifest), hints or Hints()
        self._place = self._manifest.path
        self._entries = {
            name: (entry.subject, entry.files[column])
            for entry in self._manifest.entries
            for column, name in entry.names.items()
            if column == "gait" or (column == "file" and row_sources(entry.files)[0].keys() <= {"gait"})
        }
        if not self._entries:
            raise GaitavError(f"{manifest}: no files in a column named gait")
        self.synthetic = self._manifest.synthetic
        contents = fingerprint_manifest(self._manifest, ignored=("audio", "image", "video"))
        super().__init__(fingerprint=fingerprint_value([contents, vars(self._hints)]), **kwargs)

    def corpus(self) -> Corpus:
        """With six channels if every file has a gyroscope, and otherwise with three."""
        corpus = super().corpus()
        # One object for a missing age, since NaN equals nothing else, and subjects are compared.
        subjects = {
            r.subject.id: r.subject._replace(age=math.nan)
            for r in corpus.recordings
            if math.isnan(r.subject.age)
        }
        lacking = sum(not each.signal[:, :3].any() for each in corpus.recordings)
        recordings = [
            Recording(name, subjects.get(subject.id, subject), signal[:, 3:] if lacking else signal)
            for name, subject, signal in corpus.recordings
        ]
        remark = f", without gyroscopes, as {lacking} walks have none" if lacking else ""
        return corpus._replace(description=corpus.description + remark, recordings=recordings)

    def _describe(self) -> str:
        return self._manifest.description

    def _read(self) -> tuple[list[Recording], dict[str, str]]:
        recordings, excluded = [], {}
        for name, (subject, path) in self._entries.items():
            try:
                if not subject.gender and math.isnan(subject.age):
                    raise GaitavError("unlabelled: the subject has neither gender nor age")
                with naming(path):
                    walks = chosen_walks(read_motion(path, self._hints))
            except GaitavError as error:
                excluded[name] = str(error).removeprefix(f"{path}: ")
                continue
            for piece, (_, signal) in zip(piece_names(name, len(walks)), walks, strict=True):
                padded = np.pad(signal, [(0, 0), (6 - signal.shape[1], 0)])
                recordings.append(Recording(piece, subject, padded))
        return recordings, excluded
