"""A sweep's report: its trials on validation subjects, then its winners on test subjects."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from gaitav.report.page import Report
from gaitav.report.sweep_plots import cell, ranked_by, sweep_plots, varied_names
from gaitav.report.tables import Table, mean_and_std

__all__ = ["sweep_report", "sweep_tables"]


def sweep_report(results: Mapping[str, Any], winners: Report) -> Report:
    sweep = results["sweep"]
    note = (
        "Each experiment and split has its own winner, chosen on that split's validation subjects. From the table "
        "of winners on, figures are those winners' on test subjects. No other trial is scored on them."
    )
    items = [
        *_trial_tables(sweep),
        *sweep_plots(sweep),
        _winners(sweep),
        *winners.items,
    ]
    return Report(
        f"A sweep: {winners.title.lower()}", winners.source, items, [note, *winners.notes], winners.mark
    )


def sweep_tables(results: Mapping[str, Any], winners: Sequence[Table]) -> list[Table]:
    tested = [table._replace(title=f"{table.title} (each split's winner)") for table in winners]
    return [*_trial_tables(results["sweep"]), *tested]


def _trial_tables(sweep: Mapping[str, Any]) -> list[Table]:
    names, tasks = varied_names(sweep), list(sweep["winners"])
    numbers = {task for trial in sweep["trials"] for task in trial.get("numbers", ())}
    wins = Counter(name for by_seed in sweep["winners"].values() for name in by_seed.values())
    rows, faults = [], []
    for rank, trial in enumerate(sweep["trials"], start=1):
        values = [cell(trial["values"].get(name, "")) for name in names]
        if "diverged" in trial:
            rows.append(["", trial["name"], *values, "diverged", "0", *[""] * len(tasks)])
            faults.append([trial["name"], *values, trial["diverged"]])
            continue
        scores = trial["validation"]
        means = [f"{scores[task]['mean']:.3f}" if task in scores else "" for task in tasks]
        rows.append(
            [
                str(rank),
                trial["name"],
                *values,
                mean_and_std(trial["overall"]),
                str(wins[trial["name"]]),
                *means,
            ]
        )
    caption = (
        f"Validation {ranked_by(sweep)} per recording: over all experiments, with the deviation "
        f"over splits, and in each{' (for a number, the mean error)' * bool(numbers)}. Wins counts the pairs of "
        "experiment and split that chose the trial. The top figures are optimistic: they are the best of many."
    )
    columns = ["Rank", "Trial", *names, "Overall", "Wins", *tasks]
    diverged = Table("diverged", "Trials that diverged", ["Trial", *names, "Where"], faults)
    return [
        Table("trials", "Trials, ranked on validation subjects", columns, rows, caption),
        *[diverged] * bool(faults),
    ]


def _winners(sweep: Mapping[str, Any]) -> Table:
    ranks = {trial["name"]: str(rank) for rank, trial in enumerate(sweep["trials"], start=1)}
    winners = sweep["winners"]
    rows = [
        [seed, *(ranks.get(by_seed.get(seed), "") for by_seed in winners.values())]
        for seed in next(iter(winners.values()))
    ]
    caption = "The rank of the trial that each split's own validation subjects chose."
    return Table("winners", "Winners", ["Split", *winners], rows, caption)
