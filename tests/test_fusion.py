import numpy as np
import pytest

from gaitav.fusion import RULES, bayes_rule, fuse, fuse_answers, product_rule, sum_rule, tune_weight

rules = pytest.mark.parametrize("rule", RULES.values())


def test_rules_follow_their_formulas():
    p, weights = np.random.default_rng(0).uniform(size=(50, 3)), np.array([0.2, 0.3, 0.5])
    np.testing.assert_allclose(sum_rule(p, 10 * weights), p @ weights)
    male, female = np.prod(p**weights, axis=1), np.prod((1 - p) ** weights, axis=1)
    np.testing.assert_allclose(product_rule(p, 10 * weights), male / (male + female))


def test_rules_decide_alike_for_two_votes_but_not_for_more():
    first, second = np.random.default_rng(0).uniform(size=(2, 500))
    assert ((fuse(first, second, sum_rule) > 0.5) == (fuse(first, second, product_rule) > 0.5)).all()
    frames = np.array([0.8, 0.8, 0.001])
    assert product_rule(frames) < 0.5 < sum_rule(frames)


@rules
def test_what_is_missing_has_no_vote(rule):
    fused = fuse(np.array([0.9, np.nan, np.nan]), np.array([np.nan, 0.2, np.nan]), rule, 0.05)
    np.testing.assert_allclose(fused, [0.9, 0.2, np.nan])


@rules
def test_certain_votes_that_conflict_stay_finite(rule):
    assert rule(np.array([0, 1], np.float32)) == pytest.approx(0.5, abs=1e-4)


@rules
def test_tuning_favours_the_better_classifier(rule):
    rng = np.random.default_rng(0)
    labels = np.arange(200) % 2 == 0
    good, useless = np.where(labels, 0.6, 0.4), rng.uniform(size=200)
    assert tune_weight(good, useless, labels, rule) > 0.8
    assert tune_weight(useless, good, labels, rule) < 0.2
    assert tune_weight(good, good, labels, rule) == 0.5


def test_bayes_rule_adds_weighted_log_odds_and_skips_what_is_missing():
    rows = np.array([[0.8, 0.8], [0.2, np.nan], [np.nan, np.nan], [1.0, 0.0]])
    np.testing.assert_allclose(bayes_rule(rows), [16 / 17, 0.2, np.nan, 0.5], atol=1e-4)
    np.testing.assert_allclose(bayes_rule(rows[:2], np.array([0.5, 1.0])), [8 / 9, 0.2])


def fused(*answers):
    return fuse_answers(np.array(answers, float)[:, None], [1.0] * len(answers), classes=False)[0]


def test_numbers_that_disagree_meet_in_the_middle_with_an_interval_over_both():
    age, low, high = fused([30, 24, 38], [60, 50, 70])
    assert 40 < age < 50 and low < 30 and high > 60


def test_numbers_that_agree_follow_the_product_of_their_normal_distributions():
    np.testing.assert_allclose(fused([30, 25, 35], [35, 25, 45]), [31, 26, 36])
    np.testing.assert_allclose(fused([30, 24, 41], [30, 24, 41]), [30, 24, 41])


def test_a_number_without_an_interval_yields_to_one_with():
    np.testing.assert_allclose(fused([30, 24, 41], [60, np.nan, np.nan]), [30, 24, 41])
    np.testing.assert_allclose(fused([30, np.nan, np.nan], [60, np.nan, np.nan]), [45, np.nan, np.nan])


def test_fused_numbers_stay_in_order_and_among_what_was_given():
    random = np.random.default_rng(0)
    for count in (2, 3) * 100:
        given = np.sort(random.lognormal(3, 0.7, (count, 3)))[:, [1, 0, 2]]
        age, low, high = fused(*given)
        assert given.min() <= low < age < high <= given.max()
        assert given[:, 0].min() <= age <= given[:, 0].max()
        np.testing.assert_allclose(fused(*given[::-1]), [age, low, high])
