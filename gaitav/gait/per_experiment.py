"""The paper's method: a window classifier of its own for each experiment and split."""

import dataclasses
import functools
import itertools
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import flax.linen as nn
import jax
import numpy as np

from gaitav.errors import GaitavError
from gaitav.evaluation.metrics import two_classes
from gaitav.evaluation.platt import softmax, widened
from gaitav.evaluation.predictions import group_means
from gaitav.evaluation.splits import stratified_folds
from gaitav.gait.classifier import Recipe, WindowData, window_classifier, window_outputs
from gaitav.gait.sun import SunNetwork
from gaitav.gait.windows import Windows, channel_statistics, in_blocks, sliding_windows
from gaitav.io.inertial import walk_fault
from gaitav.methods.base import Answers, Examples, Fit, Method, Task, Trainer, no_answers
from gaitav.methods.modules import output_width, with_outputs
from gaitav.methods.plugins import describe_module, plugin_of
from gaitav.targets import AGE, Target, strata
from gaitav.training.heads import BANDS, fit_slopes, head_settings, raw_answers
from gaitav.training.runs import Run
from gaitav.training.waves import Outcome

__all__ = ["PerExperiment", "WindowModel"]

_HELD_OUT_PARTS = 4


class WindowModel(NamedTuple):
    """One trained network. It takes a sensor's own axes, so new walks must be mounted as in training."""

    module: Any
    recipe: Recipe
    target: Target
    settings: Mapping[str, Any]
    variables: Any
    slope: float = 1.0  # for a number, the factor on its interval
    usual_units: bool = True  # it trained on one sensor in g and rad/s, so it takes no other

    def answer(self, inputs: Sequence[Sequence[np.ndarray]]) -> Answers:
        window, mean, scale = self.recipe.window, self.settings["mean"], self.settings["scale"]
        fitting = [
            (row, _fitted(walk, len(mean)))
            for row, each in enumerate(inputs)
            for walk in each
            if not (self.usual_units and walk_fault(walk))
        ]
        fitting = [(row, walk) for row, walk in fitting if len(walk) >= window and walk.shape[1] == len(mean)]
        if not fitting:
            return no_answers([self.target], len(inputs))
        owner, walks = zip(*fitting, strict=True)
        windows = sliding_windows(
            [(walk - mean[None]) / scale[None] for walk in walks], window, self.recipe.window_stride
        )
        score = functools.partial(
            _outputs, _network(self.module, self.target, window, len(mean)), self.variables
        )
        outputs = in_blocks(lambda samples, _: score(samples), windows, np.arange(len(windows.start)), window)
        return self.pooled(np.array(owner)[windows.recording], outputs, len(inputs))

    def of_windows(self, outputs: np.ndarray) -> np.ndarray:
        if self.target.classes:
            return two_classes(outputs) if outputs.ndim == 1 else softmax(outputs.astype(float))
        return widened(raw_answers([self.target], self.settings, outputs)[self.target.name], self.slope)

    def pooled(self, owners: np.ndarray, outputs: np.ndarray, rows: int) -> Answers:
        """A recording's answer is the mean of its windows'."""
        answers = no_answers([self.target], rows)
        judged, means = group_means(owners, self.of_windows(outputs))
        answers[self.target.name][judged] = means
        return answers


