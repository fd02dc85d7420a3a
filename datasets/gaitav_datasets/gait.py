"""What the gait builders share: their features, and the way from examples back to a corpus."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow_datasets as tfds

from gaitav.errors import GaitavError
from gaitav.io.recordings import Corpus, Recording, Subject
from gaitav_datasets.base import FingerprintedBuilder, array_feature

__all__ = ["GaitBuilder"]


class GaitBuilder(FingerprintedBuilder, skip_registration=True):
    """A subclass gives `_describe` and `_read`."""

    channels = 6
    synthetic = False
    _place: Path  # of the files, for messages

    def corpus(self) -> Corpus:
        """All recordings in order of name, prepared first if need be."""
        recordings = [
            Recording(
                row["recording"],
                Subject(row["subject"], row["gender"], row["age"], corpus=self.name),
                row["signal"],
            )
            for row in self.examples()
        ]
        recordings.sort(key=lambda recording: recording.name)
        return Corpus(self._describe(), recordings, self.info.metadata["excluded"], self.synthetic)

    def _describe(self) -> str:
        raise NotImplementedError

    def _read(self) -> tuple[list[Recording], dict[str, str]]:
        """The recordings, and the reason for leaving out each of the others."""
        raise NotImplementedError

    def _info(self) -> tfds.core.DatasetInfo:
        features = {
            "recording": np.str_,
            "subject": np.str_,
            "gender": np.str_,
            "age": np.float32,
            "signal": array_feature((None, self.channels), np.float32),
        }
        return tfds.core.DatasetInfo(
            builder=self,
            description=self._describe(),
            features=tfds.features.FeaturesDict(features),
            metadata=tfds.core.MetadataDict(),
        )

    def _split_generators(self, dl_manager: tfds.download.DownloadManager) -> dict[str, Any]:
        # Read here, because TFDS wraps what a generator raises in a message of its own.
        recordings, excluded = self._read()
        if not recordings:
            name, reason = next(iter(excluded.items()))
            raise GaitavError(f"{self._place}: no usable recording ({name}: {reason})")
        self.info.metadata["excluded"] = excluded
        return {"everyone": self._generate_examples(recordings)}

    def _generate_examples(self, recordings: list[Recording]) -> Iterator[tuple[str, dict[str, Any]]]:
        for name, subject, signal in recordings:
            yield (
                name,
                {
                    "recording": name,
                    "subject": subject.id,
                    "gender": subject.gender,
                    "age": subject.age,
                    "signal": signal,
                },
            )
