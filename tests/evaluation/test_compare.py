import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

from gaitav.errors import GaitavError
from gaitav.evaluation.compare import compare_runs
from gaitav.evaluation.intervals import mean_interval, sample_interval, share_interval
from gaitav.io.outcomes import read_run
from gaitav.io.runs import claim_run, write_results
from gaitav.io.splits import SPLIT_COLUMNS
from gaitav.io.tables import write_table

TESTED = [(split, f"{subject:03}") for split in (0, 1) for subject in range(4 * split, 4 * split + 8)]


def store(folder, wrong=(), tested=TESTED, label=1, suffix="", years_off=1.0, systems=(), validated=()):
    with claim_run(folder, {}):
        pass
    experiment = "audio_visual" if systems else "gender_all"
    everyone = [(split, f"{subject:03}") for split in (0, 1) for subject in range(24)]
    others = {id: "validation" if id in validated else "train" for _, id in everyone}
    roles = [(experiment, *each, "test" if each in tested else others[each[1]]) for each in everyone]
    write_table(folder / "splits.csv", SPLIT_COLUMNS, roles)
    cases = [(split, subject, subject + suffix) for split, subject in tested]
    columns = ("split", "subject", "recording")
    if systems:
        rows = [(name, "adverse", *c, int(c[1]) % 2, 1, p) for name, p in systems for c in cases]
        header = ("system", "condition", *columns, "known", "label", "probability")
    else:
        rows = [(experiment, *case, label, 0.5 if case[1] in wrong else 0.9) for case in cases]
        header = ("experiment", *columns, "label", "probability")
        write_table(
            folder / "ages.csv", (*columns, "age", "predicted"), [(*c, 9, 9 - years_off) for c in cases]
        )
    write_table(folder / "predictions.csv", header, rows)
    write_results(folder, {"data": {"source": "SYNTHETIC"}})
    return read_run(folder)


def test_one_split_gives_students_interval_however_often_subjects_repeat():
    values = np.random.default_rng(0).normal(size=30)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    for splits, recordings in [(1, 1), (1, 5), (4, 2)]:
        split, _, subject = np.indices((splits, recordings, 30)).reshape(3, -1)
        np.testing.assert_allclose(mean_interval(values[subject], split, subject, 0.4)[1:], expected)


@pytest.mark.parametrize(("by_subject", "by_split"), [(1.0, 0.0), (1.0, 0.2), (0.1, 1.0)])
def test_intervals_cover_the_truth_on_overlapping_splits(by_subject, by_split):
    random, covered = np.random.default_rng(0), []
    for _ in range(400):
        subject = np.concatenate([random.permutation(100)[:30].repeat(2) for _ in range(10)])
        split = np.arange(10).repeat(60)
        values = random.normal(0, by_subject, 100)[subject] + random.normal(0, by_split, 10)[split]
        _, low, high = mean_interval(values + random.normal(0, 0.3, 600), split, subject, 3 / 7)
        covered.append(low < 0 < high)
    assert np.mean(covered) >= 0.94


def test_runs_are_paired_by_recording(tmp_path):
    a = store(tmp_path / "a", wrong=("000", "005"), years_off=3)
    gender, age = compare_runs(a, store(tmp_path / "b", wrong=("000",), tested=TESTED[::-1], years_off=-1))
    assert (gender.subjects, gender.a.mean, gender.b.mean, gender.difference.mean) == (
        12,
        13 / 16,
        15 / 16,
        1 / 8,
    )
    assert gender.a.low >= 0 and gender.b.high == 1
    assert (age.name, age.difference) == (("years",), (-2, -2, -2))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            {"tested": TESTED[1:]},
            "different splits or data: subject 000 has the role test in split 0 of .*a alone",
        ),
        ({"label": 0}, "different labels"),
        ({"suffix": "_left"}, "different recordings"),
        ({"systems": [("f0", 0.9)]}, "no experiment in common"),
    ],
)
def test_runs_that_cannot_be_paired_are_refused(tmp_path, change, message):
    with pytest.raises(GaitavError, match=message):
        compare_runs(store(tmp_path / "a"), store(tmp_path / "b", **change))


def test_a_sweeps_validation_subjects_are_no_other_split(tmp_path):
    difference = compare_runs(store(tmp_path / "a"), store(tmp_path / "b", validated=["023"]))[0].difference
    margin = stats.binomtest(0, 12).proportion_ci(method="wilson").high
    assert difference.mean == 0 and difference[1:] == pytest.approx((-margin, margin), abs=1e-4)


@pytest.mark.parametrize("metric", ["accuracy", "log_loss"])
def test_the_interval_is_the_same_in_either_order(tmp_path, metric):
    plain = store(
        tmp_path / "a", wrong=("000", "001", "002")
    )  # in one split, so the splits' interval decides
    sweep = store(tmp_path / "b", validated=[f"{n:03}" for n in range(14, 24)])
    forth, back = (compare_runs(*runs, metric=metric)[0] for runs in [(plain, sweep), (sweep, plain)])
    mean, low, high = forth.difference
    assert mean and back.difference == pytest.approx((-mean, -high, -low))
    assert (forth.a, forth.b) == (back.b, back.a)


def test_the_command_compares_two_systems_with_known_subjects_apart(tmp_path):
    store(tmp_path, systems=[("f0", 0.1), ("robust", 0.9)])
    command = [sys.executable, "-m", "experiments.compare", tmp_path, tmp_path, "--systems=f0,robust"]
    printed = subprocess.check_output(command, text=True)
    assert printed.count("+1.000 (+0.610 to +1.000)") == 4  # Wilson's, for 6 of 6, per recording and subject
    assert all(text in printed for text in ("adverse, known", "adverse, unknown", "SYNTHETIC"))
    (tmp_path / "results.json").unlink()
    with pytest.raises(GaitavError, match="unfinished run"):
        read_run(tmp_path)


@pytest.mark.parametrize(("right", "subjects"), [(0, 5), (7, 9), (251, 251)])
def test_intervals_over_subjects_are_scipys(right, subjects):
    wilson = stats.binomtest(right, subjects).proportion_ci(method="wilson")
    np.testing.assert_allclose(share_interval(right / subjects, subjects)[1:], wilson, atol=1e-4)
    values = np.random.default_rng(right).random(subjects)
    np.testing.assert_allclose(
        sample_interval(values)[1:], stats.ttest_1samp(values, 0).confidence_interval()
    )
