import csv
import dataclasses
import json
import struct
import subprocess
import sys

import flax.linen as nn
import jax
import numpy as np
import pytest
from sklearn import metrics
from tensorboardX.proto.event_pb2 import Event

from gaitav.errors import GaitavError
from gaitav.evaluation.metrics import two_classes
from gaitav.gait.classifier import Recipe
from gaitav.gait.experiment import plan_experiment
from gaitav.gait.joint import load_walker
from gaitav.gait.per_experiment import PerExperiment
from gaitav.gait.protocol import Protocol
from gaitav.gait.search import Range, grid, random_search
from gaitav.gait.sweep import Trial, plan_sweep, run_sweep
from gaitav.io.checkpoints import load_checkpoint
from gaitav.methods.base import Fit, Method
from gaitav.parallel import run_mesh
from gaitav.progress import ignore_stages
from gaitav.study.fits import fit_plan
from gaitav.study.trainers import group_by_program, trainer_in
from gaitav.training.waves import Execution

PROTOCOL = Protocol(("gender_all",), validation_share=0.3)
RATES = [3e38, 1e-3, 3e-2, 0.3]  # the first diverges
TRACED = []


class Spread(nn.Module):
    @nn.compact
    def __call__(self, windows, train):
        TRACED.append(train)
        return nn.Dense(2)(windows.std(axis=1))


def sweep_of(corpus, points, protocol=PROTOCOL):
    trials = [Trial(point, PerExperiment(Spread(), Recipe(**{"epochs": 2, **point}))) for point in points]
    return plan_sweep(corpus, trials, [0, 1], protocol)


def rows(path):
    with path.open() as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def finished(corpus, tmp_path_factory):
    folder, sweep = tmp_path_factory.mktemp("sweep"), sweep_of(corpus, grid({"learning_rate": RATES}))
    TRACED.clear()
    # Two waves of four lanes on one device, so that the diverging trial shares a vmap with the others.
    results = run_sweep(sweep, folder, run_mesh(jax.devices()[:1]), Execution(4))
    return sweep, folder, results, TRACED.count(True)


def test_traced_settings_compile_once_and_the_others_by_shape(finished, corpus):
    assert finished[3] == 1
    sweep = sweep_of(
        corpus, grid({"window": [50, 120], "dropout_rate": [0.1, 0.2, 0.1], "decay_steps": [1, 9]})
    )
    assert [len(group) for group in group_by_program(sweep.plans)] == [4, 4]


def test_each_split_is_won_on_validation_by_what_a_single_run_gives(finished, tmp_path):
    sweep, folder, results, _ = finished
    alone = {
        name: fit_plan(plan, trainer_in(tmp_path / name, ignore_stages))
        for name, plan in list(sweep.plans.items())[1:]
    }
    for seed in (0, 1):

        def merit(name, seed=seed):
            validated = alone[name]["gender_all", seed].scored["validation"]["recording"]
            label, probability = validated.truth, validated.answers[:, 1]
            return metrics.accuracy_score(label, probability > 0.5), -metrics.log_loss(label, probability)

        winner = max(alone, key=merit)
        assert results["sweep"]["winners"]["gender_all"][str(seed)] == winner
        stored = [
            float(row["probability"]) for row in rows(folder / "predictions.csv") if row["split"] == str(seed)
        ]
        expected = alone[winner]["gender_all", seed].scored["test"]["recording"].answers[:, 1]
        np.testing.assert_allclose(stored, expected, atol=1e-4)


@dataclasses.dataclass(frozen=True)
class Erring(Method):
    """Misses every label by as much as the subject's role in the split says."""

    split: dict
    validation: float
    test: float

    def fit(self, examples, tasks, trainer):
        errors = np.array([getattr(self, self.split[id], np.nan) for id in examples.ids])
        gender, _, age = (target.values(examples.subjects) for target in tasks[0].targets)
        answers = {"gender": two_classes(abs(gender - errors)), "age": np.column_stack([age + errors] * 3)}
        return [Fit(None, answers)]


def test_a_better_test_score_wins_nothing(corpus, tmp_path, no_report):
    split = plan_experiment(corpus, [0], protocol=PROTOCOL).splits[0]
    trials = [Trial({"errors": e}, Erring(split, *e)) for e in [(0.9, 0.0), (0.3, 0.1), (0.2, 0.8)]]
    *_, last = (sweep := plan_sweep(corpus, trials, [0], PROTOCOL)).trials
    results = run_sweep(sweep, tmp_path)
    assert results["sweep"]["winners"] == {"gender_all": {"0": last}, "years": {"0": last}}
    assert results["experiments"]["years"]["test"]["recording"]["mae"]["mean"] == pytest.approx(0.8)


def test_trials_are_ranked_and_marked_without_test_figures(finished):
    _, folder, results, _ = finished
    *ranked, lost = json.loads((folder / "results.json").read_text())["sweep"]["trials"]
    assert lost["values"] == {"learning_rate": 3e38} and "is NaN or infinite at step" in lost["diverged"]
    means = [trial["overall"]["mean"] for trial in ranked]
    assert len(means) == 3 and means == sorted(means, reverse=True)
    assert (
        "test" not in json.dumps(results["sweep"])
        and "validation" not in results["experiments"]["gender_all"]
    )
    page = (folder / "report.html").read_text()
    assert all(
        text in page for text in ["SYNTHETIC", "Trials that diverged", "Trials by setting", "Table I:"]
    )


