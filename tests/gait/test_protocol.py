from collections import Counter
from dataclasses import replace

import jax
import numpy as np
import pytest

from gaitav.errors import GaitavError
from gaitav.gait.classifier import Recipe
from gaitav.gait.experiment import plan_experiment
from gaitav.gait.joint import FAST
from gaitav.gait.protocol import EXPERIMENTS, Protocol
from gaitav.gait.simulator import simulate_recordings
from gaitav.gait.windows import gather_windows, sliding_windows
from gaitav.io.recordings import Subject
from gaitav.methods.base import Trainer
from gaitav.study.fits import fit_plan


class Seen(Exception):
    """Ends a fit at the point where it would train."""


def test_the_positive_classes_are_male_and_teen():
    boy, woman = Subject("1", "male", 19.0), Subject("2", "female", 20.0)
    assert all(each.target.values([boy, woman]).tolist() == [1, 0] for each in EXPERIMENTS.values())
    with_boy = [name for name, each in EXPERIMENTS.items() if each.includes([boy])[0]]
    assert with_boy == ["gender_all", "gender_teen", "age_all", "age_male"]


def test_a_seeds_split_is_stratified_and_its_own(corpus):
    split = plan_experiment(corpus, [3]).splits[3]
    assert split == plan_experiment(corpus, protocol=Protocol(("age_male",))).splits[3]
    trained = Counter((each.gender, each.age_group) for each in corpus.subjects if split[each.id] == "train")
    assert list(trained.values()) == [7] * 4


def test_windows_stay_within_their_recordings(corpus):
    windows = sliding_windows([each.signal for each in corpus.recordings], 100, 25)
    expected = [
        each.signal[start : start + 100]
        for each in corpus.recordings
        for start in range(0, len(each.signal) - 99, 25)
    ]
    np.testing.assert_array_equal(gather_windows(*jax.device_put(windows[:2]), 100), expected)


def test_scaling_and_training_see_training_subjects_only(corpus, small_method):
    plan = plan_experiment(corpus, [0], small_method, Protocol(("gender_teen",), validation_share=0.3))

    def look(learner, data, runs):
        raise Seen(*runs)

    with pytest.raises(Seen) as seen:
        fit_plan(plan, Trainer(None, look, None))
    (run,) = seen.value.args
    teens = [each for each in corpus.recordings if each.subject.age < 20]
    trained = [each for each in teens if plan.splits[0][each.subject.id] == "train"]
    samples = np.concatenate([each.signal for each in trained])
    np.testing.assert_allclose(
        [run.settings["mean"], run.settings["scale"]], [samples.mean(0), samples.std(0)], atol=1e-4
    )
    owners = np.array([each.name for each in corpus.recordings])[
        sliding_windows([each.signal for each in corpus.recordings], 100, 25).recording
    ]
    assert set(owners[run.train_examples]) == {each.name for each in trained}
    assert set(owners[run.scored_examples]) == {each.name for each in teens} - set(owners[run.train_examples])


def test_a_class_too_small_to_split_is_named(corpus):
    kept = [each for each in corpus.recordings if each.subject.age >= 20 or each.subject.id.endswith("00000")]
    with pytest.raises(GaitavError, match="age_all: the class teen is too small to split: none of its 1 "):
        plan_experiment(corpus._replace(recordings=kept), protocol=Protocol(("age_all",)))
    assert plan_experiment(corpus._replace(recordings=kept), protocol=Protocol(("gender_adult",))).splits


def test_short_recordings_are_listed_and_too_many_stop_the_run(corpus):
    def shortened(count):
        cut = [replace(each, signal=each.signal[:99]) for each in corpus.recordings[:count]]
        return corpus._replace(recordings=cut + corpus.recordings[count:])

    plan = plan_experiment(shortened(4))
    assert plan.source == "SYNTHETIC walks: 38 subjects, 76 recordings, 4 left out."
    assert plan.corpus.excluded["synthetic-00000_walk1"].startswith("too short: 99 samples")
    with pytest.raises(
        GaitavError, match=r"5 of 80 recordings for gait are unusable \(5 too short\).* allows 5%"
    ):
        plan_experiment(shortened(5))


def test_one_recording_under_two_subjects_is_refused(corpus):
    copy = replace(corpus.recordings[0], name="copy", subject=corpus.recordings[2].subject)
    with pytest.raises(GaitavError, match=r"under two subjects: copy of .* holds the same as .*walk1"):
        plan_experiment(corpus._replace(recordings=[*corpus.recordings, copy]))


