"""A sweep over the gait paper's experiments."""

from collections.abc import Iterable, Sequence

from gaitav.gait.experiment import OUTPUTS, plan_methods
from gaitav.gait.protocol import Protocol
from gaitav.gait.search import check_trial_count
from gaitav.inputs.reading import Reading
from gaitav.io.paths import AnyPath
from gaitav.io.recordings import Corpus
from gaitav.study.sweep import VALIDATION_SHARE, Sweep, Trial, run_sweep, sweep_of

__all__ = ["Trial", "plan_sweep", "run_sweep"]


def plan_sweep(
    corpus: Corpus,
    trials: Sequence[Trial],
    seeds: Iterable[int] | None = None,
    protocol: Protocol | None = None,
    splits_file: AnyPath | str | None = None,
    select_by: str = "accuracy",
    reading: Reading | None = None,
) -> Sweep:
    """As `plan_experiment`, but by default a fifth of the training subjects is held out. Equal trials count once."""
    check_trial_count(len(trials))
    protocol, seeds = (
        protocol or Protocol(validation_share=VALIDATION_SHARE),
        None if seeds is None else list(seeds),
    )
    methods = [trial.method for trial in trials]
    extras = [
        corpus.training_only if trial.training_only is None else trial.training_only for trial in trials
    ]
    # Reading and hashing the walks is slow, so it is done once for each set of extra walks.
    plans = {
        key: plan_methods(
            corpus._replace(training_only=extra), seeds, methods, protocol, splits_file, reading
        )
        for key, extra in {id(extra): extra for extra in extras}.items()
    }
    return sweep_of([(trial, plans[id(extras[n])][n]) for n, trial in enumerate(trials)], select_by, OUTPUTS)
