import functools
import re
from dataclasses import replace

import jax
import numpy as np
import pytest

from gaitav.gait.classifier import Recipe
from gaitav.gait.per_experiment import PerExperiment
from gaitav.gait.simulator import simulate_recordings
from gaitav.gait.sun import SunNetwork, SunSizes
from gaitav.io.recordings import Corpus
from gaitav.parallel import map_runs, run_mesh, stack_runs
from gaitav.training.steps import init_state, train_steps


@pytest.fixture(scope="session")
def corpus():
    """Walks of uneven length, so that splits differ in size."""
    random = np.random.default_rng(0)
    walks = [
        replace(each, signal=each.signal[: random.integers(150, 350)]) for each in simulate_recordings(40)
    ]
    return Corpus("SYNTHETIC walks", walks, synthetic=True)


@pytest.fixture(scope="session")
def small_method():
    return PerExperiment(SunNetwork(SunSizes((8, 8), (5, 2), (2, 1), (2, 2), (3, 2), 8)), Recipe(epochs=2))


@pytest.fixture
def no_report(monkeypatch):
    """Plots take seconds."""
    monkeypatch.setattr("gaitav.study.run.write_report", lambda *arguments: None)


@pytest.fixture
def ou_isir_copy(tmp_path):
    """A stand-in for a full copy, of 24 simulated people."""
    root = tmp_path / "OU-IneritialGaitData"
    people = {}
    for index, (_, subject, signal) in enumerate(simulate_recordings(24, seconds=1.5)):
        number, walk = f"{104 + index // 2:06d}", index % 2
        people[number] = subject
        for name, values, stated_rows in [
            (f"AutomaticExtractionData_IMUZCenter/T0_ID{number}_Center_seq{walk}", signal, 149),
            (f"ManualExtractionData/IMUZCenter/T0_ID{number}_Walk{walk + 1}", signal, 150),
            (f"ManualExtractionData/IMUZCenter/T0_ID{number}_Slope{('Up', 'Down')[walk]}", signal[::-1], 150),
            (
                f"ManualExtractionData/Android/T0_ID{number}_Walk{walk + 1}",
                signal * [[0, 0, 0, 1, 1, 1]],
                150,
            ),
        ]:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            np.savetxt(
                root / f"{name}.csv", values, "%.6f", ",", header=f"rows: {stated_rows}\ncols: 6", comments=""
            )
    (root / "Protocols/5.6").mkdir(parents=True)
    rows = [f"{number},{int(each.gender == 'male')},{each.age:g}\r\n" for number, each in people.items()]
    (root / "Protocols/IDGenderAgelist.csv").write_text("ID,Gender(0:Female;1:Male),Age\r\n" + "".join(rows))
    pairs = [f"{number}\t{number + 1}\n" for number in range(104, 124, 2)]
    (root / "Protocols/5.6/GenderIDList.txt").write_text("Female\tMale\n" + "".join(pairs))
    return root


@pytest.fixture(scope="session")
def check_training_lowers():
    """Asserts on four runs' training step, and returns their stacked inputs, batches and state."""

    def check(learner, data, run, platform):
        mesh = run_mesh()
        inputs, batches = stack_runs([(run.inputs, run.batches(0, 2))] * 4, mesh)
        state = jax.eval_shape(map_runs(functools.partial(init_state, learner), mesh), data, inputs)
        train = map_runs(functools.partial(train_steps, learner), mesh)
        text = jax.export.export(train, platforms=[platform])(data, state, inputs, batches).mlir_module()
        assert "dot_general" in text
        assert not re.search(
            "f64|callback|all_reduce|all_gather|all_to_all|collective_permute|convolution", text
        )
        return inputs, batches, state

    return check
