"""What to expect on unseen subjects, from held-out answers: overall, and by gender and age."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gaitav.evaluation.intervals import sample_interval, share_interval
from gaitav.evaluation.metrics import decide
from gaitav.io.recordings import ADULT_AGE, AGE_BANDS, Subject

__all__ = ["expected_errors"]

_FEWEST = 5  # subjects of an age band; the figure of fewer says nothing, but about those very people


def expected_errors(subjects: Sequence[Subject], answers: np.ndarray) -> dict[str, dict[str, dict[str, Any]]]:
    """By task, then by group: the mean error, its 95% interval, and how many subjects it rests on.

    The error is the share of wrong decisions for "gender" and "age_group", and in years for "age". Each subject
    counts once, however many files it has.

    Args:
      subjects: one for each file.
      answers: `[files, 3]`: P(male), P(teen) and age, or NaN.
    """
    ids, genders, ages = map(np.array, zip(*subjects, strict=True))
    groups = {"everyone": np.ones(len(ids), bool), **{name: genders == name for name in ("female", "male")}}
    fewest = dict.fromkeys(groups, 1)
    bands = np.array([subject.age_band for subject in subjects])
    for band in AGE_BANDS:
        for gender in ("female", "male", ""):
            groups[f"{gender or 'gender unknown'}, aged {band}"] = (genders == gender) & (bands == band)
    decisions = decide(np.nan_to_num(answers[:, :2]))
    tasks = {
        "gender": (decisions[:, 0] != (genders == "male"), genders != ""),
        "age_group": (decisions[:, 1] != (ages < ADULT_AGE), ~np.isnan(ages)),
        "age": (np.abs(answers[:, 2] - ages), ~np.isnan(ages)),
    }
    expected = {}
    for (task, (errors, labelled)), answer in zip(tasks.items(), answers.T, strict=True):
        scored = {
            name: rows
            for name, group in groups.items()
            if len(set(ids[rows := group & labelled & ~np.isnan(answer)])) >= fewest.get(name, _FEWEST)
        }
        if scored:
            expected[task] = {name: _summary(errors[rows], ids[rows]) for name, rows in scored.items()}
    return expected


def _summary(errors: np.ndarray, ids: np.ndarray) -> dict[str, Any]:
    _, subject, files = np.unique(ids, return_inverse=True, return_counts=True)
    means = np.bincount(subject, errors) / files
    mean, count = float(means.mean()), len(means)
    interval: list[float] | None
    if errors.dtype == bool:
        interval = list(share_interval(mean, count)[1:])
    else:
        interval = list(sample_interval(means).within(0, np.inf)[1:]) if count > 1 else None
    return {"error": mean, "interval": interval, "subjects": count}
