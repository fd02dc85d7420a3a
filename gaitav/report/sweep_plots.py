"""A sweep's figures. They show validation and training only."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from gaitav.report.plots import COLOURS, Plot, wrapped_figure

__all__ = ["cell", "ranked_by", "sweep_plots", "varied_names"]


def sweep_plots(sweep: Mapping[str, Any]) -> list[Plot]:
    networks = [trial for trial in sweep["trials"] if trial.get("learning")]
    return [
        *([_settings(sweep)] if varied_names(sweep) else []),
        *([_learning(networks)] if networks else []),
    ]


def ranked_by(sweep: Mapping[str, Any]) -> str:
    first = sweep["trials"][0]
    return (
        "mean error"
        if len(first["numbers"]) == len(first["validation"])
        else sweep["select_by"].replace("_", " ")
    )


def varied_names(sweep: Mapping[str, Any]) -> list[str]:
    return list(dict.fromkeys(name for trial in sweep["trials"] for name in trial["values"]))


def cell(value: Any) -> str:
    """A setting's value, as it is written in a flag."""
    if isinstance(value, list | tuple):
        return f"[{','.join(map(cell, value))}]"
    return f"{value:g}" if isinstance(value, float) else str(value)


def _panels(count: int) -> tuple[Any, np.ndarray]:
    return wrapped_figure(count, (4.8 if count == 1 else 3.7, 3.0))


def _settings(sweep: Mapping[str, Any]) -> Plot:
    names, trials = varied_names(sweep), sweep["trials"]
    figure, panels = _panels(len(names))
    alive = np.array(["diverged" not in trial for trial in trials])
    means, spreads = np.array(
        [[trial["overall"]["mean"], trial["overall"]["std"] or 0] for trial in trials if "overall" in trial]
    ).T
    for axes, name in zip(panels, names, strict=True):
        places = _places(axes, [trial["values"].get(name, "") for trial in trials])
        axes.errorbar(places[alive], means, spreads, fmt="o", markersize=4, ecolor="0.8", label="trial")
        axes.plot(places[0], means[0], "*", markersize=13, color=COLOURS[4], zorder=3, label="rank 1")
        if not alive.all():
            on_the_axis = {"transform": axes.get_xaxis_transform(), "clip_on": False}
            lost = places[~alive]
            axes.plot(lost, np.zeros(len(lost)), "X", color=COLOURS[1], label="diverged", **on_the_axis)
        axes.set_xlabel(name, parse_math=False)
        axes.set_ylabel(f"Validation {ranked_by(sweep)}")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False)
    caption = "A point is a trial: its mean over experiments and splits, with the deviation over splits."
    return Plot("trials_by_setting", "Trials by setting", figure, caption)


def _places(axes: Axes, values: Sequence[Any]) -> np.ndarray:
    """Where each value goes on the x axis, which this makes linear, logarithmic or a list."""
    numeric = all(type(value) in (int, float) for value in values)
    if numeric and len(set(values)) > 8:
        low, middle, high = np.percentile(values, [0, 50, 100])
        if 0 < 30 * low <= high and middle < high / 4:  # crowded at the low end
            axes.set_xscale("log")
        return np.array(values, float)
    labels = [cell(value) for value in sorted(set(values))] if numeric else sorted(set(map(cell, values)))
    slant: dict[str, Any] = {"rotation": 30, "ha": "right"} if len("".join(labels)) > 36 else {}
    axes.set_xticks(range(len(labels)), labels, parse_math=False, **slant)
    axes.set_xlim(-0.5, len(labels) - 0.5)
    return np.array([labels.index(cell(value)) for value in values])


def _learning(trials: Sequence[Mapping[str, Any]]) -> Plot:
    tasks = list(trials[0]["learning"])
    # One network for all experiments has one curve.
    shared = len(tasks) > 1 and all(t["learning"][tasks[0]] == t["learning"][tasks[1]] for t in trials)
    figure, panels = _panels(1 if shared else len(tasks))
    for axes, task in zip(panels, tasks, strict=False):
        curves = [trial["learning"][task] for trial in trials]
        for rank, curve in enumerate(curves, start=1):
            look: dict[str, Any] = (
                {"label": str(rank)} if rank <= len(COLOURS) else {"color": "0.8", "lw": 0.7}
            )
            axes.plot(curve["step"], curve["loss"], zorder=1 + 1 / rank, **look)
        # A loss that explodes, yet stays finite, would flatten all the others.
        axes.set_ylim(0, min(1.05 * axes.get_ylim()[1], 1.5 * max(curves[0]["loss"])))
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.set(xlabel="Step", ylabel="Training loss", title="" if shared else task)
    figure.legend(
        *panels[0].get_legend_handles_labels(), title="Rank", loc="outside right upper", frameon=False
    )
    caption = "On training batches: the splits' mean. Lower ranks are grey, and very high losses are cut off."
    return Plot("trials_learning", "Learning curves", figure, caption)
