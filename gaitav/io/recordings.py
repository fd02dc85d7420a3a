"""The one data set type: subjects with any labels, and recordings with any modalities."""

import dataclasses
import functools
import hashlib
import math
import numbers
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from gaitav.errors import GaitavError, naming

__all__ = [
    "ADULT_AGE",
    "AGE_BANDS",
    "GENDERS",
    "MAX_AGE",
    "SAMPLE_RATE",
    "AgeBand",
    "Corpus",
    "Groups",
    "Recording",
    "Subject",
    "ends_of",
    "fingerprint_recordings",
]

SAMPLE_RATE = 100
ADULT_AGE, MAX_AGE = 20, 120
AGE_BANDS = ("0-9", "10-19", "20-29", "30-39", "40-49", "50+")
GENDERS = {"f": "female", "female": "female", "m": "male", "male": "male"}
# An open band ends here and not at MAX_AGE: few people are older, and "70+" would have its middle at 95.
_OPEN_END = 89
_DECADES = ("twenties", "thirties", "forties", "fifties", "sixties", "seventies", "eighties", "nineties")
_NAMED_BANDS = {"teens": (13, 19), "fourties": (40, 49)} | {  # so spelled in Common Voice
    name: (10 * tens, 10 * tens + 9) for tens, name in enumerate(_DECADES, start=2)
}


class AgeBand(float):
    """An age that is known to lie from `low` to `high`, in whole years, both included.

    As a number it is the middle: `AgeBand(20, 29) == 24.5`. It prints as `20-29`. Equal bands have equal ends.
    """

    low: int
    high: int

    def __new__(cls, low: int, high: int) -> "AgeBand":
        if not 0 <= low <= high <= MAX_AGE or low % 1 or high % 1:
            raise GaitavError(
                f"the age band {low}-{high} must run upwards in whole years, from 0 to {MAX_AGE}"
            )
        band = super().__new__(cls, (low + high) / 2)
        band.low, band.high = int(low), int(high)
        return band

    @classmethod
    @functools.lru_cache(maxsize=1024)  # a table repeats a few texts
    def parse(cls, text: str) -> "AgeBand | None":
        """From such as `20-29`, `20 to 29`, `20s`, `twenties`, `under 18` or `70+`. None for any other text.

        An open band runs to 89, or for ten years if that is later. `more than 70` includes 70, as it follows `60-69`.
        """
        text = re.sub(r"\s+|(?<![a-z])(years?( old)?|yrs?|y)\b", "", text.lower())
        if text in _NAMED_BANDS:
            return cls(*_NAMED_BANDS[text])
        if not (years := [int(digits) for digits in re.findall(r"\d{1,3}", text)]):
            return None
        form, first = re.sub(r"\d{1,3}", "#", text), years[0]
        if re.fullmatch(r"#([-\u2010-\u2015\u2212]|to)#", form):
            return cls(*years)
        if re.fullmatch(r"#['\u2019]?s", form) and first % 10 == 0:
            return cls(first, first + 9)
        if re.fullmatch(r"(<|under|lessthan)#", form):
            return cls(0, max(first - 1, 0))
        if re.fullmatch(r"#(\+|(and|or)(over|older|more|above))|(>=?|\u2265|over|morethan)#", form):
            return cls(first, min(max(_OPEN_END, first + 9), MAX_AGE))
        return None

    def __repr__(self) -> str:
        return f"{self.low}-{self.high}"

    def __eq__(self, other: object) -> bool:
        return str(self) == str(other) if isinstance(other, AgeBand) else float(self) == other

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = float.__hash__

    def __reduce__(self) -> tuple[Any, ...]:
        return AgeBand, (self.low, self.high)


def ends_of(number: float) -> tuple[float, float]:
    """A band's lowest and highest year, or any other number twice."""
    return (float(number.low), float(number.high)) if isinstance(number, AgeBand) else (number, number)


@dataclasses.dataclass(frozen=True, init=False)
class Subject:
    """`Subject("007", "F", 34, {"height": 170})`. A label that is None, NaN or "" is unknown, and left out.

    The age may be an `AgeBand`, or its text, such as "20-29" or "70+".
    """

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
            with naming(f"subject {id}"):
                known["age"] = _checked_age(age)
        vars(self).update(id=str(id), labels=known, corpus=corpus)

    @property
    def gender(self) -> str:
        return self.labels.get("gender", "")

    @property
    def age(self) -> float:
        return self.labels.get("age", math.nan)

    @property
    def age_group(self) -> str:
        low, high = ends_of(self.age)
        return "teen" if high < ADULT_AGE else "adult" if low >= ADULT_AGE else ""

    @property
    def age_band(self) -> str:
        """The one of `AGE_BANDS` that holds the age, or the whole of its band."""
        if not self.age_group:
            return ""
        first, last = (AGE_BANDS[min(int(end // 10), len(AGE_BANDS) - 1)] for end in ends_of(self.age))
        return first if first == last else ""


def _checked_age(age: Any) -> float:
    if isinstance(band := AgeBand.parse(age) if isinstance(age, str) else age, AgeBand):
        return band
    if not isinstance(age, numbers.Real) or not 0 <= float(age) <= MAX_AGE:
        raise GaitavError(f"age is {age!r}, not a number of years up to {MAX_AGE} or a band such as 20-29")
    return float(age)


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

    @property
    def groups(self) -> dict[str, "Groups"]:
        """By a subject's id."""
        return {
            each.subject.id: Groups(each.subject.gender, each.subject.age_band, each.facts.get("origin", ""))
            for each in self.recordings
        }


class Groups(NamedTuple):
    """Those that a subject's errors are reported in. What is unknown is empty."""

    gender: str
    age_band: str
    origin: str = ""


def fingerprint_recordings(recordings: Sequence[Recording]) -> str:
    """The SHA-256 of the names, genders, ages and signals, however the files that held them were saved."""
    digest = hashlib.sha256()
    for name, subject, signal in recordings:
        age = subject.age if isinstance(subject.age, AgeBand) else f"{subject.age:g}"
        digest.update(f"{name}|{subject.id}|{subject.gender}|{age}|{np.shape(signal)}".encode())
        digest.update(np.asarray(signal, "<f4").tobytes())
    return digest.hexdigest()
