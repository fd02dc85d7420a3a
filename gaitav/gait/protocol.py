"""The paper's six experiments: who takes part, what is asked, and who trains or is tested."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from gaitav.errors import GaitavError
from gaitav.io.recordings import Subject
from gaitav.settings import check_settings, setting
from gaitav.study.plan import Experiment
from gaitav.targets import AGE, AGE_GROUP, GENDER

__all__ = ["EXPERIMENTS", "YEARS", "Protocol", "possible_experiments"]

# The paper trains networks apart for gender only. Its age rows for women and men are one network's answers.
EXPERIMENTS = {
    experiment.name: experiment
    for experiment in [
        *(Experiment(f"gender_{group}", GENDER, group) for group in ("all", "teen", "adult")),
        *(Experiment(f"age_{group}", AGE_GROUP, group, "age_all") for group in ("all", "female", "male")),
    ]
}
YEARS = Experiment("years", AGE, network=None)


@dataclasses.dataclass(frozen=True)
class Protocol:
    experiments: tuple[str, ...] = setting(tuple(EXPERIMENTS), "The experiments to run.")
    train_share: float = setting(0.7, "The share of each stratum's subjects that is not tested on.", 0, 1)
    validation_share: float = setting(0.0, "The part of that share that is held out for validation.", 0, 1)
    max_excluded_share: float = setting(0.05, "Stop if a larger share of the recordings is unusable.", 0, 1)
    shuffle_labels: bool = setting(False, "A control: deal the labels out among the subjects at random.")

    def __post_init__(self) -> None:
        check_settings(self)
        if not self.experiments or not set(self.experiments) <= set(EXPERIMENTS):
            named = ",".join(self.experiments)
            raise GaitavError(f"experiments is {named!r}; choose from {', '.join(EXPERIMENTS)}")
        object.__setattr__(
            self, "experiments", tuple(name for name in EXPERIMENTS if name in self.experiments)
        )


def possible_experiments(subjects: Sequence[Subject]) -> tuple[str, ...]:
    """Those with at least four subjects of each class, for data that may lack a label, or children."""

    def smaller_class(experiment: Experiment) -> int:
        values = experiment.target.values(subjects)[experiment.includes(subjects)]
        return int(np.bincount(values.astype(int), minlength=2).min())

    if not (names := tuple(name for name, each in EXPERIMENTS.items() if smaller_class(each) >= 4)):
        raise GaitavError(
            "too few subjects: an experiment needs 4 of each gender, or 4 under 20 and 4 adults"
        )
    return names
