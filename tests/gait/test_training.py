import functools
import re
from unittest.mock import Mock

import flax.linen as nn
import jax
import numpy as np
import optax
import pytest

from gaitav.errors import GaitavError
from gaitav.gait.classifier import Recipe, WindowData, window_classifier
from gaitav.gait.experiment import plan_experiment, run_experiment
from gaitav.gait.per_experiment import PerExperiment
from gaitav.io.checkpoints import load_checkpoint, save_checkpoint
from gaitav.parallel import map_runs, run_mesh, wave_size
from gaitav.training import snapshots, waves
from gaitav.training.runs import Run
from gaitav.training.steps import init_state, score, train_steps
from gaitav.training.waves import Execution, _bytes_per_run, train_runs

RANDOM = np.random.default_rng(0)
DATA = WindowData(
    RANDOM.standard_normal((400, 3), np.float32),
    np.arange(300, dtype=np.int32),
    RANDOM.integers(2, size=(1, 300)).astype(np.float32),
)


def make_run(number, examples, epochs=2, **recipe):
    mean, scale, weights = (np.full(*each, np.float32) for each in [(3, 0.5), (3, 2), (2, 1)])
    settings = Recipe(**recipe).traced | {
        "task": np.int32(0),
        "mean": mean,
        "scale": scale,
        "target_0": weights,
    }
    return Run(
        f"run_{number}", f"seed {number}", np.arange(examples), np.arange(160, 300), epochs, 8, settings
    )


def figures(outcomes):
    return [(each.progress, each.predictions) for each in outcomes]


def weights(folder, run):
    return load_checkpoint(folder / run.name / "final")["variables"]


class Linear(nn.Module):
    @nn.compact
    def __call__(self, windows):
        return nn.Dense(2)(windows.reshape(len(windows), -1))


class Normalised(nn.Module):
    @nn.compact
    def __call__(self, windows, train):
        values = nn.BatchNorm(use_running_average=not train, momentum=0.5)(windows)
        return nn.Dense(2)(nn.Dropout(0.2, deterministic=not train)(values).mean(axis=1))


@pytest.mark.parametrize("examples", [1, 8, 21])
def test_an_epoch_shows_each_example_once(examples):
    run = make_run(0, examples, epochs=3)._replace(train_examples=np.arange(examples) * 2)
    batches = run.batches(0, run.steps)
    epochs = batches.examples[batches.weights == 1].reshape(3, examples)
    assert (np.sort(epochs) == run.train_examples).all()
    assert set(batches.examples.flat) == set(run.train_examples)
    assert examples == 1 or (epochs[0] != epochs[1]).any()
    np.testing.assert_array_equal(run.batches(2, 1).examples[0], batches.examples[2])


def test_training_equals_a_plain_optax_loop(tmp_path):
    learner, run = window_classifier(Linear(), 20), make_run(0, 21, decay_steps=2, decay_rate=0.5)
    (outcome,) = train_runs(learner, DATA, [run], tmp_path)

    def windows(examples):
        return np.stack([DATA.signal[start : start + 20] - 0.5 for start in examples]) / 2

    @jax.jit
    @jax.value_and_grad
    def loss(variables, windows, labels):
        return optax.softmax_cross_entropy_with_integer_labels(
            Linear().apply(variables, windows), labels
        ).mean()

    variables = jax.jit(functools.partial(init_state, learner))(DATA, run.inputs).variables
    optimizer = optax.adam(optax.exponential_decay(1e-3, 2, 0.5, staircase=True))
    state, losses, update = optimizer.init(variables), [], jax.jit(optimizer.update)
    for examples, shown in zip(*run.batches(0, 6), strict=True):
        examples = examples[shown == 1]
        value, gradients = loss(variables, windows(examples), DATA.labels[0, examples].astype(int))
        updates, state = update(gradients, state)
        variables = optax.apply_updates(variables, updates)
        losses.append(value)
    np.testing.assert_allclose(outcome.progress.loss, losses, rtol=1e-5)
    expected = jax.nn.softmax(Linear().apply(variables, windows(run.scored_examples)))[:, 1]
    np.testing.assert_allclose(outcome.predictions, expected, atol=1e-5)


def test_a_run_does_not_depend_on_its_company_or_the_devices(tmp_path, small_method):
    learner = window_classifier(small_method.module, 100)
    runs = [make_run(0, 21), make_run(1, 40, learning_rate=3e-3, dropout_rate=0.3), make_run(2, 9)]
    sharded = train_runs(learner, DATA, runs, tmp_path / "sharded")
    vmapped = train_runs(
        learner, DATA, runs[::-1], tmp_path / "vmapped", run_mesh(jax.devices()[:1]), Execution(3)
    )
    assert [len(outcome.progress.loss) for outcome in sharded] == [6, 10, 4]
    close = functools.partial(np.testing.assert_allclose, atol=2e-5)
    jax.tree.map(close, figures(sharded), figures(vmapped[::-1]))
    for run in runs:
        jax.tree.map(close, weights(tmp_path / "sharded", run), weights(tmp_path / "vmapped", run))


