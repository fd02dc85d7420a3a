"""The paired difference between two runs on the same splits."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from gaitav.errors import GaitavError
from gaitav.evaluation.intervals import Interval, mean_interval
from gaitav.io.outcomes import AGE_ERROR, Case, Judged, StoredRun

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
        in_a, in_b = (_before_validation(run.roles[experiment]) for run in (a, b))
        if differing := in_a ^ in_b:
            split, subject, role = first = min(differing)
            raise GaitavError(
                f"{both} have different splits or data: subject {subject} has the role {role} in split {split} "
                f"of {a.folder if first in in_a else b.folder} alone"
            )
    trained = {name: sum(role == "train" for *_, role in a.roles[name]) for name in shared}
    first_run, second_run = (a.judged, b.judged) if not systems else map(_of_system, (a, b), systems)
    names = [name for name in first_run if name in second_run]
    if not names:
        raise GaitavError(f"{both} have no system in common: name one of each with --systems")
    return [
        _compare(name, first_run[name], second_run[name], trained.get(name[0], max(trained.values())), both)
        for name in names
    ]


def _before_validation(roles: set[tuple[int, str, str]]) -> set[tuple[int, str, str]]:
    """Holding some training subjects out, as a sweep does, is part of a method and not of the split."""
    return {(split, subject, role.replace("validation", "train")) for split, subject, role in roles}


def _of_system(run: StoredRun, system: str) -> dict[tuple[str, ...], dict[Case, Judged]]:
    found = {name[1:]: cases for name, cases in run.judged.items() if name[0] == system and name[1:]}
    if not found:
        raise GaitavError(f"{run.folder} has no audio-visual system {system!r}")
    return found


def _compare(
    name: tuple[str, ...], a: Mapping[Case, Judged], b: Mapping[Case, Judged], trained: int, both: str
) -> Comparison:
    if differing := a.keys() ^ b.keys():
        raise GaitavError(f"{both} were tested on different recordings, such as {min(differing).recording}")
    if relabelled := [case for case in a if a[case].truth != b[case].truth]:
        raise GaitavError(f"{both} have different labels, such as for subject {relabelled[0].subject}")
    splits, subjects, _ = map(np.array, zip(*a, strict=True))
    first, second = (np.array([run[case].score for case in a]) for run in (a, b))
    test_to_train = len({case[:2] for case in a}) / trained  # both summed over the splits
    of_a, of_b, difference = (
        mean_interval(each, splits, subjects, test_to_train) for each in (first, second, second - first)
    )
    most = np.inf if name == AGE_ERROR else 1.0
    return Comparison(
        name, len(set(subjects)), of_a.within(0, most), of_b.within(0, most), difference.within(-most, most)
    )
