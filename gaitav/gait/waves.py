"""Trains and scores any number of runs with one compiled program, in waves sized for the devices."""

import dataclasses
import functools
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.sharding import Mesh

from gaitav.errors import GaitavError
from gaitav.gait.runs import Run
from gaitav.gait.training import Learner, Progress, TrainState, init_state, train_steps
from gaitav.io.checkpoints import FINAL, latest_checkpoint, load_checkpoint, save_checkpoint
from gaitav.parallel import map_runs, replicate, run_mesh, stack_runs, unstack_runs, wave_size
from gaitav.settings import check_settings, setting

__all__ = ["Execution", "OnProgress", "Outcome", "train_runs"]

_STEPS_PER_CALL = 128
_SCORED_PER_CALL = 128
OnProgress = Callable[[int, int], None]  # steps done, steps in all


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
    folder: Path,
    mesh: Mesh | None = None,
    execution: Execution | None = None,
    on_progress: OnProgress = lambda done, total: None,
) -> list[Outcome]:
    """Trains each run in `folder / run.name`, going on from whatever is there, and keeps its final weights.

    Raises:
      GaitavError: if a loss or a prediction is not finite.
    """
    mesh, execution = mesh or run_mesh(), execution or Execution()
    data = replicate(data, mesh)
    size = wave_size(
        mesh, len(runs), lambda: _bytes_per_run(learner, data, runs[0]), execution.runs_per_device
    )
    programs = _Programs(
        init=functools.partial(map_runs(functools.partial(init_state, learner), mesh), data),
        train=functools.partial(map_runs(functools.partial(train_steps, learner), mesh, donate=True), data),
        predict=functools.partial(map_runs(learner.predict, mesh), data),
        stack=functools.partial(stack_runs, mesh=mesh),
    )
    outcomes = {run.name: _stored_outcome(folder / run.name) for run in runs}
    steps_done = {run.name: run.steps if outcomes[run.name] else 0 for run in runs}
    total = sum(run.steps for run in runs)

    def on_steps(steps: dict[str, int]) -> None:
        steps_done.update(steps)
        on_progress(sum(steps_done.values()), total)

    # Runs of like length share a wave, so that few wait for the longest.
    waiting = sorted((run for run in runs if not outcomes[run.name]), key=lambda run: -run.steps)
    for start in range(0, len(waiting), size):
        wave = waiting[start : start + size]
        outcomes |= _Wave(programs, wave, size, folder).finish(execution.checkpoint_seconds, on_steps)
    return [outcome for run in runs if (outcome := outcomes[run.name])]


class _Wave:
    """Runs that train together. Lanes past the last run repeat it, and take no steps."""

    def __init__(self, programs: _Programs, runs: Sequence[Run], size: int, folder: Path) -> None:
        self.programs, self.runs, self.folder = programs, runs, folder
        self.lanes = [*runs, *[runs[-1]._replace(epochs=0)] * (size - len(runs))]
        self.inputs = programs.stack([run.inputs for run in self.lanes])
        self.state = programs.init(self.inputs)
        self.progress = [Progress(*np.zeros((2, run.steps), np.float32)) for run in runs]
        self._restore()
        self.steps = np.array(self.state.step)

    def finish(
        self, checkpoint_seconds: float, on_steps: Callable[[dict[str, int]], None]
    ) -> dict[str, Outcome]:
        saved_at = time.monotonic()
        while True:
            on_steps({run.name: int(step) for run, step in zip(self.runs, self.steps, strict=False)})
            if all(step == run.steps for run, step in zip(self.lanes, self.steps, strict=True)):
                break
            self._advance()
            if time.monotonic() - saved_at >= checkpoint_seconds:
                self._save_states()
                saved_at = time.monotonic()
        outcomes = {}
        trained = zip(
            self.runs, unstack_runs(self.state.variables), self.progress, self._score(), strict=False
        )
        for run, variables, progress, predictions in trained:
            if not np.isfinite(predictions).all():
                raise _diverged(run, "a prediction", run.steps)
            stored = {"variables": variables, "settings": run.settings, "predictions": predictions}
            save_checkpoint(self.folder / run.name, {**stored, "progress": progress._asdict()})
            outcomes[run.name] = Outcome(progress, predictions)
        return outcomes

    def _advance(self) -> None:
        batches = [
            run.batches(int(step), _STEPS_PER_CALL) for run, step in zip(self.lanes, self.steps, strict=True)
        ]
        self.state, recent = self.programs.train(self.state, self.inputs, self.programs.stack(batches))
        before, self.steps = self.steps, np.array(self.state.step)
        for lane, (run, new) in enumerate(zip(self.runs, unstack_runs(recent), strict=False)):
            start, stop = before[lane], self.steps[lane]
            if not (finite := np.isfinite(new.loss)).all():
                raise _diverged(run, "the loss", int(start + finite.argmin() + 1))
            for whole, part in zip(self.progress[lane], new, strict=True):
                whole[start:stop] = part[: stop - start]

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

    def _save_states(self) -> None:
        for run, state, progress in zip(self.runs, unstack_runs(self.state), self.progress, strict=False):
            tree = {"state": jax.tree.leaves(state), "progress": progress._asdict()}
            save_checkpoint(self.folder / run.name, tree, int(state.step))

    def _restore(self) -> None:
        paths = {
            lane: path
            for lane, run in enumerate(self.runs)
            if (path := latest_checkpoint(self.folder / run.name))
        }
        if not paths:
            return
        states = unstack_runs(self.state)
        for lane, path in paths.items():
            stored = load_checkpoint(path)
            states[lane] = jax.tree.unflatten(jax.tree.structure(states[lane]), stored["state"])
            self.progress[lane] = Progress(**jax.tree.map(np.array, stored["progress"]))
        self.state = self.programs.stack(states)


def _stored_outcome(folder: Path) -> Outcome | None:
    if not (folder / FINAL).is_dir():
        return None
    stored = load_checkpoint(folder / FINAL)
    return Outcome(Progress(**stored["progress"]), stored["predictions"])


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


def _diverged(run: Run, what: str, step: int) -> GaitavError:
    return GaitavError(
        f"{run.name} diverged: {what} is NaN or infinite at step {step}, so no figures are computed. "
        "Try a lower learning_rate."
    )
