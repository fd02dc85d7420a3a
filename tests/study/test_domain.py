import dataclasses
import json

import numpy as np
import pytest
from scipy.spatial.distance import mahalanobis
from scipy.spatial.transform import Rotation

import gaitav
from benchmarks.impostors import pendulum, sines
from gaitav import Recording, Subject
from gaitav.gait.simulator import simulate_recordings
from gaitav.gait.traits import walk_profile
from gaitav.inputs.contents import read_take
from gaitav.io.outcomes import read_run
from gaitav.methods.domain import Verdict, fit_domain, guarded
from gaitav.profiles import Profile, Trait, Traits
from gaitav.targets import AGE, GENDER

TRAITS = Traits("test", tuple(Trait(0.5, f"too little {name}", f"too much {name}") for name in "abc"), 1.5)
WALKS = simulate_recordings(40)


def domain_of(values, **facts):
    recordings = [
        Recording(str(n), Subject(n), facts={k: v[n] for k, v in facts.items()}) for n in range(len(values))
    ]
    return fit_domain(recordings, [Profile(TRAITS, each) for each in values])


def walk_domain(recordings):
    return fit_domain(recordings, [walk_profile([each.signal]) for each in recordings])


def test_the_distance_is_scipys_mahalanobis_per_trait():
    values = np.random.default_rng(0).multivariate_normal([1, 2, 3], [[2, 1, 0], [1, 2, 0], [0, 0, 1]], 200)
    inverse, point = np.linalg.inv(np.cov(values.T, bias=True) + 0.25 * np.eye(3)), np.array([3.0, 0, 5])
    expected = mahalanobis(point, values.mean(axis=0), inverse) / np.sqrt(3)
    assert domain_of(values).judge(Profile(TRAITS, point)).distance == pytest.approx(expected)


def test_answers_widen_with_the_distance_until_they_are_refused_for_the_trait_at_fault():
    domain = domain_of(np.random.default_rng(0).normal(size=(200, 3)))
    verdicts = [domain.judge(Profile(TRAITS, np.array([0, -each, 0.0]))) for each in (0, 2.5, 2.8, 9)]
    assert [bool(each.refusal) for each in verdicts] == [False] * 3 + [True]
    assert "too little b" in verdicts[-1].refusal
    given = {"gender": np.tile([0.1, 0.9], (4, 1)), "age": np.tile([30.0, 25, 40], (4, 1))}
    answers = guarded([GENDER, AGE], given, verdicts, False)
    assert answers["gender"][0, 1] == 0.9 > answers["gender"][1, 1] > answers["gender"][2, 1] > 0.5
    assert np.all(np.diff(answers["age"][:3, 2] - answers["age"][:3, 1]) > 0) and set(
        answers["age"][:3, 0]
    ) == {30}
    assert np.isnan(answers["gender"][3]).all() and np.isnan(answers["age"][3]).all()
    forced = guarded([GENDER, AGE], given, verdicts, True)
    assert 0.5 < forced["gender"][3, 1] < 0.6 and forced["age"][3].tolist() == [30, 0, 120]


def test_no_answer_stays_none():
    answers = guarded([GENDER], {"gender": np.full((1, 2), np.nan)}, [Verdict(1.0, 2.0)], False)
    assert np.isnan(answers["gender"]).all()


def test_the_space_between_two_positions_is_not_theirs():
    values = np.random.default_rng(0).normal(size=(80, 3)) + np.repeat([[0], [20]], 40, axis=0)
    domain = domain_of(values, position=["hip"] * 40 + ["wrist"] * 40)
    near, between, far = (
        domain.judge(Profile(TRAITS, np.full(3, each))).refusal for each in (0.0, 10.0, 20.0)
    )
    assert not near and not far and "(hip, wrist)" in between


