"""What the builders of photos and clips share: one record a file, as it is encoded."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import tensorflow_datasets as tfds

from gaitav.io.fingerprint import fingerprint_content, fingerprint_value
from gaitav.io.listed_corpora import PARTS, file_of
from gaitav.io.recordings import Corpus, Recording, ends_of
from gaitav_datasets.base import FingerprintedBuilder, array_feature, part_configs, part_name

__all__ = ["ListedBuilder"]


class ListedBuilder(FingerprintedBuilder, skip_registration=True):
    """A subclass gives `_read`, `CREDIT` and `FACTS`. `config` is "all", the default, "train" or "test"."""

    BUILDER_CONFIGS: ClassVar = part_configs(PARTS)
    CREDIT: ClassVar[str]
    FACTS: ClassVar[tuple[str, ...]]  # of every recording
    _read: Callable[[str | Path | None, str], Corpus]

    def __init__(self, *, source_dir: str | Path | None = None, config: Any = None, **kwargs: Any) -> None:
        config = part_name(config or "all", PARTS, self.name)
        self._corpus = self._read(source_dir, config)
        contents = [
            (self._labels(each), fingerprint_content(file_of(each))) for each in self._corpus.recordings
        ]
        super().__init__(fingerprint=fingerprint_value([config, contents]), config=config, **kwargs)

    def corpus(self) -> Corpus:
        """Its recordings name the source's files, so nothing is prepared."""
        return self._corpus

    def _labels(self, recording: Recording) -> dict[str, Any]:
        name, subject, _ = recording
        low, high = ends_of(subject.age)
        texts = {"recording": name, "subject": subject.id, "gender": subject.gender, **recording.facts}
        return {
            **texts,
            "split": subject.labels["split"],
            "age": subject.age,
            "age_low": low,
            "age_high": high,
        }

    def _info(self) -> tfds.core.DatasetInfo:
        features = {
            **dict.fromkeys(("recording", "subject", "gender", "split", *self.FACTS), np.str_),
            **dict.fromkeys(("age", "age_low", "age_high"), np.float32),
            "encoded": array_feature((None,), np.uint8),
        }
        return tfds.core.DatasetInfo(
            builder=self,
            description=self._corpus.description,
            features=tfds.features.FeaturesDict(features),
            citation=self.CREDIT,
        )

    def _generate_examples(self) -> Iterator[tuple[str, dict[str, Any]]]:
        for recording in self._corpus.recordings:
            yield (
                recording.name,
                self._labels(recording) | {"encoded": np.fromfile(file_of(recording), np.uint8)},
            )
