"""The paper's Table 1: who trains, who tunes and who is tested."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gaitav.errors import GaitavError
from gaitav.evaluation.splits import stratified_split
from gaitav.io.takes import Corpus, Recording

__all__ = ["ROLES", "Draw", "check_corpus", "draw_subjects", "role_mask"]

ROLES = ("train", "development", "test")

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


def check_corpus(corpus: Corpus) -> None:
    """Refuses a corpus that cannot fill the protocol, before any of it is decoded."""
    people = {(recording.subject, recording.male) for recording in corpus.recordings}
    subjects = Counter(subject for subject, _ in people)
    if both := sorted(subject for subject, count in subjects.items() if count > 1):
        raise GaitavError(f"{corpus.name}: subject {both[0]} is both female and male")
    men = sum(male for _, male in people)
    women = len(people) - men
    if min(women, men) < _MIN_SUBJECTS_A_GENDER:
        problem = "too few subjects" if women and men else "one gender only"
        raise GaitavError(
            f"{corpus.name}: {problem} ({women} female, {men} male); "
            f"the protocol needs at least {_MIN_SUBJECTS_A_GENDER} of each"
        )
    present = {(r.subject, r.session, r.condition) for r in corpus.recordings}
    needed = {("train", "controlled"), ("test", "controlled")} | {part[1:] for part in present}
    if missing := sorted({(subject, *part) for subject in subjects for part in needed} - present):
        subject, session, condition = missing[0]
        raise GaitavError(
            f"{corpus.name}: subject {subject} has no {condition} recording in the {session} session; "
            "complete the copy, or take that subject out of it"
        )


def draw_subjects(recordings: Sequence[Recording], seed: int, disjoint: bool = False) -> Draw:
    """Half of each gender trains. Of the known and the unknown of each gender, 16 in 52 go to development.

    With `disjoint`, the known are left out of development and test.
    """
    genders = {recording.subject: str(recording.male) for recording in recordings}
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
    return np.array([r.subject in subjects and (r.session, r.condition) == wanted for r in recordings])
