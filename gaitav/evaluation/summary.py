"""The one evaluation: from predictions to every figure that a run, a card or a comparison reports."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gaitav.evaluation.calibration import trust_summary
from gaitav.evaluation.intervals import Interval, mean_interval, sample_interval, share_interval
from gaitav.evaluation.metrics import (
    CLASS_METRICS,
    NUMBER_METRICS,
    confusion_matrix,
    decide,
    roc_band,
    roc_curve,
    summarise,
)
from gaitav.evaluation.predictions import Predictions, group_means, per_subject
from gaitav.io.recordings import AGE_BANDS, Groups
from gaitav.targets import Target, lack_among

__all__ = [
    "diagnostics",
    "group_errors",
    "headline_metric",
    "interval",
    "metric_range",
    "row_scores",
    "summarise_experiment",
    "summarise_level",
    "summarise_predictions",
]

_UNBOUNDED = {"bias": (-np.inf, np.inf), "correlation": (-1, 1)} | dict.fromkeys(
    ["mae", "rmse", "log_loss"], (0, np.inf)
)


def headline_metric(target: Target) -> str:
    return "balanced_accuracy" if target.classes else "mae"


def metric_range(metric: str) -> tuple[float | int, float | int]:
    return _UNBOUNDED.get(metric, (0, 1))


def row_scores(predictions: Predictions, metric: str) -> np.ndarray:
    """Values whose mean in each repeat is the metric. A number without an answer counts as the baseline's."""
    answers, classes = predictions.answers, predictions.target.classes
    if metric == "unanswered":
        return (decide(answers) < 0 if classes else np.isnan(answers[:, 0])).astype(float)
    if not classes:
        answers = answers.copy()
        answers[:, 0] = np.where(np.isnan(answers[:, 0]), predictions.baseline, answers[:, 0])
    scores = np.empty(len(answers))
    for rows in _repeats(predictions):
        scores[rows] = (CLASS_METRICS if classes else NUMBER_METRICS)[metric](
            predictions.truth[rows], answers[rows]
        )
    return scores


def interval(predictions: Predictions, metric: str, scores: np.ndarray, over_splits: bool = True) -> Interval:
    """The mean of `row_scores`, or of their differences, with a 95% interval over subjects, and over splits."""
    if not predictions.target.classes and not scores.any():  # equal numbers, which are no decisions
        return Interval(0.0, 0.0, 0.0)
    people = [
        len(set(predictions.subject[predictions.truth == label].tolist()))
        for label in range(len(predictions.target.classes))
    ]
    if len(set(predictions.subject.tolist())) < 2:
        return Interval(float(scores.mean()), -np.inf, np.inf)
    # A class whose few subjects are all right has no variance, yet proves little.
    counted = {"balanced_accuracy": people, "sensitivity": people[1:], "specificity": people[:1]}
    margins = [share_interval(0.0, count).high for count in counted.get(metric, [])]
    least = float(np.linalg.norm(margins)) / max(len(margins), 1)
    return mean_interval(
        scores,
        predictions.repeat,
        predictions.subject,
        predictions.test_to_train if over_splits else None,
        least,
    )


def summarise_level(predictions: Predictions) -> dict[str, Any]:
    """Each metric over the repeats, the counts, and the baseline: the commonest class, or the training median.

    The accuracies and the mean error have the `low` and `high` ends of an interval. The baseline is beaten if the
    interval over subjects of the `gain` on it, in `headline_metric`, lies above zero.
    """
    target, truth, repeats = predictions.target, predictions.truth, _repeats(predictions)
    headline, summary = headline_metric(target), dict[str, Any](beats_baseline=False)
    for metric in (*(CLASS_METRICS if target.classes else NUMBER_METRICS), "unanswered"):
        if np.isnan(scores := row_scores(predictions, metric)).any():
            continue
        summary[metric] = summarise([scores[rows].mean() for rows in repeats])
        if metric in ("accuracy", headline):
            ends = interval(predictions, metric, scores)
            summary[metric] |= _ends(ends.within(*metric_range(metric)))
        if metric == headline:
            gains = (
                scores - 1 / target.width if target.classes else np.abs(predictions.baseline - truth) - scores
            )
            # Two splits' variance says nothing.
            gain = interval(predictions, metric, gains, over_splits=False)
            summary |= {
                "gain": {"mean": gain.mean, **_ends(gain)},
                "beats_baseline": bool(gain.low > 0) and _enough(predictions),
            }
    units = list(zip(*(c.tolist() for c in (predictions.subject, predictions.recording)), strict=True))
    distinct = np.array(list(dict(zip(units, truth.tolist(), strict=True)).values()))
    if not target.classes:
        errors = np.abs(predictions.baseline - truth)
        baseline = {"mae": float(np.mean([errors[rows].mean() for rows in repeats]))}
        return summary | {"counts": {"all": len(distinct)}, "baseline": baseline}
    commonest = [np.bincount(truth[rows].astype(int)).max() / len(rows) for rows in repeats]
    return summary | {
        "counts": {name: int(np.sum(distinct == label)) for label, name in enumerate(target.classes)},
        "baseline": {"accuracy": float(np.mean(commonest)), "balanced_accuracy": 1 / len(target.classes)},
        "confusion": confusion_matrix(truth, predictions.answers).tolist(),
    }


