"""What the gait builders share: their features, and the way from examples back to a corpus."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import tensorflow_datasets as tfds

from gaitav.errors import GaitavError
from gaitav.io.recordings import AgeBand, Corpus, Recording, Subject
from gaitav_datasets.base import FingerprintedBuilder, array_feature

__all__ = ["GaitBuilder"]


class GaitBuilder(FingerprintedBuilder, skip_registration=True):
    """A subclass gives `position`, `_describe` and `_read`."""

    VERSION = tfds.core.Version("1.1.0")
    LABELS: ClassVar[tuple[str, ...]] = ()  # the subjects' numbers beside their age; NaN where unknown
    channels = 6
    synthetic = False
    position: str  # of the sensor on the body
    _place: Path  # of the files, for messages

    def corpus(self) -> Corpus:
        """All recordings in order of name, prepared first if need be."""
        recordings = list(map(self._recording, self.examples()))
        recordings.sort(key=lambda recording: recording.name)
        return Corpus(self._describe(), recordings, self.info.metadata["excluded"], self.synthetic)

    def _describe(self) -> str:
        raise NotImplementedError

    def _read(self) -> tuple[list[Recording], dict[str, str]]:
        """The recordings, and the reason for leaving out each of the others."""
        raise NotImplementedError

    def _features(self) -> dict[str, Any]:
        return {
            **dict.fromkeys(("recording", "subject", "gender", "position"), np.str_),
            **dict.fromkeys(("age", *self.LABELS), np.float32),
            "signal": array_feature((None, self.channels), np.float32),
        }

    def _example(self, recording: Recording) -> dict[str, Any]:
        name, subject, signal = recording
        return {
            "recording": name,
            "subject": subject.id,
            "gender": subject.gender,
            "position": self.position,
            **{label: subject.labels.get(label, np.nan) for label in ("age", *self.LABELS)},
            "signal": signal,
        }

    def _recording(self, example: dict[str, Any]) -> Recording:
        labels = {label: round(example[label], 3) for label in self.LABELS}  # as written, before float32
        age = self.info.metadata.get("age_bands", {}).get(example["subject"], example["age"])
        subject = Subject(example["subject"], example["gender"], age, labels, self.name)
        return Recording(
            example["recording"], subject, example["signal"], facts={"position": example["position"]}
        )

    def _info(self) -> tfds.core.DatasetInfo:
        return tfds.core.DatasetInfo(
            builder=self,
            description=self._describe(),
            features=tfds.features.FeaturesDict(self._features()),
            metadata=tfds.core.MetadataDict(),
        )

    def _split_generators(self, dl_manager: tfds.download.DownloadManager) -> dict[str, Any]:
        # Read here, because TFDS wraps what a generator raises in a message of its own.
        recordings, excluded = self._read()
        if not recordings:
            name, reason = next(iter(excluded.items()))
            raise GaitavError(f"{self._place}: no usable recording ({name}: {reason})")
        self.info.metadata["excluded"] = excluded
        self.info.metadata["age_bands"] = {  # an example holds only the middle
            subject.id: str(subject.age) for _, subject, _ in recordings if isinstance(subject.age, AgeBand)
        }
        return {"everyone": self._generate_examples(recordings)}

    def _generate_examples(self, recordings: list[Recording]) -> Iterator[tuple[str, dict[str, Any]]]:
        return ((recording.name, self._example(recording)) for recording in recordings)
