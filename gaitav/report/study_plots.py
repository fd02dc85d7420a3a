"""The gait paper's Figs. 3 to 5, and learning curves."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from gaitav.report.plots import Plot, new_figure
from gaitav.report.trust_plots import trust_plots

__all__ = ["gait_plots"]

_FIGURE_NUMBERS = {"gender": 4, "age": 5}


def gait_plots(results: Mapping[str, Any]) -> list[Plot]:
    counts = results["data"]["subjects"]  # of those with both labels
    plots = [_subjects(counts)] if any(any(group.values()) for group in counts.values()) else []
    for task in _FIGURE_NUMBERS:
        if ran := [each for each in results["experiments"].values() if each["task"] == task]:
            plots += [_confusions(task, ran), _roc_curves(task, ran)]
    trust: dict[str, dict] = {}
    for name, experiment in results["experiments"].items():
        trust.setdefault(" or ".join(experiment["classes"][::-1]).capitalize(), {})[name] = experiment[
            "trust"
        ]
    # One network for all experiments has one curve, whose accuracy is of gender.
    learners = (
        {"gender and age": next(iter(results["experiments"].values()))}
        if "calibration" in results
        else results["experiments"]
    )
    return [*plots, *trust_plots(trust, "Test recordings"), _learning_curves(learners)]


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


def _confusions(task: str, experiments: list[Mapping[str, Any]]) -> Plot:
    figure, panels = new_figure(1, len(experiments), (3.0, 2.8))
    for axes, experiment in zip(panels, experiments, strict=True):
        counts = np.asarray(experiment["test"]["recording"]["confusion"])
        shares = counts / counts.sum(axis=1, keepdims=True)
        axes.pcolormesh([-0.5, 0.5, 1.5], [-0.5, 0.5, 1.5], shares, cmap="Blues", vmin=0, vmax=1)
        for (row, column), share in np.ndenumerate(shares):
            colour = "white" if share > 0.55 else "black"
            axes.text(
                column, row, f"{counts[row, column]}\n{share:.1%}", ha="center", va="center", color=colour
            )
        axes.set_xticks([0, 1], experiment["classes"])
        axes.set_yticks([0, 1], experiment["classes"], rotation=90, va="center")
        axes.set(
            xlabel="Decided", ylabel="True", title=f"Group: {experiment['group']}", aspect=1, ylim=(1.5, -0.5)
        )
    caption = "Test recordings, summed over the splits, with each cell's share of its true class."
    return Plot(
        f"{task}_confusion", f"Fig. {_FIGURE_NUMBERS[task]}: confusion matrices for {task}", figure, caption
    )


def _roc_curves(task: str, experiments: list[Mapping[str, Any]]) -> Plot:
    figure, panels = new_figure(1, 2, (3.8, 3.5))
    for axes, positive in zip(panels, experiments[0]["classes"], strict=True):
        for experiment in experiments:
            band, auc = experiment["roc"][positive], experiment["test"]["recording"]["auc"]["mean"]
            label = f"{experiment['group']} (AUC {auc:.3f})"
            _line_with_band(axes, band["false_positive_rate"], band["mean"], band["low"], band["high"], label)
        axes.plot([0, 1], [0, 1], ":", color="0.6")
        axes.set(
            xlabel="False positive rate", ylabel="True positive rate", title=f"Class: {positive}", aspect=1
        )
        axes.legend(loc="lower right", frameon=False, fontsize=9)
    caption = "Per recording: the splits' mean, with their pointwise 2.5th and 97.5th percentiles."
    return Plot(f"{task}_roc", f"Fig. {_FIGURE_NUMBERS[task]}: ROC curves for {task}", figure, caption)


def _learning_curves(experiments: Mapping[str, Any]) -> Plot:
    figure, panels = new_figure(1, 2, (4.6, 3.2))
    for axes, measure in zip(panels, ("loss", "accuracy"), strict=True):
        for name, experiment in experiments.items():
            epoch, curves = experiment["learning"]["epoch"], np.asarray(experiment["learning"][measure])
            _line_with_band(axes, epoch, curves.mean(axis=0), curves.min(axis=0), curves.max(axis=0), name)
        axes.set(xlabel="Epoch", ylabel=f"Training {measure}")
    panels[0].legend(frameon=False, fontsize=9)
    return Plot("learning", "Learning curves", figure, "On training batches: the splits' mean and range.")


def _line_with_band(axes: Axes, x: Any, mean: Any, low: Any, high: Any, label: str) -> None:
    (line,) = axes.plot(x, mean, label=label)
    axes.fill_between(x, low, high, color=line.get_color(), alpha=0.15, linewidth=0)
