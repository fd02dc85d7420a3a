"""Two runs side by side."""

from collections.abc import Sequence

from gaitav.evaluation.compare import Comparison
from gaitav.evaluation.intervals import Interval
from gaitav.report.tables import Table

__all__ = ["comparison_table"]


def comparison_table(comparisons: Sequence[Comparison]) -> Table:
    rows = [
        [", ".join(name), str(subjects), _cell(a), _cell(b), _cell(difference, "+")]
        for name, subjects, a, b, difference in comparisons
    ]
    caption = (
        "Accuracy per recording, unless named otherwise: the mean over splits, and a 95% interval that allows for "
        "recordings of one subject and for splits that overlap. It is not corrected for the number of rows."
    )
    return Table("comparison", "Paired comparison", ["", "Test subjects", "A", "B", "B - A"], rows, caption)


def _cell(interval: Interval, sign: str = "") -> str:
    return "{:{sign}.3f} ({:{sign}.3f} to {:{sign}.3f})".format(*interval, sign=sign)
