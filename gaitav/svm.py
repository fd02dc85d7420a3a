"""Support vector machines with a grid search and Platt scaling.

One Gram matrix serves every C, and one search serves every development set.
"""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Shaped
from scipy import special

from gaitav.cores import usable_cores
from gaitav.errors import GaitavError
from gaitav.evaluation.platt import Sigmoid, fit_sigmoid
from gaitav.kernels import kernel_product
from gaitav.svm_solver import solve_dual

__all__ = [
    "MAX_EXAMPLES",
    "Classifier",
    "Examples",
    "Grid",
    "Projection",
    "Svm",
    "fit",
    "fit_with_folds",
    "probability",
    "selection_cost",
    "standardise",
    "subject_folds",
]

MAX_EXAMPLES = 14_000  # whose Gram matrix takes 0.8 GB
_CALIBRATION_FOLDS = 3


class Examples(NamedTuple):
    """Frames or images, a row each."""

    features: Float[np.ndarray, "n d"]
    labels: Bool[np.ndarray, " n"]
    subjects: Shaped[np.ndarray, " n"]

    def take(self, rows: np.ndarray) -> "Examples":
        return Examples(*(column[rows] for column in self))


@dataclasses.dataclass(frozen=True)
class Grid:
    """The candidates. Each gamma is relative: it is divided by the training features' total variance."""

    costs: tuple[float, ...]
    gammas: tuple[float, ...]

    def __post_init__(self) -> None:
        for name, values in [("C", self.costs), ("gamma", self.gammas)]:
            if not values or not all(0 < value < np.inf for value in values):
                raise GaitavError(f"The SVM's {name} values must be positive numbers, not {list(values)}.")


class Projection(NamedTuple):
    mean: np.ndarray
    components: np.ndarray


def _project(projection: Projection, features: np.ndarray) -> np.ndarray:
    return (features - projection.mean) @ projection.components.T


FitProjection = Callable[[np.ndarray, np.ndarray], Projection]


class Svm(NamedTuple):
    """The score of x is `kernel(x, support, gamma) @ weights + intercept`; a gamma of 0 is linear."""

    support: Float[np.ndarray, "m k"]
    weights: Float[np.ndarray, " m"]
    intercept: float
    gamma: float


class Classifier(NamedTuple):
    """Features to probability, as plain arrays, with the point of the grid that was chosen."""

    projection: Projection
    svm: Svm
    sigmoid: Sigmoid
    cost: float
    relative_gamma: float


class _Problem(NamedTuple):
    """The SVMs that share a Gram matrix."""

    inputs: np.ndarray
    labels: np.ndarray
    relative_gamma: float
    costs: Sequence[float]
    balanced: bool = False

    @property
    def gamma(self) -> float:
        return self.relative_gamma / (float(self.inputs.var(axis=0).sum()) or 1.0)


class _Solutions(NamedTuple):
    """A problem's SVMs: a column of weights for each C, over the support vectors of any of them."""

    support: np.ndarray
    weights: np.ndarray
    intercepts: np.ndarray
    gamma: float

    def scores(self, inputs: np.ndarray) -> np.ndarray:
        return kernel_product(inputs, self.support, self.weights, self.gamma) + self.intercepts

    def svm(self, column: int) -> Svm:
        used = self.weights[:, column] != 0
        return Svm(self.support[used], self.weights[used, column], float(self.intercepts[column]), self.gamma)


def standardise(features: Float[np.ndarray, "n d"], labels: Bool[np.ndarray, " n"]) -> Projection:
    """Gives each feature zero mean and unit variance. It takes labels only as every projection does."""
    spread = features.std(axis=0, dtype=np.float64)
    return Projection(features.mean(axis=0, dtype=np.float64), np.diag(1 / np.where(spread > 0, spread, 1)))


def subject_folds(examples: Examples) -> list[Bool[np.ndarray, " n"]]:
    """Up to three sets of rows to hold out in turn, with whole subjects and both classes in each.

    Unlike in `stratified_folds` there is no seed, and a small class makes fewer folds, since each trains an SVM.
    """
    classes = [np.unique(examples.subjects[examples.labels == label]) for label in (False, True)]
    folds = min(_CALIBRATION_FOLDS, *map(len, classes))
    if folds < 2:
        raise GaitavError(
            "Calibrating an SVM needs at least 2 training subjects of each class, "
            f"but there are {len(classes[0])} and {len(classes[1])}."
        )
    return [
        np.isin(examples.subjects, np.concatenate([subjects[fold::folds] for subjects in classes]))
        for fold in range(folds)
    ]


def selection_cost(scores: Float[np.ndarray, " n"], labels: Bool[np.ndarray, " n"]) -> tuple[int, float]:
    """What the search minimises on a development set: errors, and among equals the hinge loss."""
    margins = np.where(labels, scores, -scores)
    return int(np.sum(margins <= 0)), float(np.sum(np.maximum(1 - margins, 0)))