def test_a_position_with_one_subject_does_not_open_the_domain():
    values = np.random.default_rng(0).normal(size=(18, 3)) + np.repeat([[0], [20]], [12, 6], axis=0)
    facts = [{"position": "hip" if n < 12 else "wrist"} for n in range(18)]
    recordings = [Recording(str(n), Subject(min(n, 12)), facts=each) for n, each in enumerate(facts)]
    assert fit_domain(recordings, [Profile(TRAITS, each) for each in values]).limit < 2.1


def test_foreign_parts_do_not_hide_in_a_mean():
    domain = domain_of(np.random.default_rng(0).normal(size=(200, 3)))

    def verdict(share):
        parts = ((1 - share, np.zeros(3)), (share, np.array([0, 0, 7.0])))
        return domain.judge(Profile(TRAITS, share * parts[1][1], parts))

    assert not verdict(0.1).refusal
    assert verdict(0.4).distance < domain.limit and "for 40% of its time" in verdict(0.4).refusal


def test_a_profile_ignores_the_mounting_and_the_sign_of_acceleration():
    walk = WALKS[0].signal
    turned = Rotation.random(rng=0).apply(walk.reshape(-1, 3).astype(float)).reshape(walk.shape)
    for changed in (turned, walk * [[1, 1, 1, -1, -1, -1]]):
        np.testing.assert_allclose(walk_profile([changed]).values, walk_profile([walk]).values, atol=1e-4)
    np.testing.assert_allclose(walk_profile([walk[:, 3:]]).values[6:], walk_profile([walk]).values[6:])


def test_other_channels_are_judged_by_their_levels():
    doubled = [dataclasses.replace(each, signal=np.tile(each.signal, 2)) for each in WALKS]
    domain, walk = walk_domain(doubled[2:]), doubled[0].signal
    assert not domain.judge(walk_profile([walk])).refusal
    assert "channel 3 is stronger" in domain.judge(walk_profile([walk * [[1, 1, 57] + [1] * 9]])).refusal
    assert "other channels" in domain.judge(walk_profile([walk[:, :6]])).refusal


def test_real_walks_of_another_place_or_of_no_body_are_refused(real_data):
    back = gaitav.load_data("ou_isir", real_data("ou_isir"), model="").recordings[:400]
    pockets = gaitav.load_data("sp_sw_har", real_data("sp_sw_har")).recordings[::4]
    domain, random = walk_domain(back[:300]), np.random.default_rng(0)

    def refused(recordings):
        return np.mean([bool(domain.judge(walk_profile(walks)).refusal) for walks in recordings if walks])

    assert refused([[each.signal] for each in back[300:]]) <= 0.02
    assert refused([read_take(each, gaitav.Reading()).found.get("gait") for each in pockets]) >= 0.95
    assert refused([[make(random)] for make in (pendulum, sines) for _ in range(10)]) == 1


class Vigour(gaitav.SimpleMethod):
    def learn(self, features, values, subjects, target):
        return None

    def predict(self, learned, features, target):
        return np.tile([0.2, 0.8], (len(features), 1))


@pytest.mark.parametrize("answer_all", [False, True])
def test_any_methods_study_refuses_foreign_test_recordings(tmp_path, answer_all, monkeypatch):
    monkeypatch.setattr("gaitav.study.run.write_report", lambda *_: None)
    others, random = simulate_recordings(8, seed=1), np.random.default_rng(0)
    others = [
        dataclasses.replace(each, subject=Subject(f"x{n}", each.subject.gender))
        for n, each in enumerate(others)
    ]
    others[0] = dataclasses.replace(others[0], signal=pendulum(random))
    train, test = (gaitav.Corpus("SYNTHETIC", each, synthetic=True) for each in (WALKS, others))
    gaitav.evaluate(Vigour(), train, "gender", tmp_path, test=test, answer_all=answer_all)
    given = read_run(tmp_path).table["gender",]
    assert given.recording[np.isnan(given.answers[:, 1])].tolist() == [others[0].name] * (not answer_all)
    assert len(json.loads((tmp_path / "results.json").read_text())["data"]["refused"]) == (not answer_all)
    assert np.nanmax(given.answers[:, 1]) == pytest.approx(0.8)
