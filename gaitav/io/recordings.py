"""Labelled inertial recordings, as every gait reader gives them."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from gaitav.io.fingerprint import fingerprint_value

__all__ = [
    "ADULT_AGE",
    "AGE_BANDS",
    "SAMPLE_RATE",
    "Corpus",
    "Recording",
    "Subject",
    "file_name",
    "fingerprint_corpus",
    "fingerprint_recordings",
    "piece_names",
]

SAMPLE_RATE = 100
ADULT_AGE = 20
AGE_BANDS = ("0-9", "10-19", "20-29", "30-39", "40-49", "50+")


class Subject(NamedTuple):
    id: str
    gender: str  # "female" or "male", or "" if unknown
    age: float  # years, or `math.nan`

    @property
    def age_group(self) -> str:
        return "teen" if self.age < ADULT_AGE else "adult" if self.age >= ADULT_AGE else ""

    @property
    def stratum(self) -> str:
        """What splits and folds keep in proportion."""
        return f"{self.gender} {self.age_group}"

    @property
    def age_band(self) -> str:
        return AGE_BANDS[min(int(self.age // 10), len(AGE_BANDS) - 1)] if self.age_group else ""


class Recording(NamedTuple):
    name: str
    subject: Subject
    # [samples, channels] at 100 Hz: Gx, Gy, Gz in rad/s, then Ax, Ay, Az in g, or the last three alone.
    signal: np.ndarray


class Corpus(NamedTuple):
    description: str  # names the data in every output
    recordings: Sequence[Recording]
    excluded: Mapping[str, str] = {}  # recording's name -> why it was left out
    synthetic: bool = False
    # More walks, such as other sensors', that a model may train on if their subject trains. They are never scored.
    training_only: Sequence[Recording] = ()

    @property
    def subjects(self) -> list[Subject]:
        return sorted({recording.subject for recording in self.recordings})


def piece_names(file: str, count: int) -> list[str]:
    """The names of the recordings that one file gives: its own, or `FILE#1`, `FILE#2` and so on."""
    return [f"{file}#{number + 1}" for number in range(count)] if count > 1 else [file]


def file_name(recording: Recording) -> str:
    """Undoes `piece_names`."""
    return re.sub(r"#\d+$", "", recording.name)


def fingerprint_recordings(recordings: Sequence[Recording]) -> str:
    """The SHA-256 of the names, labels and samples, however the files that held them were saved."""
    digest = hashlib.sha256()
    for name, subject, signal in recordings:
        digest.update(f"{name}|{subject.id}|{subject.gender}|{subject.age:g}|{signal.shape}".encode())
        digest.update(signal.astype("<f4").tobytes())
    return digest.hexdigest()


def fingerprint_corpus(corpus: Corpus) -> str:
    """Of every walk that a model may train on."""
    return fingerprint_value(
        [fingerprint_recordings(each) for each in (corpus.recordings, corpus.training_only)]
    )
