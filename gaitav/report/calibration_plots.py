"""Reliability and accuracy against coverage, from `gaitav.evaluation.calibration.trust_summary`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gaitav.report.plots import Plot, new_figure, plain

__all__ = ["trust_plots"]

Panels = Mapping[str, Mapping[str, Mapping[str, Any]]]  # a summary for each panel's title and line's label
_BELOW: dict[str, Any] = {
    "loc": "upper center",
    "bbox_to_anchor": (0.5, -0.18),
    "frameon": False,
    "fontsize": 8,
}


def trust_plots(panels: Panels, examples: str) -> list[Plot]:
    """`examples` says what was judged, such as "Test recordings"."""
    return [_reliability(panels, examples), _coverage(panels, examples)]


def _reliability(panels: Panels, examples: str) -> Plot:
    figure, all_axes = new_figure(1, len(panels), (3.8, 4.6))
    for axes, (title, lines) in zip(all_axes, panels.items(), strict=True):
        axes.plot([0, 1], [0, 1], ":", color="0.6")
        for name, summary in lines.items():
            stated, observed, count = summary["reliability"].values()
            label = f"{name} ({summary['pooled_calibration_error']:.3f})"
            (line,) = axes.plot(stated, observed, linewidth=1, label=plain(label))
            axes.scatter(stated, observed, 4 + 150 * np.divide(count, np.sum(count)), line.get_color())
        axes.set(xlabel="Stated probability", ylabel="Observed share", title=plain(title))
        axes.legend(**_BELOW)
    caption = (
        f"{examples} of all splits together, in ten bins; a dot's area grows with its bin's share. "
        "The probability is of the positive class, or among many of the decided one. In brackets, the "
        "expected calibration error."
    )
    return Plot("reliability", "Reliability", figure, caption)


def _coverage(panels: Panels, examples: str) -> Plot:
    figure, all_axes = new_figure(1, len(panels), (3.8, 4.6))
    for axes, (title, lines) in zip(all_axes, panels.items(), strict=True):
        for name, summary in lines.items():
            axes.plot(summary["coverage"]["share"], summary["coverage"]["accuracy"], label=plain(name))
        axes.set(xlabel="Share answered", ylabel="Accuracy", title=plain(title))
        axes.legend(**_BELOW)
    caption = f"{examples}: the accuracy if only the most confident are answered. The splits' mean."
    return Plot("coverage", "Accuracy against coverage", figure, caption)
