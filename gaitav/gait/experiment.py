"""The gait paper's experiments, as a plan of the core, and their files."""

from collections.abc import Iterable, Sequence
from typing import Any

from jax.sharding import Mesh

from gaitav.evaluation.splits import stratified_split
from gaitav.gait.per_experiment import PerExperiment
from gaitav.gait.protocol import EXPERIMENTS, YEARS, Protocol
from gaitav.gait.report import gait_report
from gaitav.inputs.reading import Reading
from gaitav.io.paths import AnyPath
from gaitav.io.predictions import write_predictions
from gaitav.io.recordings import Corpus
from gaitav.io.splits import replayed_splits
from gaitav.methods.base import Method
from gaitav.progress import OnProgress, ignore_progress, one_stage
from gaitav.study.data import read_data
from gaitav.study.plan import Plan, check_splits, identity
from gaitav.study.run import Outputs, Table, run_plan
from gaitav.targets import DEFAULT_TARGETS, strata
from gaitav.training.waves import Execution

__all__ = ["OUTPUTS", "plan_experiment", "plan_methods", "run_experiment"]


def plan_experiment(
    corpus: Corpus,
    seeds: Iterable[int] | None = None,
    method: Method | None = None,
    protocol: Protocol | None = None,
    splits_file: AnyPath | str | None = None,
    reading: Reading | None = None,
) -> Plan:
    """The defaults are the paper's.

    Args:
      corpus: from a builder's `corpus()`, from `read_manifest`, or your own recordings.
      seeds: of the splits. By default 0 to 9, or all that `splits_file` holds.
      splits_file: a stored `splits.csv` to replay, instead of drawing splits.
      reading: for a manifest's files that are ambiguous.
    """
    return plan_methods(
        corpus, seeds, [method or PerExperiment()], protocol or Protocol(), splits_file, reading
    )[0]


def plan_methods(
    corpus: Corpus,
    seeds: Iterable[int] | None,
    methods: Sequence[Method],
    protocol: Protocol,
    splits_file: AnyPath | str | None,
    reading: Reading | None,
) -> list[Plan]:
    """A plan for each method. One split a seed, stratified by gender and age group, serves every experiment."""
    data = read_data(corpus, methods, DEFAULT_TARGETS, reading, protocol.max_excluded_share)
    data = data.with_shuffled_labels() if protocol.shuffle_labels else data
    people, shares = (
        strata(DEFAULT_TARGETS, data.corpus.subjects),
        (protocol.train_share, protocol.validation_share),
    )
    if splits_file:
        splits, unused = (
            replayed_splits(splits_file, people, seeds),
            dict.fromkeys(["train_share", "validation_share"]),
        )
    else:
        splits, unused = (
            {
                s: stratified_split(people, s, *shares)
                for s in map(int, range(10) if seeds is None else seeds)
            },
            {},
        )
    experiments, plans = (*(EXPERIMENTS[name] for name in protocol.experiments), YEARS), {}
    for extra in {method.takes_extra for method in methods}:
        known_by = identity(data.with_extra(extra), splits, experiments=protocol.experiments)
        plan = Plan(data.with_extra(extra), (), {"gait": DEFAULT_TARGETS}, experiments, splits, known_by)
        plans[extra] = check_splits(plan._replace(protocol=vars(protocol) | unused))
    return [plans[method.takes_extra]._replace(methods=(method,)) for method in methods]


def run_experiment(
    plan: Plan,
    out_dir: AnyPath | str,
    mesh: Mesh | None = None,
    execution: Execution | None = None,
    on_progress: OnProgress = ignore_progress,
    flag_file: str = "",
) -> dict[str, Any]:
    """Trains, or goes on training, in `out_dir`, writes all outputs there, and returns what `results.json` holds.

    In a cluster, every process calls this and gets the results. `flag_file` is stored as `flags.txt`.
    """
    return run_plan(plan, out_dir, mesh, execution, one_stage(on_progress), flag_file, OUTPUTS)


def _write_predictions(folder: AnyPath, table: Table) -> None:
    """The paper's two-class tables stand apart from the windows and from the years."""
    for file, view, of_years, renamed in [
        ("predictions.csv", "recording", False, {}),
        ("window_predictions.csv", "window", False, dict.fromkeys(["truth", "predicted", "repeat"], "")),
        ("ages.csv", "recording", True, {"experiment": "", "truth": "age"}),
    ]:
        rows: Any = {
            (name,): views[view]
            for name, views in table.items()
            if view in views and of_years == (name == YEARS.name)
        }
        write_predictions(folder / file, rows, renamed)


OUTPUTS = Outputs(gait_report, _write_predictions)
