"""Runs side by side, in one table."""

from collections.abc import Mapping, Sequence

from gaitav.evaluation.compare import Comparison
from gaitav.evaluation.intervals import Interval
from gaitav.evaluation.predictions import per_subject
from gaitav.evaluation.summary import summarise_level
from gaitav.report.scores import CONTEXT_COLUMNS, context_cells
from gaitav.report.tables import Table

__all__ = ["comparison_table"]


def comparison_table(first: str, others: Mapping[str, Sequence[Comparison]], per: str = "recording") -> Table:
    """`others` has, by each run's name, its comparisons with the run named `first`."""
    blocks: dict[tuple[str, ...], list[list[str]]] = {}
    for name, comparisons in others.items():
        for each in comparisons:
            if each.name not in blocks:
                blocks[each.name] = [[*_row(each, 0, first, per), _cell(each.a), ""]]
            blocks[each.name].append([*_row(each, 1, name, per), _cell(each.b), _cell(each.difference, "+")])
    caption = (
        f"Per {per}: the mean over splits, and a 95% interval that allows for recordings of one subject and for "
        "splits that overlap. It is not corrected for the number of rows. The baseline is the accuracy of the "
        "commonest class, or the mean error of the training median."
    )
    columns = ["", "Method", *CONTEXT_COLUMNS, "Balanced acc.", "Metric", "Score", f"Less {first}"]
    return Table(
        "comparison", "Paired comparison", columns, [row for rows in blocks.values() for row in rows], caption
    )


def _row(comparison: Comparison, side: int, name: str, per: str) -> list[str]:
    predictions = comparison.predictions[side]
    level = summarise_level(per_subject(predictions) if per == "subject" else predictions)
    balanced = f"{level['balanced_accuracy']['mean']:.3f}" if "balanced_accuracy" in level else ""
    return [
        ", ".join(comparison.name),
        name,
        *context_cells(level),
        balanced,
        comparison.metric.replace("_", " "),
    ]


def _cell(interval: Interval, sign: str = "") -> str:
    return "{:{sign}.3f} ({:{sign}.3f} to {:{sign}.3f})".format(*interval, sign=sign)