def summarise_predictions(predictions: Predictions) -> dict[str, dict[str, Any]]:
    return {"recording": summarise_level(predictions), "subject": summarise_level(per_subject(predictions))}


def summarise_experiment(
    roles: Mapping[str, Mapping[str, Predictions]], subjects: Mapping[str, Groups]
) -> dict[str, Any]:
    """From predictions by role and by view, of which "recording" is the main one."""
    tested = roles["test"]["recording"]
    summary: dict[str, Any] = {"target": tested.target, "classes": tested.target.classes}
    for role, views in roles.items():
        others = {name: summarise_level(view) for name, view in views.items() if name != "recording"}
        summary[role] = summarise_predictions(views["recording"]) | others
    return summary | diagnostics(tested) | {"errors": group_errors(tested, subjects)}


def diagnostics(predictions: Predictions) -> dict[str, Any]:
    """For classes: under "trust", how far the answered rows' probabilities hold, and of two, their "roc" bands."""
    found: dict[str, Any] = {}
    truth, answers, classes = predictions.truth, predictions.answers, predictions.target.classes
    repeats = _repeats(predictions) if classes else []
    if answered := [kept for rows in repeats if len(kept := rows[decide(answers[rows]) >= 0])]:
        found["trust"] = trust_summary(
            [truth[rows] for rows in answered], [answers[rows] for rows in answered]
        )
    if len(classes) == 2 and all(np.ptp(truth[rows]) for rows in repeats):
        scores = np.nan_to_num(answers[:, 1], nan=0.5)
        found["roc"] = {
            name: roc_band(
                [roc_curve(truth[rows] == label, sign * scores[rows]) for rows in repeats]
            )._asdict()
            for (label, name), sign in zip(enumerate(classes), (-1, 1), strict=True)
        }
    return found


def group_errors(predictions: Predictions, subjects: Mapping[str, Groups]) -> dict[str, dict[str, Any]]:
    """By class, gender, gender and age band, and origin: the share of wrong decisions, or the mean error.

    Each subject counts once. `subjects` are as in `Corpus.groups`.
    """
    target = predictions.target
    errors = 1 - row_scores(predictions, "accuracy") if target.classes else row_scores(predictions, "mae")
    ids, means = group_means(predictions.subject, np.column_stack([errors, predictions.truth]))
    genders, bands, origins = np.array([subjects[id] for id in ids]).T
    groups = {name: means[:, 1] == label for label, name in enumerate(target.classes)}
    groups = {name: genders == name for name in ("female", "male")} | groups
    for band in AGE_BANDS:
        for gender in ("female", "male", ""):
            groups[f"{gender or 'gender unknown'}, aged {band}"] = (genders == gender) & (bands == band)
    groups |= {f"origin: {name}": origins == name for name in sorted(set(origins) - {""})}

    def summary(values: np.ndarray) -> dict[str, Any]:
        mean, count = float(values.mean()), len(values)
        if target.classes:
            return {"mean": mean, "subjects": count, **_ends(share_interval(mean, count))}
        ends = _ends(sample_interval(values).within(0, np.inf)) if count > 1 else {}
        return {"mean": mean, "subjects": count, **ends}

    return {name: summary(means[members, 0]) for name, members in groups.items() if members.any()}


def _enough(predictions: Predictions) -> bool:
    """Four subjects are all right by chance once in 16 times, which no interval's formula should overrule."""
    first = np.unique(predictions.subject, return_index=True)[1]
    return not lack_among(predictions.target, predictions.truth[first])


def _repeats(predictions: Predictions) -> list[np.ndarray]:
    return [np.flatnonzero(predictions.repeat == repeat) for repeat in np.unique(predictions.repeat)]


def _ends(ends: Interval) -> dict[str, float]:
    return {"low": ends.low, "high": ends.high} if np.isfinite(ends).all() else {}
