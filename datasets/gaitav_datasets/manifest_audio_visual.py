"""The voices and faces of a user's own manifest."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gaitav.io.manifest import fingerprint_manifest, read_manifest
from gaitav.io.takes import Corpus, Media, Source
from gaitav.audio_visual.sessions import list_takes
from gaitav_datasets.audio_visual import FolderBuilder

__all__ = ["ManifestAudioVisual"]

_FOR_TRAINING = " (training)"


class ManifestAudioVisual(FolderBuilder):
    """A take for each row, named `SUBJECT#1` and so on. `gaitav.audio_visual.sessions` deals them into sessions."""

    DESCRIPTION = "A manifest's voices and faces."

    def __init__(self, *, manifest: str | Path, **kwargs: Any) -> None:
        self._manifest = read_manifest(manifest)
        fingerprint_manifest(self._manifest, ignored=("gait",))  # refuses one file under two subjects
        self.synthetic = self._manifest.synthetic
        self._takes, self._has_sessions = list_takes(self._manifest)
        super().__init__(source_dir=self._manifest.path.parent, **kwargs)

    def _list(self, folder: Path) -> list[Source]:
        return self._takes

    def corpus(self) -> Corpus:
        corpus = (
            super()
            .corpus()
            ._replace(name=str(self._manifest.path), description=f"{self._manifest.description}.")
        )
        if self._has_sessions:
            return corpus

        def media() -> Iterator[tuple[str, Media]]:
            return ((name + use, each) for name, each in self._media() for use in ("", _FOR_TRAINING))

        # Any take may train or be tested, as a draw decides for its subject.
        training = [
            each._replace(name=each.name + _FOR_TRAINING, session="train") for each in self.recordings
        ]
        return corpus._replace(
            description=f"{corpus.description} Some subjects have one session only, so none is known from training.",
            recordings=[*self.recordings, *training],
            media=media,
            disjoint=True,
        )
