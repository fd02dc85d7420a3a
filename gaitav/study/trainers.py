"""Where a method's networks are trained: alone, or with a sweep's trials that differ only in traced settings."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from jax.sharding import Mesh

from gaitav.io.fingerprint import fingerprint_value
from gaitav.io.paths import AnyPath
from gaitav.methods.base import Trainer
from gaitav.progress import Stages
from gaitav.study.fits import Results, fit_plan
from gaitav.study.plan import Plan
from gaitav.training.runs import Run
from gaitav.training.steps import Learner
from gaitav.training.waves import DivergenceError, Execution, Outcome, attempt_runs, train_runs

__all__ = ["fit_together", "group_by_program", "trainer_in"]


def trainer_in(
    folder: AnyPath, progress: Stages, mesh: Mesh | None = None, execution: Execution | None = None
) -> Trainer:
    def networks(learner: Learner, data: Any, runs: Sequence[Run]) -> list[Outcome]:
        with progress("Training", "step") as on_progress:
            return train_runs(learner, data, runs, folder / "networks", mesh, execution, on_progress)

    return Trainer(folder, networks, progress)


def group_by_program(plans: Mapping[str, Plan]) -> list[dict[str, Plan]]:
    groups: dict[str, dict[str, Plan]] = defaultdict(dict)
    for name, plan in plans.items():
        shapes = [{k: v for k, v in each.describe().items() if k not in each.traced} for each in plan.methods]
        groups[fingerprint_value([shapes, plan.identity])][name] = plan
    return list(groups.values())


def fit_together(
    group: Mapping[str, Plan],
    folder: AnyPath,
    progress: Stages,
    mesh: Mesh | None,
    execution: Execution | None,
) -> Iterator[tuple[str, Results | str]]:
    """Each trial's name, with its results or with how it diverged.

    A method knows nothing of sweeps: when the first trial asks for some runs, they are trained with every trial's
    traced settings, in one program and one set of waves.
    """
    outcomes: dict[tuple[str, int], list[Outcome | str]] = {}
    waiting = dict(group)

    def trainer(trial: str) -> Trainer:
        calls = itertools.count()

        def networks(learner: Learner, data: Any, runs: Sequence[Run]) -> list[Outcome]:
            if (trial, call := next(calls)) not in outcomes:
                asking = _method_of(runs[0], group[trial])
                everyones = [
                    run._replace(
                        name=f"{name}/networks/{run.name}",
                        settings={**run.settings, **plan.methods[asking].traced},
                    )
                    for name, plan in waiting.items()
                    for run in runs
                ]
                with progress("Training", "step") as on_progress:
                    trained = iter(
                        attempt_runs(learner, data, everyones, folder, mesh, execution, on_progress)
                    )
                outcomes.update({(name, call): [next(trained) for _ in runs] for name in waiting})
            own = outcomes.pop((trial, call))
            for run, outcome in zip(runs, own, strict=True):
                if isinstance(outcome, str):
                    raise DivergenceError(f"{run.name}: {outcome}")
            return [outcome for outcome in own if isinstance(outcome, Outcome)]

        return Trainer(folder / trial, networks, progress)

    for name, plan in group.items():
        try:
            yield name, fit_plan(plan, trainer(name))
        except DivergenceError as error:
            yield name, str(error)
        del waiting[name]


def _method_of(run: Run, plan: Plan) -> int:
    """The place of the method that made it. Fused ones have settings of one name, with other values."""
    return max(
        range(len(plan.methods)),
        key=lambda n: (
            bool(own := plan.methods[n].traced)
            and own.keys() <= run.settings.keys()
            and all(run.settings[name] == value for name, value in own.items())
        ),
    )
