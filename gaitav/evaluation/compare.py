"""The paired difference between two runs on the same splits."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from gaitav.errors import GaitavError
from gaitav.evaluation.intervals import Interval, mean_interval
from gaitav.io.outcomes import Case, Judged, StoredRun

__all__ = ["Comparison", "compare_runs"]


class Comparison(NamedTuple):
    """Accuracies, or mean errors of age."""

    name: tuple[str, ...]
    subjects: int
    a: Interval
    b: Interval
    difference: Interval  # b - a


def compare_runs(a: StoredRun, b: StoredRun, systems: tuple[str, str] | None = None) -> list[Comparison]:
    """Compares all that both runs judged.

    Args:
      a: from `gaitav.io.outcomes.read_run`.
      b: another, or the same.
      systems: of audio-visual runs, one of `a` and one of `b`, instead of each system with its namesake.

    Raises:
      GaitavError: if the runs differ in their splits, test recordings or labels.
    """
    both = f"{a.folder} and {b.folder}"
    shared = [experiment for experiment in a.roles if experiment in b.roles]
    if not shared:
        raise GaitavError(f"{both} have no experiment in common")
    for experiment in shared:
        if differing := a.roles[experiment] ^ b.roles[experiment]:
            split, subject, role = first = min(differing)
            only = a.folder if first in a.roles[experiment] else b.folder
            raise GaitavError(
                f"{both} have different splits: only in {only} is {subject} a {role} subject of split {split}"
            )
    roles = Counter(role for *_, role in a.roles[shared[0]])
    first_run, second_run = (a.judged, b.judged) if not systems else map(_of_system, (a, b), systems)
    names = [name for name in first_run if name in second_run]
    if not names:
        raise GaitavError(f"{both} have no system in common: name one of each with --systems")
    return [
        _compare(name, first_run[name], second_run[name], roles["test"] / roles["train"], both)
        for name in names
    ]


def _of_system(run: StoredRun, system: str) -> dict[tuple[str, ...], dict[Case, Judged]]:
    found = {name[1:]: cases for name, cases in run.judged.items() if name[0] == system and name[1:]}
    if not found:
        raise GaitavError(f"{run.folder} has no audio-visual system {system!r}")
    return found


def _compare(
    name: tuple[str, ...], a: Mapping[Case, Judged], b: Mapping[Case, Judged], test_to_train: float, both: str
) -> Comparison:
    if differing := a.keys() ^ b.keys():
        raise GaitavError(f"{both} were tested on different recordings, such as {min(differing).recording}")
    if relabelled := [case for case in a if a[case].truth != b[case].truth]:
        raise GaitavError(f"{both} have different labels, such as for subject {relabelled[0].subject}")
    splits, subjects, _ = map(np.array, zip(*a, strict=True))
    first, second = (np.array([run[case].score for case in a]) for run in (a, b))
    intervals = (
        mean_interval(each, splits, subjects, test_to_train) for each in (first, second, second - first)
    )
    return Comparison(name, len(set(subjects)), *intervals)