@dataclasses.dataclass(frozen=True)
class PerExperiment(Method):
    """`PerExperiment()` is the paper's. `module` may be any that `window_classifier` takes.

    For a number's interval, and where held-out answers are needed, a quarter of the training subjects is left out.
    """

    module: nn.Module = dataclasses.field(default_factory=SunNetwork)
    recipe: Recipe = dataclasses.field(default_factory=Recipe)
    joint: ClassVar[bool] = False
    takes_extra: ClassVar[bool] = False  # the paper trains on the kind of walk that it tests on

    @property
    def shortest(self) -> int:
        return self.recipe.window

    @property
    def traced(self) -> dict[str, np.ndarray]:
        return self.recipe.traced

    @property
    def storable(self) -> bool:
        return bool(plugin_of(self.module))

    def describe(self) -> dict[str, Any]:
        if type(self.module) is SunNetwork:
            model = {"name": "sun", **dataclasses.asdict(self.module.sizes)}
        else:
            model = dict(describe_module(self.module))
        return {**model, **dataclasses.asdict(self.recipe)}

    def fit(self, examples: Examples, tasks: Sequence[Task], trainer: Trainer) -> list[Fit]:
        channels = min(walk.shape[1] for each in examples.features for walk in each)
        walks = [_fitted(walk, channels) for each in examples.features for walk in each]
        if any(walk.shape[1] != channels for walk in walks):
            raise GaitavError("the walks differ in their number of channels")
        owner = np.repeat(np.arange(len(examples.features)), list(map(len, examples.features)))
        windows = sliding_windows(walks, self.recipe.window, self.recipe.window_stride)
        windows = windows._replace(recording=owner[windows.recording])
        targets = list(dict.fromkeys(task.targets[0] for task in tasks))
        values = np.stack([target.values(examples.subjects) for target in targets])
        data = WindowData(windows.signal, windows.position, values.astype(np.float32)[:, windows.recording])
        by_shape = defaultdict(list)  # tasks of one shape share a program
        for task in tasks:
            (target,), left_out = task.targets, _left_out(examples, task)
            train, row = task.train & ~left_out, targets.index(target)
            mean, scale = channel_statistics(list(itertools.compress(walks, train[owner])))
            own = {
                "task": np.array(row, np.int32),
                "target_0": head_settings(target, values[row, train], False),
            }
            run = Run(
                name=task.name,
                seed=task.name.replace("/split_", ":"),
                train_examples=np.flatnonzero(train[windows.recording]),
                scored_examples=np.flatnonzero((task.scored | left_out)[windows.recording]),
                epochs=self.recipe.epochs,
                batch_size=self.recipe.batch_size,
                settings={**self.traced, **own, "mean": mean, "scale": scale},
            )
            by_shape[len(target.classes), target == AGE].append((task, run))
        fits, usual = {}, not any(map(walk_fault, walks))
        for group in by_shape.values():
            (head,) = group[0][0].targets
            learner = window_classifier(
                _network(self.module, head, self.recipe.window, channels), self.recipe.window, head
            )
            for (task, run), outcome in zip(
                group, trainer.networks(learner, data, [r for _, r in group]), strict=True
            ):
                fits[task.name] = self._fit(examples, windows, task, run, outcome, usual)
        return [fits[task.name] for task in tasks]

    def _fit(
        self, examples: Examples, windows: Windows, task: Task, run: Run, outcome: Outcome, usual: bool
    ) -> Fit:
        (target,), owners, rows = task.targets, windows.recording[run.scored_examples], len(task.train)
        model = WindowModel(self.module, self.recipe, target, run.settings, None, usual_units=usual)
        if not target.classes:
            raw = model.pooled(owners, outcome.predictions, rows)
            held_out = task.train & ~np.isnan(raw[target.name][:, 0])
            truth = np.where(held_out, target.values(examples.subjects), np.nan)
            model = model._replace(slope=fit_slopes([target], raw, [truth], examples.ids, False)[0])
        return Fit(
            lambda: model._replace(variables=outcome.variables()),
            model.pooled(owners, outcome.predictions, rows),
            [outcome.progress],
            run.epochs,
            (owners, windows.start[run.scored_examples], model.of_windows(outcome.predictions)),
        )


def _fitted(walk: np.ndarray, channels: int) -> np.ndarray:
    """If any walk lacks a gyroscope, all do without."""
    return walk[:, 3:] if (walk.shape[1], channels) == (6, 3) else walk


def _left_out(examples: Examples, task: Task) -> np.ndarray:
    if task.targets[0].classes and not task.hold_out:
        return np.zeros(len(task.train), bool)
    people = list(set(itertools.compress(examples.subjects, task.train)))
    return np.isin(
        examples.ids, stratified_folds(strata(task.targets, people), _HELD_OUT_PARTS, task.name)[0]
    )


def _network(module: nn.Module, target: Target, window: int, channels: int) -> nn.Module:
    outputs = len(target.classes) or BANDS
    return module if output_width(module, window, channels) == outputs == 2 else with_outputs(module, outputs)


@functools.partial(jax.jit, static_argnums=0)
def _outputs(module: nn.Module, variables: Any, windows: Any) -> jax.Array:
    with jax.default_matmul_precision("highest"):
        return window_outputs(module, variables, windows)
