"""Trains and scores any number of runs with one compiled program, in waves sized for the devices."""

import dataclasses
import functools
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.sharding import Mesh

from gaitav.cluster import meet, process_number, raise_shared_fault
from gaitav.errors import GaitavError
from gaitav.io.atomic import write_atomically
from gaitav.io.checkpoints import (
    FINAL,
    DamagedCheckpointError,
    is_checkpoint,
    load_checkpoint,
    save_checkpoint,
)
from gaitav.io.fingerprint import fingerprint_value
from gaitav.io.paths import AnyPath, refresh_folders, remove_folder
from gaitav.parallel import local_share, map_runs, replicate, run_mesh, stack_runs, unstack_runs, wave_size
from gaitav.progress import OnProgress, ignore_progress
from gaitav.settings import check_settings, setting
from gaitav.training.runs import Run
from gaitav.training.snapshots import Snapshots, find_snapshots, load_states, save_snapshot, snapshot_folder
from gaitav.training.steps import Learner, Progress, TrainState, init_state, score, train_steps

__all__ = ["DivergenceError", "Execution", "Outcome", "attempt_runs", "train_runs"]

_STEPS_PER_CALL = 128
_SCORED_PER_CALL = 128
_DIVERGED = "diverged.txt"
_STALE_SECONDS = 70  # NFS may keep what it knows of a folder for 60


@dataclasses.dataclass(frozen=True)
class Execution:
    """How the work is laid out. It changes nothing but rounding, so a run may resume with other values."""

    runs_per_device: int = setting(0, "Networks that a device trains at once; 0 suits the device.", 0, 10**4)
    checkpoint_seconds: float = setting(60.0, "Time between checkpoints of unfinished networks.", 0, 10**6)

    def __post_init__(self) -> None:
        check_settings(self)


class Outcome(NamedTuple):
    progress: Progress  # of every step
    predictions: np.ndarray  # for the run's scored examples
    checkpoint: AnyPath

    def variables(self) -> Any:
        return load_checkpoint(self.checkpoint)["variables"]


class DivergenceError(GaitavError):
    """A run's loss or predictions are not finite."""


class _Programs(NamedTuple):
    """The learner's functions, mapped over a wave and bound to the data."""

    init: Callable
    train: Callable
    predict: Callable
    stack: Callable


def train_runs(
    learner: Learner,
    data: Any,
    runs: Sequence[Run],
    folder: AnyPath,
    mesh: Mesh | None = None,
    execution: Execution | None = None,
    on_progress: OnProgress = ignore_progress,
) -> list[Outcome]:
    """Trains each run in `folder / run.name`, going on from whatever is there, and keeps its final weights.

    In a cluster, every process calls this, trains its share, and gets all outcomes through the folder.

    Raises:
      DivergenceError: as soon as a loss or a prediction is not finite.
    """

    def stop(run: Run, fault: str) -> None:
        raise DivergenceError(
            f"{run.name} diverged: {fault}, so no figures are computed. Try a lower learning_rate."
        )

    outcomes = _finish_runs(learner, data, runs, folder, mesh, execution, on_progress, stop)
    for run, outcome in zip(runs, outcomes, strict=True):
        if isinstance(outcome, str):  # an attempt's mark
            stop(run, outcome)
    return [outcome for outcome in outcomes if isinstance(outcome, Outcome)]


def attempt_runs(
    learner: Learner,
    data: Any,
    runs: Sequence[Run],
    folder: AnyPath,
    mesh: Mesh | None = None,
    execution: Execution | None = None,
    on_progress: OnProgress = ignore_progress,
) -> list[Outcome | str]:
    """As `train_runs`, but a run that diverges stops alone and for good, and its outcome is a text that says how."""

    def mark(run: Run, fault: str) -> None:
        write_atomically(folder / run.name / _DIVERGED, fault)

    return _finish_runs(learner, data, runs, folder, mesh, execution, on_progress, mark)


