"""What all figures share: size, colours, the mark of synthetic data, and rendering."""

import io
from typing import NamedTuple

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

__all__ = ["COLOURS", "Plot", "new_figure", "plain", "render", "wrapped_figure"]

# Okabe and Ito's palette, which stays distinct for colour-blind readers.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")


class Plot(NamedTuple):
    name: str  # its file's stem
    title: str
    figure: Figure
    caption: str = ""


def new_figure(
    rows: int = 1, columns: int = 1, panel: tuple[float, float] = (3.6, 3.2)
) -> tuple[Figure, np.ndarray]:
    """A figure and a flat array of its axes. `panel` is the width and height of each, in inches."""
    figure = Figure(figsize=(columns * panel[0], rows * panel[1] + 0.3), layout="constrained")
    panels = figure.subplots(rows, columns, squeeze=False).ravel()
    for axes in panels:
        axes.set_prop_cycle(color=COLOURS)
        axes.spines[["top", "right"]].set_visible(False)
    return figure, panels


def wrapped_figure(count: int, panel: tuple[float, float] = (3.6, 3.2)) -> tuple[Figure, np.ndarray]:
    """With `count` axes, in rows of three."""
    figure, panels = new_figure(-(-count // 3), min(count, 3), panel)
    for spare in panels[count:]:
        spare.remove()
    return figure, panels[:count]


def plain(text: str) -> str:
    """A user's text, which Matplotlib must not read as a formula."""
    return text.replace("$", r"\$")


def render(figure: Figure, mark: str) -> tuple[bytes, bytes]:
    """The figure as PDF and as SVG. Nothing stands under it but `mark`, so that it can go into a paper."""
    if mark:
        figure.supxlabel(mark, fontsize=7, color="0.35", parse_math=False)
    # With a layout engine, even the one named "none", each save would draw the figure twice.
    ConstrainedLayoutEngine().execute(figure)
    figure.set_layout_engine(None)
    pdf, svg = io.BytesIO(), io.BytesIO()
    # Publishers refuse Type 3 fonts. Without dates or random ids, the same run gives the same bytes.
    with matplotlib.rc_context({"pdf.fonttype": 42, "svg.hashsalt": "gaitav"}):
        figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return pdf.getvalue(), svg.getvalue()
