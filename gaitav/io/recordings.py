"""The one data set type: subjects with any labels, and recordings with any modalities."""

import dataclasses
import hashlib
import math
import numbers
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from gaitav.errors import GaitavError

__all__ = [
    "ADULT_AGE",
    "AGE_BANDS",
    "GENDERS",
    "MAX_AGE",
    "SAMPLE_RATE",
    "Corpus",
    "Recording",
    "Subject",
    "fingerprint_recordings",
]

SAMPLE_RATE = 100
ADULT_AGE, MAX_AGE = 20, 120
AGE_BANDS = ("0-9", "10-19", "20-29", "30-39", "40-49", "50+")
GENDERS = {"f": "female", "female": "female", "m": "male", "male": "male"}


@dataclasses.dataclass(frozen=True, init=False)
class Subject:
    """`Subject("007", "F", 34, {"height": 170})`. A label that is None, NaN or "" is unknown, and left out."""

    id: str
    labels: Mapping[str, Any] = dataclasses.field(hash=False)  # by name in lower case
    corpus: str  # the same id in another corpus is another person

    def __init__(
        self,
        id: Any,
        gender: Any = "",
        age: Any = None,
        labels: Mapping[str, Any] | None = None,
        corpus: str = "",
    ) -> None:
        given = [("gender", gender), ("age", age), *(labels or {}).items()]
        known = {name.lower(): value for name, value in given if value == value and value not in (None, "")}
        if (gender := known.get("gender")) is not None:
            if (spelling := str(gender).strip().lower()) not in GENDERS:
                raise GaitavError(f"subject {id}: gender is {gender!r}, not female or male")
            known["gender"] = GENDERS[spelling]
        if (age := known.get("age")) is not None:
            if not isinstance(age, numbers.Real) or not 0 <= float(age) <= MAX_AGE:
                raise GaitavError(f"subject {id}: age is {age!r}, not a number of years up to {MAX_AGE}")
            known["age"] = float(age)
        vars(self).update(id=str(id), labels=known, corpus=corpus)

    @property
    def gender(self) -> str:
        return self.labels.get("gender", "")

    @property
    def age(self) -> float:
        return self.labels.get("age", math.nan)

    @property
    def age_group(self) -> str:
        return "teen" if self.age < ADULT_AGE else "adult" if self.age >= ADULT_AGE else ""

    @property
    def age_band(self) -> str:
        return AGE_BANDS[min(int(self.age // 10), len(AGE_BANDS) - 1)] if self.age_group else ""


@dataclasses.dataclass(frozen=True, eq=False)
class Recording:
    """What was recorded of one person on one occasion. It unpacks as `name, subject, signal`.

    Attributes:
      signal: a walk, as `[samples, channels]` at 100 Hz: Gx, Gy, Gz in rad/s, then Ax, Ay, Az in g; or the last
        three alone; or any other number of channels.
      inputs: under "voice", a waveform at 16 kHz, and under "face", a list of RGB images, or functions that load
        them. A `Path` stands for any of these, and for a sensor file under "gait". The file under "file" gives the
        modalities that it holds and the others lack.
      facts: such as the session or the condition.
    """

    name: str
    subject: Subject
    signal: Any = None
    inputs: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    facts: Mapping[str, str] = dataclasses.field(default_factory=dict)

    def __iter__(self) -> Iterator[Any]:
        return iter((self.name, self.subject, self.signal))


class Corpus(NamedTuple):
    description: str  # names the data in every output
    recordings: Sequence[Recording]
    excluded: Mapping[str, str] = {}  # recording's name -> why it was left out
    synthetic: bool = False
    # More recordings, which are never scored. Those of this corpus's subjects train where their subject does, and
    # those of another corpus's always.
    training_only: Sequence[Recording] = ()
    faults: Mapping[str, str] = {}  # a label's name -> why it cannot be a target
    facts: Mapping[str, Any] = {}  # what a paper's protocol needs to know of the corpus

    @property
    def subjects(self) -> list[Subject]:
        return sorted({recording.subject for recording in self.recordings}, key=lambda subject: subject.id)


def fingerprint_recordings(recordings: Sequence[Recording]) -> str:
    """The SHA-256 of the names, genders, ages and signals, however the files that held them were saved."""
    digest = hashlib.sha256()
    for name, subject, signal in recordings:
        digest.update(f"{name}|{subject.id}|{subject.gender}|{subject.age:g}|{np.shape(signal)}".encode())
        digest.update(np.asarray(signal, "<f4").tobytes())
    return digest.hexdigest()
