"""One table, as terminal text or as LaTeX."""

import math
import re
import textwrap
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tabulate import tabulate

__all__ = ["Table", "as_latex", "as_text", "digits_for", "mean_and_std"]

_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # would be read as the optional argument of the line break before it
    "±": r"$\pm$",
}


class Table(NamedTuple):
    name: str  # its file's stem
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""


def digits_for(scale: float) -> int:
    """Decimals that show three digits or more of a number's errors, whatever its unit."""
    return max(3, 2 - math.floor(math.log10(scale))) if scale > 0 else 3


def mean_and_std(summary: Mapping, digits: int = 3) -> str:
    """A cell such as `0.836 ± 0.021`, from `gaitav.evaluation.metrics.summarise`."""
    spread = "" if summary["std"] is None else f" ± {summary['std']:.{digits}f}"
    return f"{summary['mean']:.{digits}f}{spread}"


def as_text(table: Table) -> str:
    body = tabulate(table.rows, table.columns, disable_numparse=True)
    return "\n".join(filter(None, [table.title, body, textwrap.fill(table.caption, 110)]))


def as_latex(table: Table, source: str = "") -> str:
    """A `table*` float for the booktabs and adjustbox packages. `source` ends the caption."""
    header, *body = (" & ".join(map(_escaped, row)) + r" \\" for row in [table.columns, *table.rows])
    caption = " ".join(filter(None, [table.title + ".", table.caption, source]))
    lines = [
        r"% \usepackage{adjustbox,booktabs}",
        r"\begin{table*}",
        r"\centering",
        rf"\caption{{{_escaped(caption)}}}",
        r"\begin{adjustbox}{max width=\linewidth}",
        rf"\begin{{tabular}}{{{'l' * len(table.columns)}}}",
        r"\toprule",
        header,
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{adjustbox}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def _escaped(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in re.sub(r"\s+", " ", text))
