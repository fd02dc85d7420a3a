"""The audio-visual paper's figures: narrow bars inside wide ones, and pictures of faces. And ours, against noise."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from gaitav.report.plots import COLOURS, new_figure
from gaitav.vision.align import CROP_SHAPE

__all__ = ["Bar", "face_sheet", "nested_bars", "noise_curves"]

_KIND_COLOURS = {"audio": COLOURS[0], "visual": COLOURS[1], "fusion": COLOURS[2]}


class Bar(NamedTuple):
    label: str
    kind: str  # "audio", "visual" or "fusion"
    wide: Mapping  # summaries of accuracy over draws
    narrow: Mapping


def nested_bars(panels: Mapping[str, Sequence[Bar]], wide: str, narrow: str) -> Figure:
    """A panel for each title. `wide` and `narrow` say what the two bars of a system stand for."""
    bars = [bar for panel in panels.values() for bar in panel]
    lowest = min(min(bar.wide["mean"], bar.narrow["mean"] - (bar.narrow["std"] or 0)) for bar in bars)
    width = max(2.6, 0.42 * len(bars) / len(panels) + 0.5)
    longest = max(len(bar.label) for bar in bars)
    figure, all_axes = new_figure(1, len(panels), (width, 3.2 + 0.04 * longest))
    for axes, (title, panel) in zip(all_axes, panels.items(), strict=True):
        for place, bar in enumerate(panel):
            colour, top = _KIND_COLOURS[bar.kind], 100 * bar.narrow["mean"]
            spread = 100 * (bar.narrow["std"] or 0)
            axes.bar(place, 100 * bar.wide["mean"], 0.85, color=colour, alpha=0.35)
            axes.bar(place, top, 0.38, color=colour, yerr=spread or None, error_kw={"linewidth": 0.8})
            axes.text(place, top + spread + 0.5, f"{top:.1f}", ha="center", va="bottom", fontsize=7.5)
        labels = [bar.label for bar in panel]
        axes.set_xticks(range(len(panel)), labels, rotation=45, ha="right", rotation_mode="anchor", size=8.5)
        axes.set_yticks(range(0, 101, 10))
        axes.set_ylim(max(0, min(50, 10 * np.floor(10 * lowest - 0.2))), 106)
        axes.set_title(title, fontsize=11)
        axes.axhline(50, color="0.3", linewidth=0.6, linestyle=":")
    all_axes[0].set_ylabel("Accuracy (%)")
    keys = [
        Patch(color="0.3", alpha=0.35, label=f"Wide: {wide}"),
        Patch(color="0.3", label=f"Narrow: {narrow}"),
    ]
    figure.legend(handles=keys, loc="outside upper center", ncols=2, frameon=False)
    return figure


def noise_curves(snr_db: Sequence[float], curves: Mapping[str, tuple[str, Sequence[Mapping]]]) -> Figure:
    """For each label, its kind and an interval of accuracy at each level of noise."""
    figure, (axes,) = new_figure(1, 1, (6.0, 3.8))
    for label, (kind, intervals) in curves.items():
        mean, low, high = 100 * np.array([[each["mean"], each["low"], each["high"]] for each in intervals]).T
        axes.plot(snr_db, mean, "o-", color=_KIND_COLOURS[kind], markersize=4, label=label)
        axes.fill_between(snr_db, low, high, color=_KIND_COLOURS[kind], alpha=0.12, linewidth=0)
    axes.set(xlabel="Speech over noise (dB)", ylabel="Accuracy (%)", xticks=snr_db)
    axes.set(title="Adverse (simulated)", ylim=(None, 101))
    axes.invert_xaxis()
    axes.legend(loc="lower left", frameon=False, fontsize=9)
    return figure


def face_sheet(pictures: Mapping[str, np.ndarray]) -> Figure:
    """Vectors of pixels as faces, each from its darkest to its brightest value."""
    figure, all_axes = new_figure(1, max(len(pictures), 4), (1.25, 1.9))
    for axes in all_axes:
        axes.set_axis_off()
    for axes, (title, pixels) in zip(all_axes, pictures.items(), strict=False):
        axes.imshow(pixels.reshape(CROP_SHAPE), cmap="gray")
        axes.set_title(title, fontsize=9)
    return figure
