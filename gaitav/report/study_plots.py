"""A run's figures: confusion matrices and ROC curves for classes, agreement for numbers, and learning curves."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from gaitav.evaluation.predictions import Predictions, group_means
from gaitav.report.plots import COLOURS, Plot, new_figure, plain, wrapped_figure

__all__ = ["class_plots", "learning_plot", "number_plots"]

Experiments = Mapping[str, Mapping[str, Any]]
_MOST_LABELLED = 8  # classes, in a confusion matrix with figures in its cells


def class_plots(name: str, heading: str, experiments: Experiments) -> Iterator[Plot]:
    """`heading` starts the titles, such as "Fig. 4: "."""
    figure, panels = wrapped_figure(len(experiments), (3.4, 3.1))
    for axes, (title, experiment) in zip(panels, experiments.items(), strict=True):
        _confusion(axes, plain(title), experiment)
    caption = "Answered test recordings, summed over the splits, with each cell's share of its true class."
    yield Plot(f"{name}_confusion", f"{heading}Confusion matrices", figure, caption)
    sides = dict.fromkeys(
        (each["target"][0], side) for each in experiments.values() for side in each.get("roc", ())
    )
    if not sides:
        return
    figure, panels = new_figure(len(sides) // 2, 2, (3.8, 3.5))
    for axes, (target, side) in zip(panels, sides, strict=True):
        for title, each in experiments.items():
            if each["target"][0] == target and "roc" in each:
                band, label = (
                    each["roc"][side],
                    f"{title} (AUC {each['test']['recording']['auc']['mean']:.3f})",
                )
                _line_with_band(
                    axes, band["false_positive_rate"], band["mean"], band["low"], band["high"], label
                )
        axes.plot([0, 1], [0, 1], ":", color="0.6")
        axes.set(xlabel="False positive rate", ylabel="True positive rate", title=plain(f"Class: {side}"))
        axes.legend(loc="lower right", frameon=False, fontsize=8)
    caption = "Per recording: the splits' mean, with their pointwise 2.5th and 97.5th percentiles."
    yield Plot(f"{name}_roc", f"{heading}ROC curves", figure, caption)


def number_plots(name: str, title: str, predictions: Predictions) -> Plot:
    """Predicted against true, and Bland and Altman's plot."""
    answered = predictions.take(~np.isnan(predictions.answers[:, 0]))
    truth, predicted = group_means(
        answered.subject, np.column_stack([answered.truth, answered.answers[:, 0]])
    )[1].T
    figure, (scatter, agreement) = new_figure(1, 2, (4.2, 3.8))
    dots: dict[str, Any] = {"s": 14, "alpha": 0.6, "linewidths": 0, "rasterized": len(truth) > 5000}
    label = plain(predictions.target.name)
    scatter.scatter(truth, predicted, **dots)
    scatter.set(xlabel=f"True {label}", ylabel=f"Predicted {label}")
    agreement.scatter((truth + predicted) / 2, predicted - truth, **dots)
    agreement.set(xlabel=f"Mean of predicted and true {label}", ylabel="Predicted less true")
    if len(truth) > 1:
        ends = [min(truth.min(), predicted.min()), max(truth.max(), predicted.max())]
        scatter.plot(ends, ends, ":", color="0.4")
        bias, limit = np.mean(predicted - truth), 1.96 * np.std(predicted - truth, ddof=1)
        for level, style in [(bias, "-"), (bias + limit, "--"), (bias - limit, "--")]:
            agreement.axhline(level, linestyle=style, color=COLOURS[1], linewidth=1)
            agreement.text(
                1.01, level, f"{level:+.3g}", transform=agreement.get_yaxis_transform(), va="center", size=8
            )
    caption = (
        "A point is a subject: the mean of their answers over recordings and splits. On the right, a Bland-Altman "
        "plot, with the mean difference and the limits of agreement at 1.96 standard deviations."
    )
    return Plot(name, f"Predicted against true: {title}", figure, caption)


def learning_plot(curves: Experiments) -> Plot:
    """Experiments that one network serves have one curve."""
    names: dict[str, list[str]] = {}
    for name, each in curves.items():
        names.setdefault(repr(each["loss"]), []).append(name)
    figure, panels = new_figure(1, 2, (4.6, 3.2))
    for axes, measure in zip(panels, ("loss", "accuracy"), strict=True):
        for first, *others in names.values():
            epoch, values = curves[first]["epoch"], np.asarray(curves[first][measure])
            label = "all targets" if others and len(names) == 1 else first
            _line_with_band(axes, epoch, values.mean(axis=0), values.min(axis=0), values.max(axis=0), label)
        axes.set(xlabel="Epoch", ylabel=f"Training {measure}")
    panels[0].legend(frameon=False, fontsize=9)
    caption = (
        "On training batches: the splits' mean and range. The accuracy is a network's first target's; a number counts "
        "as right within two of its 24 bands."
    )
    return Plot("learning", "Learning curves", figure, caption)


def _confusion(axes: Axes, title: str, experiment: Mapping[str, Any]) -> None:
    counts, classes = (
        np.asarray(experiment["test"]["recording"]["confusion"]),
        list(map(plain, experiment["classes"])),
    )
    shares, edges = counts / counts.sum(axis=1, keepdims=True).clip(1), np.arange(len(classes) + 1) - 0.5
    axes.pcolormesh(edges, edges, shares, cmap="Blues", vmin=0, vmax=1)
    size, many = min(10, 28 / len(classes)), len(classes) > 2
    for (row, column), share in np.ndenumerate(shares) if len(classes) <= _MOST_LABELLED else ():
        colour = "white" if share > 0.55 else "black"
        axes.text(
            column,
            row,
            f"{counts[row, column]}\n{share:.1%}",
            ha="center",
            va="center",
            color=colour,
            size=size,
        )
    axes.set_xticks(
        range(len(classes)), classes, rotation=30 * many, ha="right" if many else "center", size=size
    )
    axes.set_yticks(range(len(classes)), classes, rotation=90 * (not many), va="center", size=size)
    axes.set(xlabel="Decided", ylabel="True", title=title, aspect=1, ylim=(edges[-1], edges[0]))


def _line_with_band(axes: Axes, x: Any, mean: Any, low: Any, high: Any, label: str) -> None:
    (line,) = axes.plot(x, mean, label=plain(label))
    axes.fill_between(x, low, high, color=line.get_color(), alpha=0.15, linewidth=0)
