"""The points of a grid or of a random search: each is a dict from a setting's name to its value."""

import dataclasses
import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

from gaitav.errors import GaitavError
from gaitav.io.fingerprint import fingerprint_value

__all__ = ["MAX_TRIALS", "Range", "check_trial_count", "grid", "random_search"]

MAX_TRIALS = 1000


@dataclasses.dataclass(frozen=True)
class Range:
    """Uniform from `low` to `high`, or uniform in the logarithm. Whole numbers if both ends are `int`s."""

    low: int | float
    high: int | float
    log: bool = False

    def __post_init__(self) -> None:
        if not (0 if self.log else -math.inf) < self.low < self.high < math.inf:
            start = ", from above 0" if self.log else ""
            raise GaitavError(f"the range {self.low}..{self.high} must be finite and rise{start}")

    def at(self, share: float) -> int | float:
        whole = isinstance(self.low, int) and isinstance(self.high, int)
        low, high = self.low, self.high + whole
        value = low * (high / low) ** share if self.log else low + (high - low) * share
        # Three digits keep tables and flag files legible.
        return min(max(math.floor(value) if whole else float(f"{value:.3g}"), self.low), self.high)


def grid(space: Mapping[str, Sequence[Any] | Range]) -> list[dict[str, Any]]:
    """Every combination of the listed values.

    >>> grid({"epochs": [5], "learning_rate": [0.01, 0.1]})
    [{'epochs': 5, 'learning_rate': 0.01}, {'epochs': 5, 'learning_rate': 0.1}]
    """
    listed = {name: values for name, values in space.items() if not isinstance(values, Range)}
    if ranges := [name for name in space if name not in listed]:
        raise GaitavError(f"{ranges[0]} has a range, which needs a random search: give random_trials")
    _check(space, math.prod(map(len, listed.values())))
    return [dict(zip(listed, values, strict=True)) for values in itertools.product(*listed.values())]


def random_search(
    space: Mapping[str, Sequence[Any] | Range], trials: int, seed: int = 0
) -> list[dict[str, Any]]:
    """A draw depends on the seed, the trial's number and the name alone, so more trials keep the earlier ones."""
    _check(space, trials)

    def draw(trial: int, name: str) -> Any:
        share, values = int(fingerprint_value([seed, trial, name])[:12], 16) / 16**12, space[name]
        return values.at(share) if isinstance(values, Range) else values[int(share * len(values))]

    return [{name: draw(trial, name) for name in space} for trial in range(trials)]


def _check(space: Mapping[str, Any], trials: int) -> None:
    if empty := [name for name, values in space.items() if not isinstance(values, Range) and not len(values)]:
        raise GaitavError(f"{empty[0]} has no values to try")
    check_trial_count(trials)


def check_trial_count(trials: int) -> None:
    if not 1 <= trials <= MAX_TRIALS:
        raise GaitavError(f"a sweep takes from 1 to {MAX_TRIALS} trials, not {trials}")
