"""What the audio-visual builders share: one record a take, with its sound and up to five pictures."""

import functools
import io
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import tensorflow_datasets as tfds
from PIL import Image

from gaitav.io.audio_visual_files import Source, load_source, shrunk
from gaitav.io.data_folders import source_folder
from gaitav.io.fingerprint import fingerprint_files, fingerprint_value
from gaitav.io.recordings import Corpus, Recording, Subject
from gaitav_datasets.base import FingerprintedBuilder, array_feature

__all__ = ["AudioVisualBuilder", "FolderBuilder"]

_JPEG_QUALITY = 95
_LABELS = ("name", "subject", "male", "session", "condition")
_READING = threading.Lock()  # loaders are called from many threads, and the first one prepares the cache


class AudioVisualBuilder(FingerprintedBuilder, skip_registration=True):
    """A subclass gives `DESCRIPTION` and `_sources`. `corpus()` is what an experiment takes."""

    VERSION = tfds.core.Version("2.0.0")
    DESCRIPTION: ClassVar[str]
    synthetic = False
    _sources: Sequence[Source]
    _records: Any = None

    def corpus(self) -> Corpus:
        """Nothing is decoded until an input is first asked for."""
        recordings = []
        for index, source in enumerate(self._sources):
            loaders = zip(("voice", "face"), (self._voice, self._face), self._holds(source), strict=True)
            inputs = {modality: functools.partial(load, index) for modality, load, held in loaders if held}
            subject = Subject(source.subject, "male" if source.male else "female", corpus=self.name)
            facts = {"session": source.session, "condition": source.condition}
            recordings.append(Recording(source.name, subject, None, inputs, facts))
        return Corpus(self.DESCRIPTION, recordings, synthetic=self.synthetic, facts=self._facts())

    def _facts(self) -> dict[str, Any]:
        return {"fingerprint": self.fingerprint}

    def _holds(self, source: Source) -> tuple[bool, bool]:
        return bool(source.sound_file), bool(source.images or source.video)

    def _load(self, index: int) -> tuple[np.ndarray, list[np.ndarray]]:
        return load_source(self._sources[index])

    def _info(self) -> tfds.core.DatasetInfo:
        features = {
            **{name: tfds.features.Text() for name in _LABELS},
            "male": tfds.features.Scalar(np.bool_),
            "waveform": array_feature((None,), np.float32),
            "jpegs": array_feature((None,), np.uint8),
            "jpeg_ends": array_feature((None,), np.int64),
        }
        return tfds.core.DatasetInfo(
            builder=self,
            description=self.DESCRIPTION,
            features=tfds.features.FeaturesDict(features),
            disable_shuffling=True,  # so that a take's record is found by its index
        )

    def _generate_examples(self) -> Iterator[tuple[int, dict[str, Any]]]:
        for index, source in enumerate(self._sources):
            waveform, images = self._load(index)
            jpegs = [_as_jpeg(image) for image in images]
            content = {
                "waveform": waveform,
                "jpegs": np.frombuffer(b"".join(jpegs), np.uint8),
                "jpeg_ends": np.cumsum([len(jpeg) for jpeg in jpegs], dtype=np.int64),
            }
            yield index, {name: getattr(source, name) for name in _LABELS} | content

    def _record(self, index: int) -> dict[str, Any]:
        with _READING:
            if self._records is None:
                self.download_and_prepare()
                self._records = self.as_data_source("everyone")
            return self._records[index]

    def _voice(self, index: int) -> np.ndarray:
        return self._record(index)["waveform"]

    def _face(self, index: int) -> list[np.ndarray]:
        record = self._record(index)
        jpegs = np.split(record["jpegs"], record["jpeg_ends"])[:-1]
        return [np.array(Image.open(io.BytesIO(jpeg.tobytes()), formats=["JPEG"])) for jpeg in jpegs]


class FolderBuilder(AudioVisualBuilder, skip_registration=True):
    """A corpus in the user's `source_dir`. A subclass gives `_list`."""

    SOUNDS: ClassVar[tuple] = ()  # for simulated conditions: a fact's name, and its files in the folder

    def __init__(self, *, source_dir: str | Path | None = None, **kwargs: Any) -> None:
        self.folder = source_folder(source_dir, self.name)
        self._sources = self._list(self.folder)
        contents = [(source[: len(_LABELS)], fingerprint_files(source.files)) for source in self._sources]
        super().__init__(fingerprint=fingerprint_value(contents), **kwargs)

    def _list(self, folder: Path) -> list[Source]:
        raise NotImplementedError

    def _facts(self) -> dict[str, Any]:
        sounds = {fact: tuple(self.folder / name for name in names) for fact, names in self.SOUNDS}
        return super()._facts() | sounds | {"place": f"{self.name} in {self.folder}"}


def _as_jpeg(pixels: np.ndarray) -> bytes:
    jpeg = io.BytesIO()
    Image.fromarray(shrunk(pixels)).save(jpeg, "JPEG", quality=_JPEG_QUALITY, subsampling="4:4:4")
    return jpeg.getvalue()
