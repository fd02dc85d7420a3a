"""The panels of `gaitav inspect`. What a model would use is shaded."""

from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from gaitav.io.inertial import Stretch
from gaitav.io.recordings import SAMPLE_RATE
from gaitav.report.plots import COLOURS

__all__ = ["draw_faces", "draw_motion", "draw_speech", "stacked"]

Spans = Sequence[tuple[float, float]]
_POINTS = 4000


def stacked(title: str, parts: Sequence[Callable[[SubFigure], None]]) -> Figure:
    figure = Figure(figsize=(10, 4.4 * len(parts) + 0.3), layout="constrained")
    figure.suptitle(title, parse_math=False)
    for panel, draw in zip(figure.subfigures(len(parts), squeeze=False).ravel(), parts, strict=True):
        draw(panel)
    return figure


def draw_motion(panel: SubFigure, stretches: Sequence[Stretch], used: Spans) -> None:
    block = sum(len(signal) for _, signal in stretches) // _POINTS
    lines = [_outline(start, signal, SAMPLE_RATE, block) for start, signal in stretches]
    line = np.concatenate([np.pad(each, [(0, 1), (0, 0)], constant_values=np.nan) for each in lines])
    sensors = {"Acceleration (g)": line[:, -3:], "Rotation (rad/s)": line[:, 1:-3]}
    sensors = {label: values for label, values in sensors.items() if values.size}
    panels = _timelines(panel, list(sensors), used, "walking used")
    for axes, values in zip(panels, sensors.values(), strict=True):
        for name, axis, colour in zip("xyz", values.T, COLOURS, strict=False):
            axes.plot(line[:, 0], axis, color=colour, linewidth=0.8, label=name)
    _legend(panels[0])


def draw_speech(panel: SubFigure, waveform: np.ndarray, rate: int, f0: np.ndarray, used: Spans) -> None:
    sound, pitch = _timelines(
        panel, ["Sound (full scale)", "Pitch of voiced frames (Hz)"], used, "speech used"
    )
    sound.plot(
        *_outline(0.0, waveform[:, None], rate, len(waveform) // _POINTS).T, color=COLOURS[0], linewidth=0.6
    )
    voiced = np.flatnonzero(f0)
    pitch.plot(voiced / 100, f0[voiced], ".", color=COLOURS[1], markersize=3, rasterized=True)
    pitch.set_ylim(0, 520)
    _legend(sound)


def draw_faces(panel: SubFigure, images: Sequence[np.ndarray], heads: Sequence[np.ndarray]) -> None:
    grid = panel.subplots(2, len(images), squeeze=False)
    for axes in grid.ravel():
        axes.set_axis_off()
    for axes, image in zip(grid[0], images, strict=True):
        step = max(image.shape) // 800 + 1
        axes.imshow(image[::step, ::step])
    for axes, head in zip(grid[1], heads, strict=False):
        axes.imshow(head, cmap="gray", vmin=0, vmax=1)
    grid[0, 0].set_title("As read", loc="left", fontsize=10)
    grid[1, 0].set_title("Crops used" if heads else "No face is used", loc="left", fontsize=10)


def _timelines(panel: SubFigure, labels: list[str], used: Spans, name: str) -> np.ndarray:
    panels = panel.subplots(len(labels), sharex=True, squeeze=False).ravel()
    for axes, label in zip(panels, labels, strict=True):
        axes.set_ylabel(label)
        axes.spines[["top", "right"]].set_visible(False)
        for number, span in enumerate(used):
            axes.axvspan(*span, color="#F0E442", alpha=0.35, zorder=0, label=None if number else name)
    panels[-1].set_xlabel("Time (s)")
    if not used:
        panels[0].set_title("Nothing is used", loc="left", fontsize=10)
    return panels


def _legend(axes: Axes) -> None:
    if axes.get_legend_handles_labels()[0]:
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=4, frameon=False, borderaxespad=0)


def _outline(start: float, values: np.ndarray, rate: int, block: int) -> np.ndarray:
    """Rows of time and values. A long signal keeps the extremes of each block, which look the same."""
    if block < 2:
        return np.column_stack([start + np.arange(len(values)) / rate, values])
    firsts = np.arange(0, len(values), block)
    extremes = np.stack([np.minimum.reduceat(values, firsts), np.maximum.reduceat(values, firsts)], axis=1)
    return np.column_stack([start + firsts.repeat(2) / rate, extremes.reshape(-1, values.shape[1])])
