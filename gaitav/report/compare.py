"""Runs side by side, in one table."""

from collections.abc import Mapping, Sequence

from gaitav.evaluation.compare import Comparison, compare_runs
from gaitav.evaluation.intervals import Interval
from gaitav.evaluation.summary import summarise_level
from gaitav.io.outcomes import StoredRun
from gaitav.report.scores import CONTEXT_COLUMNS, context_cells, digits_of
from gaitav.report.tables import Table

__all__ = ["comparison_table", "run_names"]


def run_names(runs: Sequence[StoredRun], systems: Sequence[str] | None = None) -> list[str]:
    """The shortest that tell them apart: their systems, their methods, their folders, or letters."""
    choices = [systems or [], [run.method for run in runs], [run.folder.name for run in runs]]
    apart = (
        names
        for names in choices
        if all(names) and len(set(names)) == len(runs) and max(map(len, names)) < 32
    )
    return list(next(apart, [f"run {number + 1}" for number in range(len(runs))]))


def comparison_table(
    runs: Mapping[str, StoredRun], systems: Sequence[str] | None = None, metric: str = "accuracy"
) -> Table:
    """Each run, by its name, against the first. `systems` has one for each, and the rest is as in `compare_runs`."""
    (first, reference), *others = runs.items()
    blocks: dict[tuple, list[list[str]]] = {}
    for number, (name, run) in enumerate(others, start=1):
        pair = (systems[0], systems[number]) if systems else None
        levels = {per: compare_runs(reference, run, pair, metric, per) for per in ("recording", "subject")}
        for comparisons in zip(*levels.values(), strict=True):
            for per, each in zip(levels, comparisons, strict=True):
                rows = blocks.setdefault((each.name, per), [])
                rows += [_row(each, side, (first, name)[side], per) for side in (0, 1)[bool(rows) :]]
    caption = (
        "The mean over splits, and a 95% interval that allows for recordings of one subject and for splits that "
        "overlap. It is not corrected for the number of rows. The baseline is the accuracy of the commonest class, "
        "or the mean error (mae) of the training median."
    )
    columns = [
        "",
        "Per",
        "Method",
        *CONTEXT_COLUMNS,
        "Balanced acc.",
        "Metric",
        "Score",
        f"Difference from {first}",
    ]
    return Table(
        "comparison", "Paired comparison", columns, [row for rows in blocks.values() for row in rows], caption
    )


def _row(comparison: Comparison, side: int, name: str, per: str) -> list[str]:
    level = summarise_level(comparison.predictions[side])
    balanced = f"{level['balanced_accuracy']['mean']:.3f}" if "balanced_accuracy" in level else ""
    digits = digits_of(level)
    scores = (
        [_cell(comparison.b, digits), _cell(comparison.difference, digits, "+")]
        if side
        else [_cell(comparison.a, digits), ""]
    )
    named = [", ".join(comparison.name), per, name]
    return [*named, *context_cells(level), balanced, comparison.metric.replace("_", " "), *scores]


def _cell(interval: Interval, digits: int, sign: str = "") -> str:
    return "{} ({} to {})".format(*(f"{value:{sign}.{digits}f}" for value in interval))
