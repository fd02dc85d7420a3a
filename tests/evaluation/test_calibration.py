import numpy as np
import pytest
from sklearn.calibration import calibration_curve

from gaitav.evaluation.calibration import COVERAGES, accuracy_by_coverage, calibration_error, reliability


@pytest.mark.parametrize("seed", range(5))
def test_reliability_equals_scikit_learns(seed):
    random = np.random.default_rng(seed)
    probabilities = random.beta(0.5, 0.5, 60).round(1 + seed)
    labels = random.random(60) < probabilities
    observed, stated = calibration_curve(labels, probabilities, n_bins=10)
    np.testing.assert_allclose(reliability(labels, probabilities)[:2], [stated, observed])


def test_the_calibration_error_is_the_gap_between_confidence_and_accuracy():
    # Four decisions at 0.95 of which three are right, and two at 0.65 of which both are.
    error = calibration_error([1, 1, 0, 1, 1, 0], [0.95, 0.95, 0.05, 0.05, 0.65, 0.35])
    assert error == pytest.approx((4 * 0.2 + 2 * 0.35) / 6)
    probabilities = np.random.default_rng(0).random(100_000)
    assert calibration_error(np.random.default_rng(1).random(100_000) < probabilities, probabilities) < 0.005


def test_coverage_answers_the_most_confident_first_and_ignores_the_order_of_ties():
    probabilities, labels = np.linspace(0.99, 0.51, 20), np.arange(20) < 10
    np.testing.assert_allclose(accuracy_by_coverage(labels, probabilities), np.minimum(1, 0.5 / COVERAGES))
    np.testing.assert_allclose(accuracy_by_coverage(labels, np.full(20, 0.9)), 0.5)
