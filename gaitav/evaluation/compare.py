"""The paired difference between two runs on the same splits, in any metric."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from gaitav.errors import GaitavError
from gaitav.evaluation.intervals import Interval
from gaitav.evaluation.metrics import CLASS_METRICS, NUMBER_METRICS
from gaitav.evaluation.predictions import Key, Predictions, per_subject
from gaitav.evaluation.summary import interval, metric_range, row_scores
from gaitav.io.outcomes import StoredRun

__all__ = ["METRICS", "Comparison", "compare_runs"]

METRICS = (*CLASS_METRICS, *NUMBER_METRICS, "unanswered")


class Comparison(NamedTuple):
    name: Key
    subjects: int
    a: Interval
    b: Interval
    difference: Interval  # b - a
    metric: str
    predictions: tuple[Predictions, Predictions]


def compare_runs(
    a: StoredRun,
    b: StoredRun,
    systems: tuple[str, str] | None = None,
    metric: str = "accuracy",
    per: str = "recording",
) -> list[Comparison]:
    """Compares all that both runs judged.

    Args:
      a: from `gaitav.io.outcomes.read_run`.
      b: another, or the same.
      systems: of audio-visual runs, one of `a` and one of `b`, instead of each system with its namesake.
      metric: one of `METRICS`. Where it is not for a target's kind, the accuracy or the mean error stands in.
      per: "recording" or "subject".

    Raises:
      GaitavError: if the runs differ in their splits, test recordings or labels.
    """
    if metric not in METRICS:
        raise GaitavError(f"the metric is {metric!r}; choose from {', '.join(METRICS)}")
    both = f"{a.folder} and {b.folder}"
    shared = [experiment for experiment in a.roles if experiment in b.roles]
    if not shared:
        raise GaitavError(f"{both} have no experiment in common")
    for experiment in shared:
        if differing := a.roles[experiment] ^ b.roles[experiment]:
            split, subject, role = first = min(differing)
            raise GaitavError(
                f"{both} have different splits or data: subject {subject} has the role {role} in split {split} "
                f"of {a.folder if first in a.roles[experiment] else b.folder} alone"
            )
    first_run, second_run = (a.table, b.table) if not systems else map(_of_system, (a, b), systems)
    names = [name for name in first_run if name in second_run]
    if not names:
        raise GaitavError(f"{both} have no system in common: name one of each with --systems")
    return [_compare(name, *_aligned(first_run[name], second_run[name], both), metric, per) for name in names]


def _of_system(run: StoredRun, system: str) -> Mapping[Key, Predictions]:
    found = {name[1:]: each for name, each in run.table.items() if name[0] == system and name[1:]}
    if not found:
        raise GaitavError(f"{run.folder} has no audio-visual system {system!r}")
    return found


def _aligned(a: Predictions, b: Predictions, both: str) -> tuple[Predictions, Predictions]:
    a, b = (each.take(np.lexsort((each.recording, each.subject, each.split))) for each in (a, b))
    cases = [
        set(zip(each.recording.tolist(), each.subject.tolist(), each.split.tolist(), strict=True))
        for each in (a, b)
    ]
    if (differing := cases[0] ^ cases[1]) or len(a.truth) != len(b.truth):
        raise GaitavError(
            f"{both} were tested on different recordings, such as {min(differing or cases[0])[0]}"
        )
    if (relabelled := ~np.isclose(a.truth, b.truth)).any() or a.target.width != b.target.width:
        raise GaitavError(
            f"{both} have different labels, such as for subject {a.subject[relabelled.argmax()]}"
        )
    shared = {
        "test_to_train": max(a.test_to_train, b.test_to_train),
        "baseline": np.fmax(a.baseline, b.baseline),
    }
    return a._replace(**shared), b._replace(**shared)  # type: ignore[arg-type]


def _compare(name: Key, a: Predictions, b: Predictions, metric: str, per: str) -> Comparison:
    if metric not in (*(CLASS_METRICS if a.target.classes else NUMBER_METRICS), "unanswered"):
        metric = "accuracy" if a.target.classes else "mae"
    a, b = map(per_subject, (a, b)) if per == "subject" else (a, b)
    (first, second), (least, most) = (row_scores(each, metric) for each in (a, b)), metric_range(metric)
    of_a, of_b, difference = (interval(a, metric, each) for each in (first, second, second - first))
    within = of_a.within(least, most), of_b.within(least, most), difference.within(least - most, most - least)
    return Comparison(name, len(set(a.subject.tolist())), *within, metric, (a, b))
