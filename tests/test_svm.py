import itertools

import numpy as np
import pytest
from scipy import special
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from gaitav import svm
from gaitav.errors import GaitavError
from gaitav.evaluation.platt import fit_sigmoid
from gaitav.kernels import gram_matrix, kernel_product

GRID = svm.Grid((0.1, 1.0, 10.0), (0.25, 4.0))


def speakers(seed, width=5, subjects=12, frames=50, gap=1.0, spread=1.0):
    rng = np.random.default_rng(seed)
    owners = np.arange(subjects).repeat(frames)
    labels = owners % 2 == 0
    centres = 0.5 * rng.normal(size=(subjects, width))[owners] + gap * labels[:, None]
    features = (centres + spread * rng.normal(size=centres.shape)) * np.arange(1, width + 1) + 100
    return svm.Examples(features, labels, owners)


def test_kernels_equal_scikit_learns_across_tiles():
    rng = np.random.default_rng(0)
    x, y, weights = rng.normal(size=(600, 5)), rng.normal(size=(513, 5)), rng.normal(size=(513, 3))
    np.testing.assert_allclose(gram_matrix(x, 0.3), rbf_kernel(x, gamma=0.3), atol=1e-12)
    np.testing.assert_allclose(kernel_product(x, y, weights, 0.3), rbf_kernel(x, y, 0.3) @ weights, atol=1e-4)
    assert kernel_product(x[:0], y, weights, 0.3).shape == (0, 3)


@pytest.mark.parametrize("width", [1, 5])
def test_search_and_calibration_equal_plain_scikit_learn(width):
    train, test = speakers(0, width), speakers(1, width)
    development = {"clean": speakers(2, width), "noisy": speakers(3, width, spread=3.0)}
    classifiers = svm.fit(train, development, GRID)

    def plain(gamma, cost):
        return make_pipeline(
            StandardScaler(), SVC(C=cost, kernel="rbf" if gamma else "linear", gamma=gamma / width)
        )

    candidates = list(itertools.product(GRID.gammas if width > 1 else [0.0], GRID.costs))
    models = {candidate: plain(*candidate).fit(*train[:2]) for candidate in candidates}
    folds = PredefinedSplit(np.argmax(svm.subject_folds(train), axis=0))
    for name, classifier in classifiers.items():
        chosen = classifier.relative_gamma, classifier.cost
        accuracies = {candidate: model.score(*development[name][:2]) for candidate, model in models.items()}
        assert accuracies[chosen] == max(accuracies.values())
        held_out = cross_val_predict(plain(*chosen), *train[:2], cv=folds, method="decision_function")
        slope, offset, _ = fit_sigmoid(held_out, train.labels)
        expected = special.expit(slope * models[chosen].decision_function(test.features) + offset)
        np.testing.assert_allclose(svm.probability(classifier, test.features), expected, atol=2e-3)


@pytest.mark.parametrize("cost", [1e-4, 1.0, 100.0, 1e4])
def test_an_svm_of_unequal_classes_equals_libsvms(cost):
    train = speakers(0, width=3, frames=20)
    train = train.take(np.flatnonzero(train.labels | (np.arange(240) % 3 == 0)))
    # Between equal rows, the dual has no curvature.
    train = train._replace(features=np.repeat(train.features[::2], 2, axis=0))
    machine, _ = svm.fit_with_folds(train, cost, 4.0)
    theirs = SVC(C=cost, gamma=machine.gamma, class_weight="balanced", tol=1e-5).fit(*train[:2])
    scores = rbf_kernel(train.features, machine.support, machine.gamma) @ machine.weights + machine.intercept
    np.testing.assert_allclose(scores, theirs.decision_function(train.features), atol=0.01)


def test_memorised_subjects_earn_no_confidence():
    # Each subject is a tight cluster with an arbitrary label: only folds that split a subject could learn it.
    train = speakers(0, width=30, subjects=40, frames=10, gap=0.0, spread=0.01)
    classifier = svm.fit(train, {"same": train}, GRID)["same"]
    strangers = speakers(1, width=30, subjects=40, frames=10, gap=0.0, spread=0.01)
    assert np.abs(svm.probability(classifier, strangers.features) - 0.5).mean() < 0.15


def test_folds_hold_whole_subjects_and_both_classes():
    examples = speakers(0, subjects=7)
    folds = svm.subject_folds(examples)
    assert (np.sum(folds, axis=0) == 1).all()
    for fold in folds:
        assert not set(examples.subjects[fold]) & set(examples.subjects[~fold])
        assert set(examples.labels[fold]) == set(examples.labels[~fold]) == {False, True}


def test_sigmoid_is_a_logistic_regression_on_platts_targets():
    rng = np.random.default_rng(0)
    labels = np.arange(60) < 20
    scores = 40 * (rng.normal(size=60) + labels) + 7
    targets, weights = np.where(labels, 21 / 22, 1 / 42), np.where(labels, 2, 1)
    reference = LogisticRegression(C=1e12, tol=1e-10).fit(
        np.tile(scores, 2)[:, None], np.arange(120) < 60, np.r_[weights * targets, weights * (1 - targets)]
    )
    expected = reference.coef_[0, 0], reference.intercept_[0]
    np.testing.assert_allclose(fit_sigmoid(scores, labels)[:2], expected, rtol=1e-3)


@pytest.mark.parametrize("scores", [[2.0, 1.0, -1.0, -2.0], [3.0, 3.0, 3.0, 3.0]])
def test_sigmoid_is_never_reversed(scores):
    slope, offset, _ = fit_sigmoid(np.array(scores), np.array([False, False, True, True]))
    assert slope > 0
    np.testing.assert_allclose(special.expit(slope * np.array(scores) + offset), 0.5, atol=0.01)


def test_a_constant_feature_and_an_empty_development_set_do_no_harm():
    train = speakers(0, gap=3.0)
    train.features[:, 0] = 5
    classifier = svm.fit(train, {"empty": train.take(np.arange(0))}, GRID)["empty"]
    assert np.mean((svm.probability(classifier, train.features) > 0.5) == train.labels) > 0.95


def test_bad_input_is_named():
    good = speakers(0)
    for examples, message in [
        (speakers(0, subjects=3), "at least 2 training subjects of each class"),
        (good._replace(features=good.features * np.nan), "NaN"),
        (speakers(0, frames=1200), "at most 14,000"),
    ]:
        with pytest.raises(GaitavError, match=message):
            svm.fit(examples, {}, GRID)
    with pytest.raises(GaitavError, match="gamma values must be positive"):
        svm.Grid((1.0,), (0.0,))
