"""A report on disk: a self-contained page, with each figure as PDF and each table as LaTeX."""

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import jinja2

from gaitav.io.atomic import write_atomically
from gaitav.io.paths import AnyPath, printable
from gaitav.report.plots import Plot, render
from gaitav.report.tables import Table, as_latex

__all__ = ["Report", "write_report"]


class Report(NamedTuple):
    title: str
    source: str  # names the data, and whether it is synthetic or degraded; repeated in every table
    items: Sequence[Table | Plot]
    notes: Sequence[str] = ()
    mark: str = ""  # under every figure, where the data is synthetic


def write_report(folder: AnyPath, report: Report) -> None:
    """Writes `report.html`, `figures/*.pdf` and `tables/*.tex`."""
    images = {}
    for item in report.items:
        if isinstance(item, Table):
            write_atomically(folder / "tables" / f"{item.name}.tex", as_latex(item, report.source))
        else:
            pdf, svg = render(item.figure, report.mark)
            write_atomically(folder / "figures" / f"{item.name}.pdf", pdf)
            images[item.name] = base64.b64encode(svg).decode()
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True
    )
    page = templates.get_template("page.html").render(report=report, images=images)
    write_atomically(folder / "report.html", printable(page))
