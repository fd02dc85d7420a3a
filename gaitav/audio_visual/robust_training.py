"""Trains `robust` on clean recordings and on augmented copies of them. Nothing is tuned on other data.

`fit_voice` and `fit_face` do it all. To train many times on the same files, as cross-validation does, compute each
file's `voice_views` or `face_views` once and give them to `fit_views`.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gaitav import svm
from gaitav.audio.augment import spoil_speech
from gaitav.audio_visual.robust import Evidence, RobustModel
from gaitav.audio_visual.robust_face import face_evidence
from gaitav.audio_visual.robust_voice import VOICE_RATE, voice_evidence
from gaitav.errors import GaitavError
from gaitav.evaluation.platt import fit_sigmoid
from gaitav.kernels import gram_matrix, kernel_product
from gaitav.spans import thinned
from gaitav.vision.augment import spoil_crop

__all__ = [
    "FACE",
    "VOICE",
    "Recipe",
    "choose_files",
    "face_views",
    "fit_face",
    "fit_number",
    "fit_views",
    "fit_voice",
    "voice_views",
]


class Recipe(NamedTuple):
    evidence: str  # what a file must hold, for messages
    cost: float
    relative_gamma: float
    max_rows: int  # that the SVM trains on
    standardise: bool  # whether features differ in their units


VOICE = Recipe("voiced speech", cost=1.0, relative_gamma=1.0, max_rows=6000, standardise=True)
FACE = Recipe("a face", cost=10.0, relative_gamma=0.4, max_rows=6000, standardise=False)

_COPIES = 9
_MAX_FILES = 1500
_MAX_VIEWS = 6000
_EXCERPT_SECONDS = (1.0, 8.0)
_VIEW_ROWS = 100
_RIDGE_ROWS = 3000


def _seeded(content: np.ndarray, seed: int) -> np.random.Generator:
    """A file's copies depend on the file alone, not on its place among the others.

    The seed says only where its level rises. A checksum would follow the last bits, which differ between processors.
    """
    levels = [part.mean(dtype=float) for part in np.array_split(np.abs(content).ravel(), 65)]
    return np.random.default_rng([seed, *np.packbits(np.diff(levels) > 0)])


def _loudest_stretch(waveform: np.ndarray, seconds: int) -> np.ndarray:
    if len(waveform) <= (seconds + 1) * VOICE_RATE:
        return waveform
    # The root keeps one bang from outweighing seconds of speech.
    levels = [
        np.sqrt(waveform[start : start + VOICE_RATE].std()) for start in range(0, len(waveform), VOICE_RATE)
    ]
    start = np.convolve(levels, np.ones(seconds), "valid").argmax() * VOICE_RATE
    return waveform[start : start + seconds * VOICE_RATE]


def voice_views(waveform: np.ndarray, copies: int = _COPIES, seed: int = 0) -> list[Evidence]:
    """The evidence of a recording, then of augmented excerpts of it. Empty if it has no voiced speech."""
    views = [voice_evidence(waveform)]
    if not len(views[0].features):
        return []
    speech = np.asarray(_loudest_stretch(waveform, int(_EXCERPT_SECONDS[1])), np.float32)
    rng = _seeded(speech, seed)
    for _ in range(copies):
        # Excerpts of many lengths teach the sigmoid how little a short recording says.
        size = min(len(speech), round(rng.uniform(*_EXCERPT_SECONDS) * VOICE_RATE))
        excerpt = speech[rng.integers(len(speech) - size + 1) :][:size]
        views.append(voice_evidence(spoil_speech(rng, excerpt / np.abs(speech).max(), VOICE_RATE)))
    return [
        view._replace(features=thinned(view.features, _VIEW_ROWS)) for view in views if len(view.features)
    ]


def face_views(heads: Sequence[np.ndarray], copies: int = _COPIES, seed: int = 0) -> list[Evidence]:
    """The evidence of a file's heads, then of augmented copies of each in turn. Empty if it has none."""
    if not len(heads):
        return []
    rng = _seeded(heads[0], seed)
    spoiled = (spoil_crop(rng, heads[copy % len(heads)]) for copy in range(copies))
    return [face_evidence(thinned(np.asarray(heads), 5)), *(face_evidence([head]) for head in spoiled)]


