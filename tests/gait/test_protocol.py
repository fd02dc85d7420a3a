from collections import Counter

import jax
import numpy as np
import pytest

from gaitav.errors import GaitavError
from gaitav.gait.classifier import Recipe
from gaitav.gait.experiment import plan_experiment
from gaitav.gait.protocol import EXPERIMENTS, Protocol
from gaitav.gait.simulator import simulate_recordings
from gaitav.gait.windows import gather_windows, sliding_windows
from gaitav.io.recordings import Subject


def test_the_positive_classes_are_male_and_teen():
    boy, woman = Subject("1", "male", 19.0), Subject("2", "female", 20.0)
    assert all((each.label(boy), each.label(woman)) == (1, 0) for each in EXPERIMENTS.values())
    with_boy = [name for name, each in EXPERIMENTS.items() if each.includes(boy)]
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
    plan = plan_experiment(corpus, [0], protocol=Protocol(validation_share=0.3))

    class Seen(Exception):
        pass

    def look(learner, data, runs):
        raise Seen(*runs)

    with pytest.raises(Seen) as seen:
        small_method.fit_and_score(corpus, plan.splits, ["age_female"], look)
    (run,) = seen.value.args
    women = [each for each in corpus.recordings if each.subject.gender == "female"]
    trained = [each for each in women if plan.splits[0][each.subject.id] == "train"]
    samples = np.concatenate([each.signal for each in trained])
    np.testing.assert_allclose(
        [run.settings["mean"], run.settings["scale"]], [samples.mean(0), samples.std(0)], atol=1e-4
    )
    owners = np.array([each.name for each in corpus.recordings])[
        sliding_windows([each.signal for each in corpus.recordings], 100, 25).recording
    ]
    assert set(owners[run.train_examples]) == {each.name for each in trained}
    assert set(owners[run.scored_examples]) == {each.name for each in women} - set(owners[run.train_examples])


def test_a_class_too_small_to_split_is_named(corpus):
    kept = [each for each in corpus.recordings if each.subject.age >= 20 or each.subject.id.endswith("00000")]
    with pytest.raises(GaitavError, match="age_all: the class teen is too small to split: none of its 1 "):
        plan_experiment(corpus._replace(recordings=kept), protocol=Protocol(("age_all",)))
    assert plan_experiment(corpus._replace(recordings=kept), protocol=Protocol(("gender_adult",))).splits


def test_short_recordings_are_listed_and_too_many_stop_the_run(corpus):
    def shortened(count):
        cut = [each._replace(signal=each.signal[:99]) for each in corpus.recordings[:count]]
        return corpus._replace(recordings=cut + corpus.recordings[count:])

    plan = plan_experiment(shortened(4))
    assert plan.source == "SYNTHETIC walks: 38 subjects, 76 recordings, 4 left out."
    assert plan.corpus.excluded["synthetic-00000_walk1"].startswith("too short: 99 samples")
    with pytest.raises(GaitavError, match=r"5 of 80 recordings are unusable \(5 too short\).* allows 5%"):
        plan_experiment(shortened(5))


def test_one_recording_under_two_subjects_is_refused(corpus):
    copy = corpus.recordings[0]._replace(name="copy", subject=corpus.recordings[2].subject)
    with pytest.raises(GaitavError, match="walk1 and copy hold the same samples"):
        plan_experiment(corpus._replace(recordings=[*corpus.recordings, copy]))


def test_shuffled_labels_move_between_subjects_and_say_so(corpus):
    plan = plan_experiment(corpus, protocol=Protocol(shuffle_labels=True))
    before, after = ([each[1:] for each in data.subjects] for data in (corpus, plan.corpus))
    assert before != after and sorted(before) == sorted(after)
    assert "LABELS SHUFFLED" in plan.source


def test_stored_splits_replay_as_a_spreadsheet_saves_them(corpus, tmp_path):
    numbered = [
        each._replace(subject=each.subject._replace(id=f"0{each.subject.id[-4:]}1"))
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
