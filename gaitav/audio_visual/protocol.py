"""The paper's Table 1: who trains, who tunes and who is tested."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gaitav.errors import GaitavError
from gaitav.evaluation.splits import stratified_split
from gaitav.io.audio_visual_files import CONDITIONS
from gaitav.io.recordings import Corpus, Recording

__all__ = ["EITHER", "ROLES", "Draw", "check_corpus", "conditions_of", "draw_subjects", "role_mask", "serves"]

ROLES = ("train", "development", "test")
EITHER = "either"  # the session of a take that trains or is tested, as a draw decides for its subject

_TRAIN_SHARE = 26 / 52
_DEVELOPMENT_SHARE = 16 / 52
# A known and an unknown subject for each of development and test.
_MIN_SUBJECTS_A_GENDER = 4


class Draw(NamedTuple):
    """Everyone is in `development` or `test`. Those also in `train`, by another session, are known."""

    seed: int
    train: tuple[str, ...]
    development: tuple[str, ...]
    test: tuple[str, ...]


def serves(recording: Recording, session: str, condition: str = "controlled") -> bool:
    return recording.facts["session"] in (session, EITHER) and recording.facts["condition"] == condition


def conditions_of(recordings: Sequence[Recording]) -> list[str]:
    return [name for name in CONDITIONS if any(r.facts["condition"] == name for r in recordings)]


def check_corpus(corpus: Corpus, place: str) -> None:
    """Refuses a corpus that cannot fill the protocol, naming it as `place`."""
    people = {(recording.subject.id, recording.subject.gender) for recording in corpus.recordings}
    subjects, genders = Counter(id for id, _ in people), Counter(gender for _, gender in people)
    if both := sorted(subject for subject, count in subjects.items() if count > 1):
        raise GaitavError(f"{place}: subject {both[0]} is both female and male")
    if min(women := genders["female"], men := genders["male"]) < _MIN_SUBJECTS_A_GENDER:
        problem = "too few subjects" if women and men else "one gender only"
        raise GaitavError(
            f"{place}: {problem} ({women} female, {men} male); "
            f"the protocol needs at least {_MIN_SUBJECTS_A_GENDER} of each"
        )
    tests = [("test", condition) for condition in conditions_of(corpus.recordings)]
    for session, condition in [("train", "controlled"), ("test", "controlled"), *tests]:
        present = {r.subject.id for r in corpus.recordings if serves(r, session, condition)}
        if missing := subjects.keys() - present:
            raise GaitavError(
                f"{place}: subject {min(missing)} has no {condition} recording in the {session} session; "
                "complete the copy, or take that subject out of it"
            )


def draw_subjects(recordings: Sequence[Recording], seed: int) -> Draw:
    """Half of each gender trains. Of the known and the unknown of each gender, 16 in 52 go to development.

    Where the sessions share their takes, the known are left out of development and test.
    """
    disjoint = any(recording.facts["session"] == EITHER for recording in recordings)
    genders = {recording.subject.id: recording.subject.gender for recording in recordings}
    known = stratified_split(genders, seed, _TRAIN_SHARE)
    strata = {subject: f"{gender} {known[subject]}" for subject, gender in genders.items()}
    tuning = stratified_split(strata, seed, _DEVELOPMENT_SHARE)
    tuning = {subject: side for subject, side in tuning.items() if not disjoint or known[subject] != "train"}

    def members(split: dict[str, str], side: str) -> tuple[str, ...]:
        return tuple(subject for subject in split if split[subject] == side)

    return Draw(seed, members(known, "train"), members(tuning, "train"), members(tuning, "test"))


def role_mask(
    recordings: Sequence[Recording], draw: Draw, role: str, condition: str = "controlled"
) -> np.ndarray:
    """Which recordings serve in one of `ROLES` for a condition. Training is always controlled."""
    wanted = ("train", "controlled") if role == "train" else ("test", condition)
    subjects = set(getattr(draw, role))
    return np.array([r.subject.id in subjects and serves(r, *wanted) for r in recordings])