def _checked(files: Sequence, labels: ArrayLike, subjects: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    labels, subjects = np.asarray(labels), np.asarray(subjects)
    if not labels.shape == subjects.shape == (len(files),):
        raise GaitavError(
            f"{len(files)} files need as many labels and subjects, not {labels.size} and {subjects.size}"
        )
    if not np.isin(labels, [0, 1]).all():
        raise GaitavError("labels must be true or 1 for male, and false or 0 for female")
    labels = labels.astype(bool)
    if len(both := np.intersect1d(subjects[labels], subjects[~labels])):
        raise GaitavError(f"subject {both[0]} is both female and male")
    return labels, subjects


def choose_files(labels: ArrayLike, subjects: ArrayLike, seed: int = 0) -> tuple[np.ndarray, int]:
    """Which files to train on, and how many copies of each to make, so that time and memory stay bounded.

    Of more than 1,500 files, it takes as many subjects as it can, from both genders in turn.
    """
    labels, subjects = np.asarray(labels, bool), np.asarray(subjects)

    def in_turns(order: np.ndarray, groups: np.ndarray) -> np.ndarray:
        turns: dict[Any, int] = defaultdict(int)
        ranks = []
        for group in groups[order].tolist():
            ranks.append(turns[group])
            turns[group] += 1
        return order[np.argsort(ranks, kind="stable")]

    order = in_turns(in_turns(np.random.default_rng(seed).permutation(len(labels)), subjects), labels)
    chosen = np.sort(order[:_MAX_FILES])
    return chosen, min(_COPIES, _MAX_VIEWS // max(len(chosen), 1) - 1)


def _sample(
    views: Sequence[Evidence], labels: np.ndarray, subjects: np.ndarray, count: int, seed: int
) -> svm.Examples:
    """At most `count` rows. Both genders have the same chance, and within one, so has every subject."""
    sizes = np.array([len(view.features) for view in views])
    _, first, subject, views_of = np.unique(
        subjects, return_index=True, return_inverse=True, return_counts=True
    )
    peers = np.where(labels, labels[first].sum(), (~labels[first]).sum())
    chance = np.repeat(1 / (sizes * views_of[subject] * peers), sizes)
    # Each view has draws of its own, so a frame that rounding makes voiced leaves the other views' rows as they are.
    waits = np.random.default_rng(seed).exponential(size=(sizes.max(), len(views))).T
    rows = np.argsort(waits[np.arange(sizes.max()) < sizes[:, None]] / chance, kind="stable")[:count]
    features = np.concatenate([view.features for view in views])
    return svm.Examples(features, labels.repeat(sizes), subjects.repeat(sizes)).take(rows)


def _mean_scores(machine: svm.Svm, inputs: Sequence[np.ndarray]) -> np.ndarray:
    scores = kernel_product(np.concatenate(inputs), machine.support, machine.weights[:, None], machine.gamma)
    counts = np.array([len(rows) for rows in inputs])
    return np.add.reduceat(scores[:, 0], counts.cumsum() - counts) / counts + machine.intercept


def _standardised(train: svm.Examples, recipe: Recipe) -> tuple[svm.Examples, np.ndarray, np.ndarray]:
    mean, spread = train.features.mean(axis=0), train.features.std(axis=0)
    scale = np.where(recipe.standardise & (spread > 0), spread, np.float32(1))
    return train._replace(features=(train.features - mean) / scale), mean, scale


def fit_number(
    views: Sequence[Sequence[Evidence]],
    values: np.ndarray,
    subjects: np.ndarray,
    recipe: Recipe,
    seed: int = 0,
) -> RobustModel:
    """As `fit_views`, by kernel ridge regression. The model's `mean_score` is the number."""
    value_of = dict(zip(subjects.tolist(), values.tolist(), strict=True))
    flat, owners = [view for file in views for view in file], subjects.repeat(list(map(len, views)))
    train, mean, scale = _standardised(
        _sample(flat, np.zeros(len(flat), bool), owners, _RIDGE_ROWS, seed), recipe
    )
    wanted = np.array([value_of[subject] for subject in train.subjects.tolist()])
    gamma = recipe.relative_gamma / (float(train.features.var(axis=0).sum()) or 1.0)
    gram = gram_matrix(train.features, gamma)
    weights = np.linalg.solve(gram + np.eye(len(wanted)) / recipe.cost, wanted - wanted.mean())
    none = np.zeros(len(flat[0].quality))
    return RobustModel(
        mean, scale, train.features, weights, wanted.mean(), gamma, 0.0, none, np.stack([none, none])
    )


def fit_views(
    views: Sequence[Sequence[Evidence]], labels: ArrayLike, subjects: ArrayLike, recipe: Recipe, seed: int = 0
) -> RobustModel:
    """Fits the SVM to rows of all views, and its sigmoid to the views' scores under SVMs of other subjects.

    Args:
        views: for each file, its `voice_views` or `face_views`.
        labels: for each file, true for male.
        subjects: for each file, whose it is.
        recipe: `VOICE` or `FACE`.
        seed: picks the rows, where there are more than the SVM takes.
    """
    labels, subjects = (column.repeat(list(map(len, views))) for column in _checked(views, labels, subjects))
    women, men = (len(np.unique(subjects[labels == male])) for male in (False, True))
    if min(women, men) < 2:
        raise GaitavError(
            f"training needs {recipe.evidence} from at least 2 subjects of each class, "
            f"and has it from {women} and {men}"
        )
    flat = [view for file in views for view in file]
    train, mean, scale = _standardised(_sample(flat, labels, subjects, recipe.max_rows, seed), recipe)
    machine, folds = svm.fit_with_folds(train, recipe.cost, recipe.relative_gamma)

    scores = np.full(len(flat), np.nan)
    for held_out, other in folds:
        rows = np.flatnonzero(np.isin(subjects, held_out))
        scores[rows] = _mean_scores(other, [(flat[row].features - mean) / scale for row in rows])
    scored, quality = ~np.isnan(scores), np.array([view.quality for view in flat])
    # One subject's copies are far from independent.
    slope, _, quality_slopes = fit_sigmoid(
        scores[scored], labels[scored], offset=False, independent=women + men, quality=quality[scored]
    )
    return RobustModel(
        mean, scale, *machine, np.log(slope), quality_slopes, np.quantile(quality, [0, 1], axis=0)
    )


def _fit(
    files: Sequence, labels: ArrayLike, subjects: ArrayLike, seed: int, views_of: Callable, recipe: Recipe
) -> RobustModel:
    labels, subjects = _checked(files, labels, subjects)
    chosen, copies = choose_files(labels, subjects, seed)
    views = [views_of(files[index], copies, seed) for index in chosen.tolist()]
    return fit_views(views, labels[chosen], subjects[chosen], recipe, seed)


def fit_voice(
    waveforms: Sequence[np.ndarray], labels: ArrayLike, subjects: ArrayLike, seed: int = 0
) -> RobustModel:
    """A model for `voice_evidence`, from 16 kHz waveforms. Those without voiced speech are left out.

    One waveform is used at a time, so the sequence may read each from disk when it is indexed.
    """
    return _fit(waveforms, labels, subjects, seed, voice_views, VOICE)


def fit_face(
    heads: Sequence[Sequence[np.ndarray]], labels: ArrayLike, subjects: ArrayLike, seed: int = 0
) -> RobustModel:
    """A model for `face_evidence`, from each file's `find_heads`. Files without any are left out."""
    return _fit(heads, labels, subjects, seed, face_views, FACE)
