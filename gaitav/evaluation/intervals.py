"""95% confidence intervals: for a mean over splits that share their subjects, and over subjects alone."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gaitav.errors import GaitavError

__all__ = ["Interval", "mean_interval", "sample_interval", "share_interval"]

_Z = 1.96


class Interval(NamedTuple):
    mean: float
    low: float
    high: float

    def within(self, least: float | int, most: float | int) -> "Interval":
        return Interval(*(float(min(max(value, least), most)) for value in self))


def mean_interval(
    values: ArrayLike,
    splits: ArrayLike,
    subjects: ArrayLike,
    test_to_train: float | None,
    least_margin: float = 0.0,
) -> Interval:
    """The mean of the splits' means, with a 95% interval: the wider of two.

    One treats each subject, with all their recordings in all splits, as one independent observation. It shows
    what other test subjects would change. The other is Nadeau and Bengio's corrected t interval, with variance
    `(1 / J + test_to_train) s^2` for J splits whose means have variance `s^2`. It includes what other training
    subjects and seeds would change, and needs two splits.

    Decisions that are all alike have no variance, yet few subjects prove little. So for values of 1, 0 and -1, the
    margin is at least the share of subjects that Wilson's interval leaves open when none of them was met.

    Args:
      values: one for each test recording of each split, such as 1 for a right decision, or a paired difference.
      splits: each value's split.
      subjects: each value's subject.
      test_to_train: a split's number of test subjects over its number of training subjects. None leaves the
        second interval out.
      least_margin: another floor of that kind.

    Reference: Nadeau and Bengio, "Inference for the generalization error", Machine Learning 52, 2003.
    """
    values = np.asarray(values, float)
    _, split, sizes = np.unique(splits, return_inverse=True, return_counts=True)
    _, subject = np.unique(subjects, return_inverse=True)
    means = np.bincount(split, values) / sizes
    mean = float(means.mean())
    influences = np.bincount(subject, (values - mean) / (sizes[split] * len(sizes)))
    if len(influences) < 2:
        raise GaitavError("an interval needs at least two test subjects")
    margin = _margin(np.sum(influences**2) * len(influences) / (len(influences) - 1), len(influences))
    margin = max(margin, least_margin)
    if len(means) > 1 and test_to_train is not None:
        margin = max(margin, _margin((1 / len(means) + test_to_train) * means.var(ddof=1), len(means)))
    if np.isin(values, (-1, 0, 1)).all():
        margin = max(margin, share_interval(0.0, len(influences)).high)
    return Interval(mean, mean - margin, mean + margin)


def sample_interval(values: np.ndarray) -> Interval:
    """Student's interval for the mean of two or more independent values."""
    mean, margin = float(values.mean()), _margin(values.var(ddof=1) / len(values), len(values))
    return Interval(mean, mean - margin, mean + margin)


def share_interval(share: float, subjects: int) -> Interval:
    """Wilson's interval, which stays wide where a few subjects happen to be all right."""
    centre = (subjects * share + _Z**2 / 2) / (subjects + _Z**2)
    margin = _Z * (subjects * share * (1 - share) + _Z**2 / 4) ** 0.5 / (subjects + _Z**2)
    return Interval(share, centre - margin, centre + margin).within(0, 1)


def _margin(variance: float, observations: int) -> float:
    from scipy import special  # slow to import, and predicting does without

    return float(special.stdtrit(observations - 1, 0.975) * np.sqrt(variance))