def test_unlabelled_subjects_are_listed_and_stop_no_run(corpus):
    unknown = [replace(each, subject=Subject(each.subject.id)) for each in corpus.recordings[:8]]
    plan = plan_experiment(corpus._replace(recordings=unknown + corpus.recordings[8:]))
    assert [reason.partition(":")[0] for reason in plan.corpus.excluded.values()] == ["unlabelled"] * 8
    assert plan_experiment(plan.corpus).source == plan.source  # as when a builder left them out


def test_a_subject_without_an_age_is_one_subject(corpus):
    walks = [
        replace(each, subject=Subject(each.subject.id, each.subject.gender, float("nan")))
        for each in corpus.recordings
    ]
    plan = plan_experiment(corpus._replace(recordings=walks), [0], protocol=Protocol(("gender_all",)))
    assert len(plan.corpus.subjects) == len(plan.splits[0]) == 40


def test_a_gender_may_be_a_letter_but_no_other_text():
    subjects = [Subject("1", gender) for gender in ("F", "M", " Male", "")]
    np.testing.assert_array_equal(EXPERIMENTS["gender_all"].target.values(subjects), [0, 1, 1, np.nan])
    for gender in ("woman", "1", 0):
        with pytest.raises(GaitavError, match=r"subject 1: gender is .*, not female or male"):
            Subject("1", gender)


def test_another_corpus_keeps_its_labels_and_always_trains(corpus):
    def planned(name):
        others = [
            replace(
                each, subject=Subject(each.subject.id, "MF"[each.subject.gender == "male"], 70, corpus=name)
            )
            for each in simulate_recordings(40, seed=1, seconds=1.5)[::2]
        ]
        return plan_experiment(corpus._replace(training_only=others), [0], FAST)

    def look(learner, data, runs):
        male, _, age = data.values[80:].T
        assert male.tolist() == [each.gender == "female" for each in corpus.subjects] and set(age) == {70}
        assert all(set(range(80, 120)) < set(run.train_examples) for run in runs)
        raise Seen

    with pytest.raises(Seen):
        fit_plan(planned("other"), Trainer(None, look, None))
    with pytest.raises(GaitavError, match=r"different labels.*give each Subject its corpus"):
        planned(corpus.subjects[0].corpus)


def test_shuffled_labels_move_between_subjects_and_say_so(corpus):
    plan = plan_experiment(corpus, protocol=Protocol(shuffle_labels=True))
    before, after = ([(each.gender, each.age) for each in data.subjects] for data in (corpus, plan.corpus))
    assert before != after and sorted(before) == sorted(after)
    assert "LABELS SHUFFLED" in plan.source


def test_stored_splits_replay_as_a_spreadsheet_saves_them(corpus, tmp_path):
    numbered = [
        replace(each, subject=replace(each.subject, id=f"0{each.subject.id[-4:]}1"))
        for each in corpus.recordings
    ]
    corpus, path = corpus._replace(recordings=numbered), tmp_path / "splits.csv"
    splits = plan_experiment(corpus, [4, 7]).splits
    rows = [
        f"age_all;{seed};{int(id)};{role.title()}" for seed in splits for id, role in splits[seed].items()
    ]

    def replay(rows, seeds=None):
        path.write_text("\r\n".join(["My splits;;;", "Experiment;Split;Subject;Role", *rows]), "utf-8-sig")
        return plan_experiment(corpus, seeds, splits_file=path).splits

    assert replay(rows) == splits
    assert replay(rows, [7]) == {7: splits[7]}
    for changed, seeds, message in [
        (rows, [5], "has no split 5"),
        (rows[1:], None, "split 4 gives no role to subject 000001"),
        ([*rows, "gender_all;4;1;validation"], None, "line 83: subject 000001 is both"),
        ([*rows, "age_all;4;9;test"], None, "the data has no subject '9'"),
    ]:
        with pytest.raises(GaitavError, match=message):
            replay(changed, seeds)


@pytest.mark.parametrize(
    "make",
    [lambda: Recipe(epochs=0), lambda: Recipe(learning_rate=float("nan")), lambda: Protocol(("gender",))],
)
def test_settings_out_of_range_are_refused(make):
    with pytest.raises(GaitavError, match=r"must lie|choose from"):
        make()


def test_the_simulator_is_seeded_and_its_effects_overlap():
    walks = simulate_recordings(200)
    np.testing.assert_array_equal(walks[5].signal, simulate_recordings(3)[5].signal)
    assert (walks[5].signal != simulate_recordings(3, seed=1)[5].signal).any()
    assert np.mean([each.signal[:, 4] for each in walks]) == pytest.approx(-1, abs=0.02)
    women, men = (
        np.array(
            [
                each.signal[:, 2].std()
                for each in walks
                if each.subject.age >= 20 and each.subject.gender == gender
            ]
        )
        for gender in ("female", "male")
    )
    assert 0.7 < (women[:, None] > men[None]).mean() < 0.99
