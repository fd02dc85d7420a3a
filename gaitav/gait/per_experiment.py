"""The paper's method: a window classifier of its own for each experiment and split."""

import dataclasses
import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import flax.linen as nn
import numpy as np

from gaitav.evaluation.splits import Split
from gaitav.gait.classifier import Recipe, WindowData, run_settings, window_classifier
from gaitav.methods.plugins import describe_module
from gaitav.gait.protocol import EXPERIMENTS
from gaitav.gait.results import Predictions, Scored, SplitResult
from gaitav.training.runs import Run
from gaitav.gait.sun import SunNetwork
from gaitav.training.waves import Outcome
from gaitav.gait.windows import Windows, channel_statistics, recording_means, sliding_windows
from gaitav.io.recordings import Corpus

__all__ = ["PerExperiment"]


@dataclasses.dataclass(frozen=True)
class PerExperiment:
    """`PerExperiment()` is the paper's. `module` may be any that `window_classifier` takes."""

    module: nn.Module = dataclasses.field(default_factory=SunNetwork)
    recipe: Recipe = dataclasses.field(default_factory=Recipe)

    @property
    def shortest(self) -> int:
        """Samples that a recording needs."""
        return self.recipe.window

    @property
    def title(self) -> str:
        return self.describe()["name"]

    def describe(self) -> dict[str, Any]:
        if type(self.module) is SunNetwork:
            model = {"name": "sun", **dataclasses.asdict(self.module.sizes)}
        else:
            model = dict(describe_module(self.module))
        return {**model, **dataclasses.asdict(self.recipe)}

    def fit_and_score(
        self,
        corpus: Corpus,
        splits: Mapping[int, Split],
        experiments: Sequence[str],
        train: Callable[..., list[Outcome]],
    ) -> Scored:
        """`train` is `gaitav.training.waves.train_runs`, bound to a folder."""
        recipe, recordings = self.recipe, corpus.recordings
        windows = sliding_windows([each.signal for each in recordings], recipe.window, recipe.window_stride)
        labels = np.array(
            [[each.label(r.subject) for r in recordings] for each in EXPERIMENTS.values()], np.int32
        )
        runs, roles = {}, {}
        for name in experiments:
            includes = EXPERIMENTS[name].includes
            for seed, split in splits.items():
                role = np.array([split[r.subject.id] if includes(r.subject) else "" for r in recordings])
                scaling = channel_statistics(list(itertools.compress(recordings, role == "train")))
                roles[name, seed] = role
                runs[name, seed] = Run(
                    name=f"{name}/split_{seed}",
                    seed=f"{name}:{seed}",
                    train_examples=np.flatnonzero((role == "train")[windows.recording]),
                    scored_examples=np.flatnonzero(np.isin(role, ["validation", "test"])[windows.recording]),
                    epochs=recipe.epochs,
                    batch_size=recipe.batch_size,
                    settings=run_settings(recipe, list(EXPERIMENTS).index(name), *scaling),
                )
        data = WindowData(windows.signal, windows.position, labels[:, windows.recording])
        outcomes = train(window_classifier(self.module, recipe.window), data, list(runs.values()))
        results = {
            key: _split_result(windows, labels[run.settings["task"]], roles[key], run, outcome)
            for (key, run), outcome in zip(runs.items(), outcomes, strict=True)
        }
        return Scored(results, sum(run.steps for run in runs.values()), len(runs))


def _split_result(
    windows: Windows, labels: np.ndarray, roles: np.ndarray, run: Run, outcome: Outcome
) -> SplitResult:
    scored = run.scored_examples
    predictions = {}
    for role in ("test", "validation"):
        chosen = (roles == role)[windows.recording[scored]]
        if chosen.any():
            recording, probability = windows.recording[scored[chosen]], outcome.predictions[chosen]
            numbers, means = recording_means(recording, probability)
            predictions[role] = {
                "recording": Predictions(numbers, np.zeros_like(numbers), labels[numbers], means),
                "window": Predictions(
                    recording, windows.start[scored[chosen]], labels[recording], probability
                ),
            }
    return SplitResult(predictions, outcome.progress, run.epochs)
