"""From the networks' predictions to every figure that a gait run reports."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from gaitav.evaluation.calibration import trust_summary
from gaitav.evaluation.metrics import binary_metrics, confusion_matrix, decide, roc_band, roc_curve, summarise
from gaitav.gait.protocol import Experiment
from gaitav.gait.training import Progress
from gaitav.io.recordings import AGE_BANDS, Subject

__all__ = [
    "Ages",
    "Predictions",
    "Scored",
    "SplitResult",
    "count_subjects",
    "learning_curves",
    "summarise_ages",
    "summarise_calibration",
    "summarise_experiment",
]

_CURVE_POINTS = 50


class Predictions(NamedTuple):
    recording: np.ndarray  # by number in the corpus
    start: np.ndarray  # a window's first sample, or 0 for a whole recording
    label: np.ndarray
    probability: np.ndarray


class SplitResult(NamedTuple):
    """One experiment on one split."""

    predictions: dict[str, dict[str, Predictions]]  # by role, then by level: "recording" or "window"
    progress: Progress
    epochs: int


class Ages(NamedTuple):
    recording: np.ndarray
    age: np.ndarray
    predicted: np.ndarray


class Scored(NamedTuple):
    """What a method makes of all splits."""

    experiments: Mapping[tuple[str, int], SplitResult]  # by name and seed
    steps: int
    networks: int
    ages: Mapping[int, Mapping[str, Ages]] = {}  # by seed, then role
    calibration: Mapping[int, np.ndarray] = {}  # by seed


def count_subjects(subjects: Sequence[Subject]) -> dict[str, dict[str, int]]:
    """Women and men in each age group and age band, of those with both labels."""
    counts = {group: {"female": 0, "male": 0} for group in ("teen", "adult", *AGE_BANDS)}
    for subject in (each for each in subjects if each.gender and each.age_group):
        for group in (subject.age_group, subject.age_band):
            counts[group][subject.gender] += 1
    return counts


def summarise_ages(splits: Sequence[Mapping[str, Ages]], subjects: Sequence[Subject]) -> dict[str, Any]:
    """The mean absolute error in years, by role and by group. `subjects` has one for each recording."""
    summary: dict[str, Any] = {
        role: summarise(
            [np.abs(split[role].predicted - split[role].age).mean() for split in splits if role in split]
        )
        for role in splits[0]
    }
    recording, age, predicted = map(np.concatenate, zip(*(split["test"] for split in splits), strict=True))
    return {**summary, "errors": _by_group(recording, np.abs(predicted - age), subjects)}


def summarise_calibration(scored: Scored) -> dict[int, list[float | None]]:
    """Each split's slopes. JSON has no NaN, which marks a task without labels."""
    return {
        seed: [None if np.isnan(slope) else slope for slope in slopes.tolist()]
        for seed, slopes in scored.calibration.items()
    }


def summarise_experiment(
    experiment: Experiment, splits: Sequence[SplitResult], subjects: Sequence[Subject]
) -> dict[str, Any]:
    """`subjects` has one for each recording."""
    summary: dict[str, Any] = {
        "task": experiment.task,
        "group": experiment.group,
        "classes": experiment.classes,
    }
    for role, levels in splits[0].predictions.items():
        summary[role] = {
            level: _summarise_level(
                [split.predictions[role][level] for split in splits if role in split.predictions]
            )
            for level in levels
        }
    tested = [split.predictions["test"]["recording"] for split in splits]
    negative, positive = experiment.classes
    curves = {
        positive: [roc_curve(each.label, each.probability) for each in tested],
        negative: [roc_curve(1 - each.label, -each.probability) for each in tested],
    }
    summary["roc"] = {name: roc_band(each)._asdict() for name, each in curves.items()}
    summary["learning"] = learning_curves([split.progress for split in splits], splits[0].epochs)
    recording, _, labels, probabilities = zip(*tested, strict=True)
    summary["trust"] = trust_summary(labels, probabilities)
    wrong = decide(np.concatenate(probabilities)) != np.concatenate(labels)
    summary["errors"] = _by_group(np.concatenate(recording), wrong, subjects)
    return summary


def _by_group(recording: np.ndarray, errors: np.ndarray, subjects: Sequence[Subject]) -> dict[str, dict]:
    """The mean error and the number of subjects, by age band and then gender, over all splits together."""
    groups: dict[tuple[str, str], list[tuple[str, float]]] = defaultdict(list)
    for number, error in zip(recording.tolist(), errors.tolist(), strict=True):
        subject = subjects[number]
        groups[subject.age_band or "unknown", subject.gender or "unknown"].append((subject.id, error))
    summary: dict[str, dict] = {band: {} for band in (*AGE_BANDS, "unknown")}
    for (band, gender), members in sorted(groups.items()):
        ids, values = zip(*members, strict=True)
        summary[band][gender] = {"mean": float(np.mean(values)), "subjects": len(set(ids))}
    return summary


def _summarise_level(splits: Sequence[Predictions]) -> dict[str, Any]:
    scores = [binary_metrics(each.label, each.probability) for each in splits]
    return {
        **{metric: summarise([score[metric] for score in scores]) for metric in scores[0]},
        "confusion": sum(confusion_matrix(each.label, each.probability) for each in splits),
    }


def learning_curves(splits: Sequence[Progress], epochs: int) -> dict[str, Any]:
    """Each split's loss and accuracy, averaged over equal parts of its training."""
    points = min(_CURVE_POINTS, *(len(split.loss) for split in splits))
    curves = {
        name: [
            [float(part.mean()) for part in np.array_split(getattr(split, name), points)] for split in splits
        ]
        for name in Progress._fields
    }
    return {"epoch": (np.arange(points) + 0.5) / points * epochs, **curves}
