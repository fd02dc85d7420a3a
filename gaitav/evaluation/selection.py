"""Chooses each split's winner among a sweep's trials. Only validation subjects' predictions are ever read."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from gaitav.evaluation.metrics import binary_metrics
from gaitav.gait.results import Ages, Predictions, Scored, SplitResult

__all__ = ["METRICS", "YEARS", "Merit", "Winners", "validation_merits"]

METRICS = ("accuracy", "balanced_accuracy", "auc", "f1", "log_loss")
YEARS = "years"  # the task of age in years, which goes by its mean absolute error


class Merit(NamedTuple):
    value: float
    cost: tuple[float, ...]  # lower is better; log loss settles ties, which few subjects make common


def validation_merits(scored: Scored, metric: str) -> dict[tuple[str, int], Merit]:
    """Per recording, by experiment (or `YEARS`) and seed."""
    merits = {
        key: _class_merit(result.predictions["validation"]["recording"], metric)
        for key, result in scored.experiments.items()
    }
    aged = {seed: ages["validation"] for seed, ages in scored.ages.items() if "validation" in ages}
    return merits | {(YEARS, seed): _age_merit(ages) for seed, ages in aged.items()}


class Winners:
    """Keeps the test predictions of the best trial so far in each experiment and split, and drops the others'."""

    def __init__(self) -> None:
        self._best: dict[tuple[str, int], tuple[tuple[float, ...], str, Any]] = {}

    def offer(self, trial: str, scored: Scored, merits: Mapping[tuple[str, int], Merit]) -> None:
        for key, merit in merits.items():
            # The name settles full ties, so that the order of the trials does not.
            if key not in self._best or (merit.cost, trial) < self._best[key][:2]:
                self._best[key] = (merit.cost, trial, _tested(scored, *key))

    @property
    def names(self) -> dict[tuple[str, int], str]:
        return {key: trial for key, (_, trial, _) in self._best.items()}

    def scored(self, steps: int, networks: int) -> Scored:
        """As if one method had made them. Its validation figures would flatter it, so they are left out."""
        tested = {key: result for key, (*_, result) in self._best.items()}
        experiments = {key: result for key, result in tested.items() if key[0] != YEARS}
        return Scored(
            experiments,
            steps,
            networks,
            {seed: ages for (task, seed), ages in tested.items() if task == YEARS},
        )


def _tested(scored: Scored, task: str, seed: int) -> SplitResult | dict[str, Ages]:
    if task == YEARS:
        return {"test": scored.ages[seed]["test"]}
    # Winners may differ in their windows and epochs: recordings, and the share of training done, are common.
    result = scored.experiments[task, seed]
    return result._replace(
        predictions={"test": {"recording": result.predictions["test"]["recording"]}}, epochs=1
    )


def _class_merit(predictions: Predictions, metric: str) -> Merit:
    label, probability = predictions.label, predictions.probability
    log_loss = float(-np.log(np.where(label, probability, 1 - probability).clip(1e-7)).mean())
    if metric == "log_loss":
        return Merit(log_loss, (log_loss,))
    value = binary_metrics(label, probability)[metric]
    return Merit(value, (-value, log_loss))


def _age_merit(ages: Ages) -> Merit:
    error = float(np.abs(ages.predicted - ages.age).mean())
    return Merit(error, (error,))
