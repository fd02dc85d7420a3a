"""What the builders of whole trials share: a trial's stretches and labels, and the download of an open corpus."""

import dataclasses
import inspect
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from gaitav.io import inertial
from gaitav.io.data_folders import source_folder
from gaitav.io.downloads import Download, downloaded
from gaitav.io.fingerprint import fingerprint_files, fingerprint_value
from gaitav.io.gait_trials import Listing, fingerprint_listing, motion_of, read_trials
from gaitav.io.inertial import Motion, Stretch
from gaitav.io.recordings import Recording
from gaitav_datasets.base import array_feature
from gaitav_datasets.gait import GaitBuilder

__all__ = ["TrialsBuilder"]


class TrialsBuilder(GaitBuilder, skip_registration=True):
    """Trials as they were recorded, with any standing, turns and gaps, in which models find the bouts.

    A subclass gives `position`, `_describe`, `_list` and `_read_trial`; and for an open corpus `DOWNLOAD`, with
    the `content` that `gaitav.io.gait_trials.fingerprint_listing` makes of its `COLUMNS`.

    Args:
      source_dir: the user's copy, which is read as it is. Without one, preparing an open corpus downloads it.
    """

    LABELS = ("height", "weight")
    DOWNLOAD: ClassVar[Download | None] = None
    COLUMNS: ClassVar[Sequence[int]]
    content: str
    _list: Callable[[Path], Listing]
    _read_trial: Callable[[Path], Motion]

    def __init__(self, *, source_dir: str | Path | None = None, **kwargs: Any) -> None:
        if source_dir is None and self.DOWNLOAD:
            self._listing, source = None, self.content
        else:
            self._listing = self._list(source_folder(source_dir, self.name))
            source = fingerprint_files(self._listing.files, self._listing.table.parent)
        # A corpus must be read as a user's file is read now, so a change in the readers prepares it again.
        readers = [Path(inspect.getfile(each)) for each in (self._read_trial, read_trials)]
        readers += Path(inspect.getfile(inertial)).parent.glob("*.py")
        super().__init__(fingerprint=fingerprint_value([source, fingerprint_files(readers)]), **kwargs)

    def _read(self) -> tuple[list[Recording], dict[str, str]]:
        listing = self._listing or self._list(self._download())
        self._place = listing.table.parent
        return read_trials(listing, self._read_trial)

    def _download(self) -> Path:
        assert self.DOWNLOAD
        return downloaded(
            self.DOWNLOAD,
            self._root.parent / "downloads" / self.name,
            lambda folder: fingerprint_listing(self._list(folder), self.COLUMNS) == self.content,
        )

    def _features(self) -> dict[str, Any]:
        return super()._features() | {
            "stretch_starts": array_feature((None,), np.float64),  # seconds since the first sample
            "stretch_ends": array_feature((None,), np.int64),  # rows of the signal
        }

    def _example(self, recording: Recording) -> dict[str, Any]:
        stretches = recording.inputs["gait"].stretches
        return super()._example(recording) | {
            "stretch_starts": np.array([each.start for each in stretches], np.float64),
            "stretch_ends": np.cumsum([len(each.signal) for each in stretches], dtype=np.int64),
        }

    def _recording(self, example: dict[str, Any]) -> Recording:
        parts = np.split(example["signal"], example["stretch_ends"][:-1])
        motion = motion_of(list(map(Stretch, example["stretch_starts"].tolist(), parts)))
        return dataclasses.replace(super()._recording(example), inputs={"gait": motion})
