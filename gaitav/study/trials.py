"""Trains a sweep's trials. Those that differ only in traced settings share one program and one set of waves."""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from gaitav.gait.experiment import Plan
from gaitav.gait.results import Scored
from gaitav.training.runs import Run
from gaitav.training.steps import Learner
from gaitav.training.waves import DivergenceError, Outcome
from gaitav.io.fingerprint import fingerprint_value

__all__ = ["fit_together", "group_by_program"]


def group_by_program(plans: Mapping[str, Plan]) -> list[dict[str, Plan]]:
    """`plan_sweep` gives trials that train on the same walks one corpus."""
    groups: dict[tuple[int, str], dict[str, Plan]] = {}
    for name, plan in plans.items():
        traced = plan.method.recipe.traced
        shapes = {key: value for key, value in plan.method.describe().items() if key not in traced}
        groups.setdefault((id(plan.corpus), fingerprint_value(shapes)), {})[name] = plan
    return list(groups.values())


def fit_together(
    group: Mapping[str, Plan], attempt: Callable[..., list[Outcome | str]]
) -> Iterator[tuple[str, Scored | str]]:
    """Each trial's name, with its predictions or with how it diverged.

    `attempt` is `gaitav.training.waves.attempt_runs`, bound to a folder. A method knows nothing of sweeps: when the
    first one asks for its runs, the same runs are trained with every trial's traced settings.
    """
    outcomes: dict[str, list[Outcome | str]] = {}

    def train(trial: str, learner: Learner, data: Any, runs: Sequence[Run]) -> list[Outcome]:
        if trial not in outcomes:
            everyones = [
                run._replace(
                    name=f"{name}/networks/{run.name}", settings={**run.settings, **plan.method.recipe.traced}
                )
                for name, plan in group.items()
                for run in runs
            ]
            trained = iter(attempt(learner, data, everyones))
            outcomes.update({name: [next(trained) for _ in runs] for name in group})
        own = outcomes.pop(trial)
        for run, outcome in zip(runs, own, strict=True):
            if isinstance(outcome, str):
                raise DivergenceError(f"{run.name}: {outcome}")
        return [outcome for outcome in own if isinstance(outcome, Outcome)]

    for name, (corpus, splits, method, protocol, _) in group.items():
        try:
            yield (
                name,
                method.fit_and_score(corpus, splits, protocol.experiments, functools.partial(train, name)),
            )
        except DivergenceError as error:
            yield name, str(error)
