import numpy as np
import pytest
from sklearn import metrics

from gaitav.errors import GaitavError
from gaitav.evaluation.metrics import binary_metrics, confusion_matrix, roc_band, roc_curve, summarise


@pytest.mark.parametrize("seed", range(12))
def test_metrics_equal_scikit_learns(seed):
    random = np.random.default_rng(seed)
    labels = np.r_[0, 1, random.random(random.integers(60)) < random.random()].astype(int)
    scores = (0.3 * labels + 0.7 * random.random(len(labels))).round(seed % 3 + 1)  # rounded, for ties
    decided = scores > 0.5
    assert binary_metrics(labels, scores) == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(labels, decided),
            "sensitivity": metrics.recall_score(labels, decided),
            "specificity": metrics.recall_score(labels, decided, pos_label=0),
            "f1": metrics.f1_score(labels, decided),
            "auc": metrics.roc_auc_score(labels, scores),
            "balanced_accuracy": metrics.balanced_accuracy_score(labels, decided),
        }
    )
    np.testing.assert_array_equal(confusion_matrix(labels, scores), metrics.confusion_matrix(labels, decided))
    expected = metrics.roc_curve(labels, scores, drop_intermediate=False)[:2]
    np.testing.assert_allclose(roc_curve(labels, scores), expected)


def test_the_band_averages_curves_vertically():
    band = roc_band([roc_curve([0, 1], [0.1, 0.9]), roc_curve([0, 1], [0.5, 0.5])], points=3)
    np.testing.assert_allclose(band.mean, [0.5, 0.75, 1])
    np.testing.assert_allclose([band.low[0], band.high[0]], [0.025, 0.975])


def test_bad_values_give_no_figure():
    with pytest.raises(GaitavError, match="NaN"):
        binary_metrics([0, 1], [0.2, np.nan])
    with pytest.raises(GaitavError, match="both classes"):
        binary_metrics([1, 1], [0.2, 0.7])


def test_one_split_has_no_deviation():
    assert summarise([0.5])["std"] is None
    assert summarise([1.0, 2.0, 3.0])["std"] == 1