def test_a_stopped_run_resumes_to_the_identical_result(tmp_path):
    learner = window_classifier(Normalised(), 20)
    runs = [make_run(number, 160 - 10 * number, epochs=10) for number in range(3)]
    whole = train_runs(learner, DATA, runs, tmp_path / "whole")
    reports = []

    def stop_in_the_second_wave(done, total):
        if done > runs[0].steps + runs[1].steps:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train_runs(learner, DATA, runs, tmp_path / "cut", None, Execution(0, 0.0), stop_in_the_second_wave)
    (snapshot,) = tmp_path.glob("cut/wave_*")
    (snapshot / "step_256.orbax-checkpoint-tmp").mkdir()  # as a kill while saving leaves it
    resumed = train_runs(
        learner, DATA, runs, tmp_path / "cut", on_progress=lambda *counts: reports.append(counts)
    )
    assert reports == [(390 + 128, 570), (570, 570)]
    jax.tree.map(np.testing.assert_array_equal, figures(whole), figures(resumed))
    final = weights(tmp_path / "cut", runs[2])
    jax.tree.map(np.testing.assert_array_equal, weights(tmp_path / "whole", runs[2]), final)
    np.testing.assert_allclose(final["batch_stats"]["BatchNorm_0"]["mean"], -0.25, atol=0.15)
    assert [path.name for path in (tmp_path / "cut/run_2").iterdir()] == ["final"] and not snapshot.exists()


def test_a_wave_is_saved_at_once_and_a_run_that_is_added_trains_alone(tmp_path, monkeypatch):
    learner, mesh = window_classifier(Linear(), 20), run_mesh(jax.devices()[:1])
    runs = [make_run(number, 21) for number in range(6)]
    monkeypatch.setattr(snapshots, "save_checkpoint", saves := Mock())
    monkeypatch.setattr(waves, "_Wave", made := Mock(wraps=waves._Wave))
    for count in (5, 6):
        train_runs(learner, DATA, runs[:count], tmp_path, mesh, Execution(8, 0.0))
    assert [call.args[2] for call in made.call_args_list] == [5, 1] and saves.call_count == 2


def test_a_network_that_the_release_left_unfinished_goes_on(tmp_path):
    learner, run = window_classifier(Linear(), 20), make_run(0, 160, epochs=10)
    (whole,) = train_runs(learner, DATA, [run], tmp_path / "whole")
    data, inputs, batches = jax.device_put((DATA, run.inputs, run.batches(0, 128)))
    state, progress = train_steps(learner, data, init_state(learner, data, inputs), inputs, batches)
    curves = {name: np.pad(each, (0, run.steps - 128)) for name, each in progress._asdict().items()}
    save_checkpoint(tmp_path / "cut/run_0", {"state": jax.tree.leaves(state), "progress": curves}, 128)
    reports = []
    (resumed,) = train_runs(
        learner, DATA, [run], tmp_path / "cut", on_progress=lambda done, _: reports.append(done)
    )
    assert reports == [128, 200]
    np.testing.assert_allclose(resumed.progress, whole.progress, atol=1e-5)


def test_another_hosts_network_is_awaited_where_its_folder_shows_late(tmp_path, monkeypatch):
    train_runs(window_classifier(Linear(), 20), DATA, [make_run(0, 21)], tmp_path)
    (tmp_path / "run_0").rename(tmp_path / "hidden")
    monkeypatch.setattr(waves.time, "sleep", lambda _: (tmp_path / "hidden").rename(tmp_path / "run_0"))
    assert waves._others_outcome(tmp_path, "run_0").checkpoint == tmp_path / "run_0/final"


def test_a_diverging_loss_is_one_message_and_no_result(tmp_path):
    with pytest.raises(GaitavError, match=r"run_0 diverged: the loss is NaN or infinite at step \d"):
        train_runs(window_classifier(Linear(), 20), DATA, [make_run(0, 40, learning_rate=3e38)], tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_model_must_give_one_row_for_each_window(corpus, tmp_path):
    with pytest.raises(GaitavError, match=r"each of 3 windows, such as \(3, 2\), but gave \(3, 100, 2\)"):
        run_experiment(plan_experiment(corpus, [0], PerExperiment(nn.Dense(2))), tmp_path)


@pytest.mark.parametrize("platform", ["tpu", "cuda"])
def test_training_lowers_for_accelerators_without_communication(
    platform, small_method, check_training_lowers
):
    learner, run, mesh = window_classifier(small_method.module, 100), make_run(0, 21), run_mesh()
    inputs, batches, state = check_training_lowers(learner, DATA, run, platform)
    scoring = jax.export.export(map_runs(functools.partial(score, learner), mesh), platforms=[platform])
    text = scoring(DATA, inputs, state.variables, batches.examples[:, 0]).mlir_module()
    products = re.findall(r"stablehlo\.dot_general.*", text)
    assert products and all("HIGHEST, HIGHEST" in product for product in products)


def test_waves_suit_the_device(small_method):
    chip = Mock(platform="tpu", memory_stats=lambda: {"bytes_limit": 100})
    chips = Mock(jax.sharding.Mesh, size=4, local_devices=[chip] * 4)
    assert wave_size(run_mesh(), 60, lambda: 1) == 2
    assert [wave_size(chips, runs, lambda: 10) for runs in (1, 10, 20, 21)] == [4, 12, 20, 12]
    learner = window_classifier(small_method.module, 100)
    small, large = (
        _bytes_per_run(learner, DATA, make_run(0, 21)._replace(batch_size=size)) for size in (8, 800)
    )
    assert large > 800 * 100 * 3 * 4 > small