def _finish_runs(
    learner: Learner,
    data: Any,
    runs: Sequence[Run],
    folder: AnyPath,
    mesh: Mesh | None,
    execution: Execution | None,
    on_progress: OnProgress,
    on_divergence: Callable[[Run, str], None],
) -> list[Outcome | str]:
    mesh, execution = mesh or run_mesh(), execution or Execution()
    outcomes = {
        run.name: outcome
        for run in runs
        if (outcome := _stored_outcome(folder, run.name, not process_number()))
    }
    snapshots = find_snapshots(folder)
    # Runs of like length share a wave, so that few wait for the longest.
    waiting = sorted((run for run in runs if run.name not in outcomes), key=lambda run: -run.steps)
    if len(meet(fingerprint_value([run.name for run in waiting]))) > 1:
        raise GaitavError(f"the processes differ in their flags, or in what they see in {folder}")
    share = local_share(mesh, waiting)
    steps_done = {run.name: run.steps for run in runs if run.name in outcomes}
    done = sum(steps_done.values())
    total = done + sum(run.steps for run in share)

    def on_steps(steps: dict[str, int]) -> None:
        nonlocal done
        done += sum(step - steps_done.get(name, 0) for name, step in steps.items())
        steps_done.update(steps)
        raise_shared_fault()
        on_progress(done, total)

    if share:
        local = run_mesh(mesh.local_devices)
        data = replicate(data, local)
        programs = _programs(learner, data, local)
        bytes_per_run = functools.cache(lambda: _bytes_per_run(learner, data, runs[0]))
        while share:
            # From what is left alone, so that a resumed job has the waves, and the rounding, of an undisturbed one.
            size = wave_size(local, len(share), bytes_per_run, execution.runs_per_device)
            wave, share = _Wave(programs, share[:size], size, folder, snapshots, on_divergence), share[size:]
            outcomes |= wave.finish(execution.checkpoint_seconds, on_steps)
            del wave  # or two waves' states would be on the devices at once
    meet()
    for snapshot, names in () if process_number() else snapshots.items():
        if {run.name for run in runs}.issuperset(names):
            remove_folder(snapshot)
    return [outcomes.get(run.name) or _others_outcome(folder, run.name) for run in runs]


def _programs(learner: Learner, data: Any, mesh: Mesh) -> _Programs:
    def mapped(function: Callable, donate: bool = False) -> Callable:
        return functools.partial(map_runs(functools.partial(function, learner), mesh, donate), data)

    stack = functools.partial(stack_runs, mesh=mesh)
    return _Programs(mapped(init_state), mapped(train_steps, donate=True), mapped(score), stack)


