"""The gait report, made from what `results.json` holds: the paper's tables beside ours, and its figures."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from gaitav.report.page import Report
from gaitav.report.plots import Plot, new_figure
from gaitav.report.scores import score_tables
from gaitav.report.study import over_splits, with_common_items
from gaitav.report.study_plots import class_plots
from gaitav.report.tables import Table, mean_and_std

__all__ = ["gait_report", "gait_tables"]

_TITLES = {
    "gender": "Table I: gender recognition",
    "age": "Table II: age recognition",
    "years": "Age in years",
}
_FIGURES = {"gender": "Fig. 4, gender. ", "age": "Fig. 5, age. "}
# Sun, Lo and Lo, Tables I and II, in thousandths: mean and deviation of the first four metrics.
_PAPER = {
    "recording": {
        "gender_teen": ((739, 28), (766, 92), (713, 66), (744, 43)),
        "gender_adult": ((886, 25), (878, 53), (893, 58), (885, 26)),
        "gender_all": ((828, 28), (822, 40), (833, 42), (827, 29)),
        "age_female": ((843, 28), (785, 33), (896, 54), (827, 28)),
        "age_male": ((887, 26), (913, 29), (864, 37), (885, 26)),
        "age_all": ((866, 24), (849, 25), (880, 42), (857, 23)),
    },
    "window": {
        "gender_teen": ((702, 17), (728, 74), (676, 58), (706, 33)),
        "gender_adult": ((836, 16), (821, 55), (853, 52), (837, 19)),
        "gender_all": ((787, 15), (788, 36), (787, 28), (790, 19)),
        "age_female": ((775, 25), (728, 50), (814, 52), (743, 27)),
        "age_male": ((830, 19), (867, 26), (798, 33), (827, 19)),
        "age_all": ((802, 19), (798, 31), (806, 40), (787, 18)),
    },
}


def gait_report(results: Mapping[str, Any], table: Mapping[str, Any]) -> Report:
    items: list[Any] = [*gait_tables(results)]
    if any(any(group.values()) for group in results["data"]["subjects"].values()):
        items.append(_subjects(results["data"]["subjects"]))
    for task, heading in _FIGURES.items():
        if ran := _of_task(results, task):
            items += class_plots(task, heading, ran)
    return with_common_items("Gender and age from a walk", items, results, table)


def gait_tables(results: Mapping[str, Any]) -> list[Table]:
    """Tables I and II for the experiments that ran, and their like for any validation subjects."""
    published = {
        (name, level): [mean_and_std({"mean": mean / 1000, "std": std / 1000}) for mean, std in figures]
        for level, rows in _PAPER.items()
        for name, figures in rows.items()
        if results["data"]["corpora"] == ["ou_isir"]
    }
    tables: list[Table] = []
    for role in ("test", "validation"):
        for task, title in _TITLES.items():
            scores = {name: each[role] for name, each in _of_task(results, task).items() if role in each}
            caption = (
                f"{over_splits(results)} On {role} subjects"
                + " of SYNTHETIC data" * results["data"]["synthetic"]
            )
            beside = published if role == "test" and task in _FIGURES else {}
            caption += (
                f". The positive class is {'male' if task == 'gender' else 'teen'}."
                if task in _FIGURES
                else "."
            )
            caption += (
                " The paper's rows are for 640 subjects of OU-ISIR's automatically extracted part."
                * bool(beside)
            )
            name, title = (task, title) if role == "test" else (f"{task}_{role}", f"{title} ({role})")
            tables += score_tables(name, title, scores, caption, beside)
    return tables


def _of_task(results: Mapping[str, Any], task: str) -> dict[str, Any]:
    return {name: each for name, each in results["experiments"].items() if name.startswith(task)}


def _subjects(counts: Mapping[str, Mapping[str, int]]) -> Plot:
    figure, panels = new_figure(1, 2, (4.2, 3.0))
    groups = list(counts)
    for axes, shown, label in zip(panels, (groups[:2], groups[2:]), ("Age group", "Age, years"), strict=True):
        for shift, gender in ((-0.2, "female"), (0.2, "male")):
            heights = [counts[group][gender] for group in shown]
            axes.bar_label(axes.bar(np.arange(len(shown)) + shift, heights, 0.4, label=gender), fontsize=8)
        axes.set_xticks(range(len(shown)), shown)
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.set(xlabel=label, ylabel="Subjects")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=2, frameon=False)
    return Plot("subjects", "Fig. 3: subjects by age and gender", figure, "A teen is anyone under 20.")