def _solve_one(problem: _Problem) -> _Solutions:
    signs = np.where(problem.labels, 1.0, -1.0)
    if problem.balanced:
        signs *= len(signs) / 2 / np.where(problem.labels, problem.labels.sum(), (~problem.labels).sum())
    solved = solve_dual(problem.inputs, [cost * signs for cost in problem.costs], problem.gamma)
    weights, intercepts = map(np.array, zip(*solved, strict=True))
    used = weights.any(axis=0)
    return _Solutions(problem.inputs[used], weights.T[used], intercepts, problem.gamma)


def _solve(problems: Sequence[_Problem]) -> list[_Solutions]:
    with ThreadPoolExecutor(usable_cores()) as pool:
        return list(pool.map(_solve_one, problems))


def _calibrate(
    train: Examples, folds: list[np.ndarray], chosen: set[tuple[float, float]], fit_projection: FitProjection
) -> dict[tuple[float, float], Sigmoid]:
    """Platt's sigmoid for each chosen (gamma, C), from the scores of each fold under the others' SVM."""
    problems, held_out = [], []
    for fold in folds:
        rest = train.take(~fold)
        projection = fit_projection(rest.features, rest.labels)
        inputs = _project(projection, train.features)
        for gamma in sorted({gamma for gamma, _ in chosen}):
            costs = sorted(cost for other, cost in chosen if other == gamma)
            problems.append(_Problem(inputs[~fold], rest.labels, gamma, costs))
            held_out.append((fold, inputs[fold]))
    scores = {candidate: np.empty(len(train.labels)) for candidate in chosen}
    for problem, solutions, (fold, inputs) in zip(problems, _solve(problems), held_out, strict=True):
        for cost, column in zip(problem.costs, solutions.scores(inputs).T, strict=True):
            scores[problem.relative_gamma, cost][fold] = column
    return {candidate: fit_sigmoid(values, train.labels) for candidate, values in scores.items()}


def _check(train: Examples, *others: Examples) -> None:
    if len(train.labels) > MAX_EXAMPLES:
        raise GaitavError(f"An SVM trains on at most {MAX_EXAMPLES:,} examples, not {len(train.labels):,}.")
    if not all(np.isfinite(examples.features).all() for examples in (train, *others)):
        raise GaitavError("An SVM's features hold NaN or infinity.")


def fit(
    train: Examples,
    development: Mapping[str, Examples],
    grid: Grid,
    fit_projection: FitProjection = standardise,
) -> dict[str, Classifier]:
    """Trains an SVM for each point of the grid, and returns each development set's best, calibrated.

    The kernel is RBF, or linear where the projection leaves one dimension. Platt's sigmoid is fitted by
    cross-validation over the training subjects, with the projection fitted anew in each fold. scikit-learn's
    own calibration splits by row, so it scores frames of speakers that it trained on.

    Args:
        train: what the projection, the SVMs and the sigmoid are fitted on.
        development: named sets, such as recording conditions, each of which chooses a C and a gamma.
        grid: the candidates.
        fit_projection: from training features and labels to the map that is applied before the kernel.
    """
    _check(train, *development.values())
    folds = subject_folds(train)
    projection = fit_projection(train.features, train.labels)
    inputs = _project(projection, train.features)
    costs = sorted(set(grid.costs))
    gammas = sorted(set(grid.gammas)) if inputs.shape[1] > 1 else [0.0]
    solved = _solve([_Problem(inputs, train.labels, gamma, costs) for gamma in gammas])

    best = {}
    for name, examples in development.items():
        projected = _project(projection, examples.features)
        best[name] = min(
            (selection_cost(scores, examples.labels), row, column)
            for row, solutions in enumerate(solved)
            for column, scores in enumerate(solutions.scores(projected).T)
        )[1:]
    sigmoids = _calibrate(train, folds, {(gammas[g], costs[c]) for g, c in best.values()}, fit_projection)
    return {
        name: Classifier(projection, solved[g].svm(c), sigmoids[gammas[g], costs[c]], costs[c], gammas[g])
        for name, (g, c) in best.items()
    }


def fit_with_folds(
    train: Examples, cost: float, relative_gamma: float
) -> tuple[Svm, list[tuple[np.ndarray, Svm]]]:
    """One RBF SVM, in which both classes weigh the same, for callers who search and calibrate for themselves.

    With it come, for each of `subject_folds`, the subjects that are held out and the SVM of the others.
    """
    _check(train)
    folds = subject_folds(train)
    sets = [train, *(train.take(~fold) for fold in folds)]
    problems = [_Problem(rows.features, rows.labels, relative_gamma, [cost], True) for rows in sets]
    whole, *others = (solutions.svm(0) for solutions in _solve(problems))
    return whole, [(np.unique(train.subjects[fold]), svm) for fold, svm in zip(folds, others, strict=True)]


def probability(classifier: Classifier, features: Float[np.ndarray, "n d"]) -> Float[np.ndarray, " n"]:
    """The probability of the positive class. A decision is this above 1/2, never the SVM's own sign."""
    svm, sigmoid = classifier.svm, classifier.sigmoid
    inputs = _project(classifier.projection, features)
    scores = kernel_product(inputs, svm.support, svm.weights[:, None], svm.gamma)[:, 0] + svm.intercept
    return special.expit(sigmoid.slope * scores + sigmoid.offset)
