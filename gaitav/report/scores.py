"""Tables of scores. Each gives the counts, the share unanswered and the baseline, per recording and per subject."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from gaitav.report.tables import Table, digits_for, mean_and_std

__all__ = ["CONTEXT_COLUMNS", "context_cells", "digits_of", "group_table", "score_tables"]

Levels = Mapping[str, Mapping[str, Any]]  # by level, from `gaitav.evaluation.summary.summarise_level`
CONTEXT_COLUMNS = ("Tested", "Unanswered", "Baseline")
_CLASS_COLUMNS = {
    "accuracy": "Accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "f1": "F1",
    "auc": "AUC",
}
_NUMBER_COLUMNS = {"rmse": "RMSE", "bias": "Bias", "correlation": "r", "coverage": "In 90% interval"}
_PER = {name: f"recording, {name} alone" for name in ("gait", "voice", "face")}
_BEATEN = "It is beaten if the gain's 95% interval over subjects lies above zero."
_CAPTIONS = (
    "Unanswered counts as wrong. The baseline is the accuracy of always naming the commonest class, whose balanced "
    f"accuracy is chance. {_BEATEN}",
    f"The baseline is the mean error of the training median, which also stands in for what is unanswered. {_BEATEN}",
)


def digits_of(level: Mapping[str, Any]) -> int:
    return digits_for(level["baseline"].get("mae", 1.0))


def context_cells(level: Mapping[str, Any]) -> list[str]:
    """For `CONTEXT_COLUMNS`."""
    counts = ", ".join(f"{count} {name}".removesuffix(" all") for name, count in level["counts"].items())
    baseline = level["baseline"].get("accuracy", level["baseline"].get("mae"))
    verdict = "" if level["beats_baseline"] else ", NOT BEATEN"
    return [counts, f"{level['unanswered']['mean']:.1%}", f"{baseline:.{digits_of(level)}f}{verdict}"]


def score_tables(
    name: str,
    title: str,
    scores: Mapping[str, Levels],
    caption: str = "",
    published: Mapping[tuple[str, str], Sequence[str]] | None = None,
    brief: bool = False,
) -> Iterator[Table]:
    """One table for the rows with classes, and one for those with numbers.

    Args:
      scores: by the row's title.
      published: by title and level, a paper's cells from the accuracy on.
      brief: leaves out all but the first of the further metrics.
    """
    kinds = [("balanced_accuracy", "Balanced acc.", _CLASS_COLUMNS), ("mae", "Mean error", _NUMBER_COLUMNS)]
    yielded = False
    for (headline, heading, metrics), note in zip(kinds, _CAPTIONS, strict=True):
        shown, rows = list(metrics)[: 1 if brief else None], []
        for label, levels in scores.items():
            for level, figures in levels.items():
                if headline not in figures["baseline"]:
                    continue
                main = figures.get(headline, {})
                ends = (
                    "{low:.{0}f} to {high:.{0}f}".format(digits_of(figures), **main) if "low" in main else ""
                )
                cells = [
                    mean_and_std(figures[metric], digits_of(figures)) if metric in figures else ""
                    for metric in (headline, *shown)
                ]
                rows.append(
                    [label, _PER.get(level, level), *context_cells(figures), cells[0], ends, *cells[1:]]
                )
                if theirs := (published or {}).get((label, level)):
                    rows.append(["", "paper", *[""] * 5, *theirs, *[""] * (len(shown) - len(theirs))])
        if rows:
            columns = [
                "",
                "Per",
                *CONTEXT_COLUMNS,
                heading,
                "95% interval",
                *(metrics[each] for each in shown),
            ]
            second = ("_numbers", ": numbers") if yielded else ("", "")
            yield Table(name + second[0], title + second[1], columns, rows, f"{caption} {note}".strip())
            yielded = True


def group_table(errors: Mapping[str, Mapping[str, Mapping[str, Any]]], caption: str = "") -> Table:
    """From `gaitav.evaluation.summary.group_errors`, by the column's title."""

    def cell(group: Mapping[str, Any] | None) -> str:
        ends = " ({low:.3g} to {high:.3g})".format(**group) if group and "low" in group else ""
        return f"{group['mean']:.3g}{ends}, n={group['subjects']}" if group else ""

    groups = dict.fromkeys(name for each in errors.values() for name in each)
    order = sorted(
        groups, key=lambda name: name * name.startswith("origin: ") or name.partition(", aged ")[2]
    )
    rows = [[name, *(cell(each.get(name)) for each in errors.values())] for name in order]
    note = "The share of wrong decisions, or the mean error of a number, with a 95% interval over the n subjects."
    return Table("errors", "Errors by group", ["Group", *errors], rows, f"{note} {caption}".strip())
