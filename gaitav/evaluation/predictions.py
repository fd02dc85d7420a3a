"""The one table of predictions: for each experiment, a row for each test recording of each split."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from gaitav.targets import Target

__all__ = ["Key", "Predictions", "group_means", "joined", "per_subject"]

Key = tuple[str, ...]  # (experiment,), or (system, condition, "known" or "unknown")


class Predictions(NamedTuple):
    """Columns of equal length, and what they share."""

    target: Target
    test_to_train: float  # the number of test subjects over that of the others, for intervals
    split: np.ndarray
    repeat: np.ndarray  # a metric pools the splits of one repeat: all folds of a k-fold, or one hold-out
    subject: np.ndarray
    recording: np.ndarray
    truth: np.ndarray  # as in `Target.values`
    answers: np.ndarray  # as in `Target`
    baseline: np.ndarray  # for a number, the median of the split's training subjects; else NaN
    extra: Mapping[str, np.ndarray] = {}  # more columns, such as a window's start

    def take(self, rows: np.ndarray) -> "Predictions":
        extra = {name: column[rows] for name, column in self.extra.items()}
        columns: Any = {name: getattr(self, name)[rows] for name in _COLUMNS}
        return self._replace(extra=extra, **columns)


_COLUMNS = Predictions._fields[2:-1]


def joined(parts: Sequence[Predictions]) -> Predictions:
    columns: Any = {name: np.concatenate([getattr(part, name) for part in parts]) for name in _COLUMNS}
    extra = {name: np.concatenate([part.extra[name] for part in parts]) for name in parts[0].extra}
    return parts[0]._replace(
        test_to_train=float(np.mean([p.test_to_train for p in parts])), extra=extra, **columns
    )


def per_subject(predictions: Predictions) -> Predictions:
    """A row for each subject of each split, with the mean of their answered recordings."""
    _, subject = np.unique(predictions.subject, return_inverse=True)
    groups = predictions.split * len(subject) + subject
    first = predictions.take(np.unique(groups, return_index=True)[1])
    return first._replace(recording=first.subject, answers=group_means(groups, predictions.answers)[1])


def group_means(
    groups: np.ndarray, values: np.ndarray, weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The groups in order, and the weighted mean of each one's `[rows, columns]`, leaving NaN out."""
    names, group = np.unique(groups, return_inverse=True)
    shares = ~np.isnan(values) * (np.ones(len(values)) if weights is None else weights)[:, None]
    sums, totals = (
        np.stack([np.bincount(group, column, len(names)) for column in each.T], axis=1)
        for each in (np.nan_to_num(values) * shares, shares)
    )
    return names, np.divide(sums, totals, out=np.full(sums.shape, np.nan), where=totals > 0)
