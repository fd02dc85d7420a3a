"""The compact table of many systems in each condition, with all that keeps its figures from misleading."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from gaitav.report.scores import context_cells
from gaitav.report.tables import Table, mean_and_std

__all__ = ["Results", "condition_titles", "levels_of", "overview", "with_interval"]

Results = Mapping[str, Any]
_NOTE = "Unanswered counts as wrong. *: does not beat the commonest class, by a 95% interval over subjects."


def condition_titles(results: Results) -> dict[str, str]:
    mark = " (simulated)" if results["config"]["simulation"] else ""
    return {name: name.capitalize() + mark * (name != "controlled") for name in results["data"]["conditions"]}


def levels_of(results: Results, systems: Sequence[str], group: str) -> dict[str, dict[str, Results]]:
    """By system and condition, a group's figures per recording and per subject."""
    return {
        system: {
            condition: {"recording": entry["file"][group], "subject": entry["subject"][group]}
            for condition, entry in results["scores"][system].items()
        }
        for system in systems
    }


def with_interval(level: Results) -> str:
    return "{mean:.3f} [{low:.3f}, {high:.3f}]".format(**level["balanced_accuracy"])


def overview(
    name: str,
    title: str,
    figures: Mapping[str, Mapping[str, Results]],
    caption: str,
    cell: Callable[[Results], str] = lambda level: mean_and_std(level["balanced_accuracy"]),
) -> Table:
    """`figures` are by row, column and level. Levels that would repeat each other are shown once."""
    columns = next(iter(figures.values()))
    alike = all(each["recording"]["counts"] == each["subject"]["counts"] for each in columns.values())
    rows = []
    for level in ["recording"] if alike else ["recording", "subject"]:
        first = [each[level] for each in columns.values()]
        title_row = "Tested" if alike else f"PER {level.upper()}"
        rows.append([title_row, *(context_cells(each)[0] for each in first), ""])
        rows.append(["Baseline accuracy", *(f"{each['baseline']['accuracy']:.3f}" for each in first), ""])
        for system, cases in figures.items():
            shown = [each[level] for each in cases.values()]
            unanswered = " / ".join(f"{100 * each['unanswered']['mean']:.3g}" for each in shown)
            rows.append([system, *(cell(e) + " *" * (not e["beats_baseline"]) for e in shown), unanswered])
    levels = " Each subject has one test recording, so this holds per recording and per subject." * alike
    return Table(name, title, ["System", *columns, "Unanswered, %"], rows, f"{caption} {_NOTE}{levels}")