class _Wave:
    """Runs that train together. Lanes past the last run repeat it, and take no steps; nor does one that diverged."""

    def __init__(
        self,
        programs: _Programs,
        runs: Sequence[Run],
        size: int,
        folder: AnyPath,
        snapshots: Snapshots,
        on_divergence: Callable[[Run, str], None],
    ) -> None:
        self.programs, self.runs, self.folder, self.on_divergence = programs, runs, folder, on_divergence
        self.lanes = [*runs, *[runs[-1]._replace(epochs=0)] * (size - len(runs))]
        self.inputs = programs.stack([run.inputs for run in self.lanes])
        self.state = programs.init(self.inputs)
        self.progress = [Progress(*np.zeros((2, run.steps), np.float32)) for run in runs]
        self.outcomes: dict[str, Outcome | str] = {}
        self.names = [run.name for run in runs]
        self._restore(snapshots)
        self.steps = np.array(self.state.step)

    def finish(
        self, checkpoint_seconds: float, on_steps: Callable[[dict[str, int]], None]
    ) -> dict[str, Outcome | str]:
        saved_at = time.monotonic()
        while True:
            taken = zip(self.runs, self.steps.tolist(), strict=False)
            on_steps({run.name: run.steps if run.name in self.outcomes else step for run, step in taken})
            if all(step >= run.steps for run, step in zip(self.lanes, self.steps, strict=True)):
                break
            self._advance()
            if time.monotonic() - saved_at >= checkpoint_seconds:
                save_snapshot(self.folder, self.names, self.state, self.progress)
                saved_at = time.monotonic()
        variables, scores = unstack_runs(self.state.variables), self._score()
        for lane, run in self._alive():
            if not np.isfinite(scores[lane]).all():
                self._give_up(lane, "a prediction", run.steps)
                continue
            stored = {"variables": variables[lane], "settings": run.settings, "predictions": scores[lane]}
            save_checkpoint(self.folder / run.name, {**stored, "progress": self.progress[lane]._asdict()})
            self.outcomes[run.name] = Outcome(
                self.progress[lane], scores[lane], self.folder / run.name / FINAL
            )
        remove_folder(snapshot_folder(self.folder, self.names))
        return self.outcomes

    def _alive(self) -> list[tuple[int, Run]]:
        return [(lane, run) for lane, run in enumerate(self.runs) if run.name not in self.outcomes]

    def _advance(self) -> None:
        batches = [
            run.batches(int(step), _STEPS_PER_CALL) for run, step in zip(self.lanes, self.steps, strict=True)
        ]
        self.state, recent = self.programs.train(self.state, self.inputs, self.programs.stack(batches))
        before, self.steps, recent = self.steps, np.array(self.state.step), unstack_runs(recent)
        for lane, _ in self._alive():
            start, stop = before[lane], self.steps[lane]
            for whole, part in zip(self.progress[lane], recent[lane], strict=True):
                whole[start:stop] = part[: stop - start]
            if not (finite := np.isfinite(recent[lane].loss)).all():
                self._give_up(lane, "the loss", int(start + finite.argmin() + 1))

    def _give_up(self, lane: int, what: str, step: int) -> None:
        run = self.runs[lane]
        self.outcomes[run.name] = fault = f"{what} is NaN or infinite at step {step}"
        self.on_divergence(run, fault)
        self.lanes[lane] = run._replace(epochs=0)
        self.inputs = self.programs.stack([run.inputs for run in self.lanes])

    def _score(self) -> list[np.ndarray]:
        blocks = []
        for start in range(0, max(len(run.scored_examples) for run in self.runs), _SCORED_PER_CALL):
            places = np.arange(start, start + _SCORED_PER_CALL)
            examples = [run.scored_examples.take(places, mode="wrap").astype(np.int32) for run in self.lanes]
            blocks.append(
                self.programs.predict(self.inputs, self.state.variables, self.programs.stack(examples))
            )
        scores = np.concatenate(jax.device_get(blocks), axis=1)
        return [scores[lane, : len(run.scored_examples)] for lane, run in enumerate(self.runs)]

    def _restore(self, snapshots: Snapshots) -> None:
        if not (saved := load_states(self.folder, snapshots, self.names)):
            return
        states = unstack_runs(self.state)
        for lane, run in enumerate(self.runs):
            if stored := saved.get(run.name):
                states[lane] = jax.tree.unflatten(jax.tree.structure(states[lane]), stored["state"])
                self.progress[lane] = Progress(*np.array(stored["curves"][:, : run.steps]))
        self.state = self.programs.stack(states)


def _stored_outcome(folder: AnyPath, name: str, repair: bool = False) -> Outcome | str | None:
    """With `repair`, a damaged checkpoint is removed, so that its network trains again."""
    refresh_folders(folder, name)
    final, mark = folder / name / FINAL, folder / name / _DIVERGED
    try:
        if is_checkpoint(final):
            stored = load_checkpoint(final)
            return Outcome(Progress(**stored["progress"]), stored["predictions"], final)
    except DamagedCheckpointError:
        if repair:
            remove_folder(final)
    return mark.read_text() if mark.exists() else None


def _others_outcome(folder: AnyPath, name: str) -> Outcome | str:
    deadline = time.monotonic() + _STALE_SECONDS
    while not (outcome := _stored_outcome(folder, name)):
        if time.monotonic() > deadline:
            raise GaitavError(
                f"{folder / name} lacks what another process saved: name an --out_dir that all hosts share"
            )
        time.sleep(1)
    return outcome


def _bytes_per_run(learner: Learner, data: Any, run: Run) -> int:
    """Twice the state and what the backward pass keeps, which leaves room for gradients and scoring."""

    def kept_for_a_step(data: Any) -> tuple[TrainState, Any]:
        inputs, batch = jax.tree.map(jax.numpy.asarray, (run.inputs, run.batches(0, 1)))
        state = init_state(learner, data, inputs)
        arguments = (data, inputs, jax.tree.map(lambda leaf: leaf[0], batch), jax.random.key(0))
        return state, jax.vjp(lambda variables: learner.loss(variables, *arguments)[0], state.variables)[1]

    return 2 * sum(
        leaf.size * leaf.dtype.itemsize for leaf in jax.tree.leaves(jax.eval_shape(kept_for_a_step, data))
    )
