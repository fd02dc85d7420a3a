"""Seeded, stratified splits of subjects."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping

from gaitav.errors import GaitavError

__all__ = ["ROLES", "Split", "shuffled", "stratified_folds", "stratified_split"]

ROLES = ("train", "validation", "test")
Split = dict[str, str]  # subject -> role


def shuffled(subjects: Iterable[str], seed: int | str) -> list[str]:
    """A random order that depends on the seed and the ids alone, not on their order or any library's version."""
    return sorted(subjects, key=lambda subject: hashlib.sha256(f"{seed}:{subject}".encode()).digest())


def stratified_split(
    strata: Mapping[str, str], seed: int, train_share: float = 0.7, validation_share: float = 0.0
) -> Split:
    """Gives each subject a role, keeping the shares within every stratum.

    Args:
      strata: each subject's stratum, such as "female teen".
      seed: picks the split.
      train_share: the share that is not tested on.
      validation_share: the part of that share that is held out for validation. The test set is the same with
        and without it.

    A stratum too small to fill every role fills training first, then the test set.
    """
    if not 0 < train_share < 1:
        raise GaitavError(f"train_share is {train_share}, and must lie between 0 and 1")
    if not 0 <= validation_share < 1:
        raise GaitavError(f"validation_share is {validation_share}, and must be at least 0 and under 1")
    members = defaultdict(list)
    for subject in shuffled(strata, seed):
        members[strata[subject]].append(subject)
    split = {}
    for subjects in members.values():
        seen = _leaving_one(len(subjects), train_share)
        trained = _leaving_one(seen, 1 - validation_share) if validation_share else seen
        for rank, subject in enumerate(subjects):
            split[subject] = "train" if rank < trained else "validation" if rank < seen else "test"
    return dict(sorted(split.items()))


def stratified_folds(strata: Mapping[str, str], count: int, seed: int | str) -> list[list[str]]:
    """Deals the subjects out, stratum by stratum, to `count` folds, or to one each if they are fewer."""
    order = sorted(shuffled(strata, seed), key=strata.__getitem__)
    return [order[fold::count] for fold in range(min(count, len(order)))]


def _leaving_one(count: int, share: float) -> int:
    return max(1, min(round(count * share), count - 1))
