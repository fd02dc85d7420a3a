"""What the audio-visual builders share: one record a take, with its sound and up to five pictures."""

import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import tensorflow_datasets as tfds
from PIL import Image

from gaitav.io.fingerprint import fingerprint_files, fingerprint_value
from gaitav.io.takes import Corpus, Media, Recording, Source, load_media, usual_modalities
from gaitav_datasets.base import FingerprintedBuilder, array_feature, source_folder

__all__ = ["AudioVisualBuilder", "FolderBuilder"]

# Raw frames of a full corpus would fill 20 GB, and a face is cropped to 64x80 in the end.
_MAX_SHORTER_SIDE = 480
_JPEG_QUALITY = 95


class AudioVisualBuilder(FingerprintedBuilder, skip_registration=True):
    """A subclass gives `DESCRIPTION`, `recordings` and `_load`. `corpus()` is what an experiment takes."""

    DESCRIPTION: ClassVar[str]
    recordings: Sequence[Recording]
    synthetic = False

    def _load(self, index: int) -> Media:
        raise NotImplementedError

    def _info(self) -> tfds.core.DatasetInfo:
        text = {name: tfds.features.Text() for name in ("name", "subject", "session", "condition")}
        features = {
            **text,
            "male": tfds.features.Scalar(np.bool_),
            "waveform": array_feature((None,), np.float32),
            "jpegs": array_feature((None,), np.uint8),
            "jpeg_ends": array_feature((None,), np.int64),
        }
        return tfds.core.DatasetInfo(
            builder=self, description=self.DESCRIPTION, features=tfds.features.FeaturesDict(features)
        )

    def _generate_examples(self) -> Iterator[tuple[str, dict[str, Any]]]:
        for index, recording in enumerate(self.recordings):
            media = self._load(index)
            jpegs = [_as_jpeg(image) for image in media.images]
            content = {
                "waveform": media.waveform,
                "jpegs": np.frombuffer(b"".join(jpegs), np.uint8),
                "jpeg_ends": np.cumsum([len(jpeg) for jpeg in jpegs], dtype=np.int64),
            }
            yield recording.name, {**recording._asdict(), **content}

    def _media(self) -> Iterator[tuple[str, Media]]:
        for example in self.examples():
            jpegs = np.split(example["jpegs"], example["jpeg_ends"])[:-1]
            images = [np.array(Image.open(io.BytesIO(jpeg.tobytes()), formats=["JPEG"])) for jpeg in jpegs]
            yield example["name"], Media(example["waveform"], images)

    def corpus(self) -> Corpus:
        return Corpus(
            self.name,
            self.DESCRIPTION,
            self.fingerprint,
            self.recordings,
            self._media,
            synthetic=self.synthetic,
        )


class FolderBuilder(AudioVisualBuilder, skip_registration=True):
    """A corpus in the user's `source_dir`. A subclass gives `_list`."""

    def __init__(self, *, source_dir: str | Path | None = None, **kwargs: Any) -> None:
        self.folder = source_folder(source_dir, self.name)
        self._sources = self._list(self.folder)
        self.recordings = [source.recording for source in self._sources]
        contents = [(source.recording, fingerprint_files(source.files)) for source in self._sources]
        super().__init__(fingerprint=fingerprint_value(contents), **kwargs)

    def _list(self, folder: Path) -> list[Source]:
        raise NotImplementedError

    def _load(self, index: int) -> Media:
        return load_media(self._sources[index])

    def corpus(self) -> Corpus:
        return (
            super()
            .corpus()
            ._replace(name=f"{self.name} in {self.folder}", modalities=usual_modalities(self._sources))
        )


def _as_jpeg(pixels: np.ndarray) -> bytes:
    image = Image.fromarray(pixels)
    side = round(max(image.size) * _MAX_SHORTER_SIDE / min(image.size))
    image.thumbnail((side, side))
    jpeg = io.BytesIO()
    image.save(jpeg, "JPEG", quality=_JPEG_QUALITY, subsampling="4:4:4")
    return jpeg.getvalue()
