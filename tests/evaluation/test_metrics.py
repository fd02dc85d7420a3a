import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from gaitav.errors import GaitavError
from gaitav.evaluation.metrics import (
    CLASS_METRICS,
    NUMBER_METRICS,
    binary_metrics,
    confusion_matrix,
    decide,
    roc_band,
    roc_curve,
    summarise,
    two_classes,
)
from gaitav.evaluation.platt import softmax
from gaitav.evaluation.predictions import Predictions
from gaitav.evaluation.summary import interval, row_scores
from gaitav.targets import AGE, Target


@pytest.mark.parametrize("seed", range(12))
def test_metrics_equal_scikit_learns(seed):
    random = np.random.default_rng(seed)
    labels = np.r_[0, 1, random.random(random.integers(60)) < random.random()].astype(int)
    scores = (0.3 * labels + 0.7 * random.random(len(labels))).round(seed % 3 + 1)  # rounded, for ties
    scores[scores == 0.5] = 0.4  # which would be no answer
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
    np.testing.assert_array_equal(
        confusion_matrix(labels, two_classes(scores)), metrics.confusion_matrix(labels, decided)
    )
    expected = metrics.roc_curve(labels, scores, drop_intermediate=False)[:2]
    np.testing.assert_allclose(roc_curve(labels, scores), expected)


def drawn(random, classes, rows):
    """The truth and noisy answers, for unequal classes, or with none for a number."""
    if not classes:
        truth = random.normal(40, 10, rows)
        return truth, (0.7 * truth + random.normal(13, 6, rows))[:, None] + [[0, -9, 9]]
    truth = random.choice(classes, rows, p=softmax(np.linspace(0, 0.7, classes)))
    return truth, softmax(np.eye(classes)[truth] + random.normal(size=(rows, classes)))


@pytest.mark.parametrize("classes", [2, 3, 5])
@pytest.mark.parametrize("seed", range(3))
def test_every_metric_of_classes_equals_scikit_learns(classes, seed):
    truth, answers = drawn(np.random.default_rng(seed), classes, 80)
    decided, two = answers.argmax(axis=1), classes == 2
    average = "binary" if two else "macro"
    assert {name: each(truth, answers).mean() for name, each in CLASS_METRICS.items()} == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(truth, decided),
            "sensitivity": metrics.recall_score(truth, decided, average=average),
            "specificity": metrics.recall_score(truth, decided, pos_label=0) if two else np.nan,
            "f1": metrics.f1_score(truth, decided, average=average),
            "auc": metrics.roc_auc_score(truth, answers[:, 1] if two else answers, multi_class="ovr"),
            "balanced_accuracy": metrics.balanced_accuracy_score(truth, decided),
            "log_loss": metrics.log_loss(truth, answers),
        },
        nan_ok=True,
    )
    np.testing.assert_array_equal(confusion_matrix(truth, answers), metrics.confusion_matrix(truth, decided))


@pytest.mark.parametrize("seed", range(3))
def test_every_metric_of_numbers_equals_scikit_learns_or_scipys(seed):
    truth, answers = drawn(np.random.default_rng(seed), 0, 50)
    assert {name: each(truth, answers).mean() for name, each in NUMBER_METRICS.items()} == pytest.approx(
        {
            "mae": metrics.mean_absolute_error(truth, answers[:, 0]),
            "rmse": metrics.root_mean_squared_error(truth, answers[:, 0]),
            "bias": answers[:, 0].mean() - truth.mean(),
            "correlation": stats.pearsonr(truth, answers[:, 0]).statistic,
            "coverage": np.mean(abs(answers[:, 0] - truth) <= 9),
        }
    )


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_every_metrics_interval_covers_its_value_in_the_population(classes):
    random, target = np.random.default_rng(0), Target("t", "t", tuple("abc"[:classes])) if classes else AGE
    population, zeros, subjects = drawn(random, classes, 50_000), np.zeros(160), np.arange(80).repeat(2)
    samples = [
        Predictions(
            target, 1.0, zeros, zeros, subjects, subjects, *(each[rows] for each in population), zeros
        )
        for rows in random.integers(50_000, size=(100, 80))[:, subjects]  # a subject's two rows are alike
    ]
    for name, metric in (CLASS_METRICS if classes else NUMBER_METRICS).items():
        if not np.isnan(value := metric(*population).mean()):
            _, low, high = np.array([interval(each, name, row_scores(each, name)) for each in samples]).T
            assert np.mean((low < value) & (value < high)) >= 0.88, name
            assert np.mean(high - low) < 2.8 * np.std(low + high), name  # 1.96 is the narrowest that covers


def test_a_tie_and_no_evidence_are_no_answer_and_count_as_wrong():
    answers = two_classes([0.5, np.nan, 0.2, 0.9])
    assert decide(answers).tolist() == [-1, -1, 0, 1]
    assert CLASS_METRICS["accuracy"](np.array([0, 0, 0, 1]), answers).mean() == 0.5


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