def test_tensorboard_gets_each_trials_scalars(finished):
    _, folder, results, _ = finished
    best = results["sweep"]["trials"][0]
    (file,) = folder.glob(f"tensorboard/SYNTHETIC,learning_rate=*,{best['name']}/*tfevents*")
    records, scalars = file.read_bytes(), {}
    while records:  # a length, its checksum, an event, its checksum
        (length,) = struct.unpack("<Q", records[:8])
        for value in Event.FromString(records[12 : 12 + length]).summary.value:
            scalars.setdefault(value.tag, []).append(value.simple_value)
        records = records[16 + length :]
    assert scalars["train_loss/gender_all"] == pytest.approx(best["learning"]["gender_all"]["loss"])
    assert scalars["validation_accuracy/gender_all"] == pytest.approx([best["overall"]["mean"]])


def test_a_grown_grid_trains_only_what_is_new_and_a_shrunk_one_is_refused(finished, corpus, monkeypatch):
    _, folder, _, _ = finished
    with pytest.raises(
        GaitavError, match=r"holds the trial \w+ \(learning_rate=0.3\), which this sweep lacks"
    ):
        run_sweep(sweep_of(corpus, grid({"learning_rate": RATES[:-1]})), folder)
    monkeypatch.setattr("gaitav.study.sweep.write_outputs", lambda *arguments: None)
    before = {path: path.stat().st_mtime_ns for path in folder.glob("trials/**/*") if path.is_file()}
    grown = sweep_of(corpus, grid({"learning_rate": [0.1, *RATES], "decay_rate": [0.96]}))
    assert len(run_sweep(grown, folder)["sweep"]["trials"]) == 5
    assert {path: path.stat().st_mtime_ns for path in before} == before
    stored = load_checkpoint(
        folder / "trials" / next(iter(grown.trials)) / "networks/gender_all/split_1/final"
    )
    assert stored["settings"]["learning_rate"] == np.float32(0.1)


def test_a_sweep_needs_validation_subjects_and_a_trial_that_learns(corpus, tmp_path):
    with pytest.raises(GaitavError, match="split 0 has no validation subjects"):
        sweep_of(corpus, [{}], Protocol())
    with pytest.raises(GaitavError, match="every trial diverged"):
        run_sweep(sweep_of(corpus, [{"learning_rate": 3e38}]), tmp_path)
    assert not (tmp_path / "results.json").exists()


def test_a_longer_random_search_starts_with_the_shorter_one():
    space = {"rate": Range(1e-4, 1e-2, log=True), "epochs": Range(1, 3), "filters": [(8,), (16,)]}
    points = random_search(space, 400)
    assert points[:5] == random_search(space, 5) != random_search(space, 5, seed=1)
    rates = np.array([point["rate"] for point in points])
    assert (
        rates.min() >= 1e-4 and rates.max() <= 1e-2 and np.mean(rates < 1e-3) == pytest.approx(0.5, abs=0.08)
    )
    assert {point["epochs"] for point in points} == {1, 2, 3}
    assert {point["filters"] for point in points} == {(8,), (16,)}


@pytest.mark.parametrize(
    ("search", "message"),
    [
        (lambda: grid({name: range(100) for name in "abcdefgh"}), "from 1 to 1000 trials"),
        (lambda: grid({"rate": Range(0.0, 1.0)}), "needs a random search"),
        (lambda: random_search({"rate": []}, 3), "no values"),
        (lambda: Range(0.0, 1.0, log=True), "from above 0"),
        (lambda: Range(0.0, float("nan")), "finite"),
    ],
)
def test_a_bad_search_is_refused(search, message):
    with pytest.raises(GaitavError, match=message):
        search()


def test_the_stored_flags_repeat_a_winner_from_another_folder(ou_isir_copy, tmp_path):
    def command(name, folder, *flags):
        folder.mkdir(exist_ok=True)
        arguments = [sys.executable, "-m", f"experiments.{name}", *flags]
        done = subprocess.run(arguments, cwd=folder, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout

    fixed = [
        "--model=fast",
        "--kernels=3",
        "--strides=4",
        "--steps=6",
        "--calibration_subjects=0",
        "--split_seeds=1",
    ]
    fixed += [f"--data_dir={ou_isir_copy.name}", "--experiments=age_all", "--out_dir=sweep"]
    table = command(
        "sweep",
        tmp_path,
        *fixed,
        "--vary=filters=[4]",
        "--vary=learning_rate=log:1e-3..1e-1",
        "--random_trials=2",
    )
    assert "ranked on validation subjects" in table
    stored = (tmp_path / "sweep/flags.txt").read_text().splitlines()
    assert {
        "--vary=filters=[4]",
        "--random_trials=2",
        f"--data_dir={ou_isir_copy}",
        "--train_share=0.7",
    } < set(stored)
    winners = json.loads((tmp_path / "sweep/results.json").read_text())["sweep"]["winners"]
    flag_file = tmp_path / "sweep/trials" / winners["years"]["0"] / "flags.txt"
    command("gait", tmp_path / "elsewhere", f"--flagfile={flag_file}", "--out_dir=again")
    assert (tmp_path / "elsewhere/again/flags.txt").read_text() == flag_file.read_text()
    assert rows(tmp_path / "elsewhere/again/ages.csv") == rows(tmp_path / "sweep/ages.csv")
    winner, again = load_walker(tmp_path / "sweep", 0, "years"), load_walker(tmp_path / "elsewhere/again", 0)
    assert winner.sizes == again.sizes
    jax.tree.map(np.testing.assert_array_equal, winner[1:], again[1:])
    with pytest.raises(GaitavError, match="no best or fast model of gender_all for split 0"):
        load_walker(tmp_path / "sweep", 0, "gender_all")
    assert load_walker(tmp_path / "elsewhere/again", 0, "years").sizes == again.sizes
