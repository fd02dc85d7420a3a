"""What the first lines of a sensor table say: its export, separator, units and where the numbers start."""

import csv
import io
import re
from collections.abc import Sequence
from typing import NamedTuple

from gaitav.errors import GaitavError
from gaitav.io.inertial.exports import EXPORTS, Export, Layout, match_export, split_unit
from gaitav.io.inertial.members import Member
from gaitav.io.tables import SEPARATORS, decode

__all__ = ["EmptyTableError", "Header", "read_header"]

_HEAD_BYTES = 2**15
_WITHIN_LINES = 100
_NUMBER = re.compile(r"\s*[-+]?[.,]?\d[\d.,]*(e[-+]?\d+)?\s*|\s*nan\s*", re.IGNORECASE)
_STATED_RATE = re.compile(r"(?:rate|frequency)\W*(\d+(?:[.,]\d+)?)\s*hz", re.IGNORECASE)
_STATED_ROWS = re.compile(r"\A\W*rows:\s*(\d+)", re.IGNORECASE)


class EmptyTableError(GaitavError):
    """Apps write a bare header for a sensor that the device lacks."""


class Header(NamedTuple):
    member: Member
    layout: Layout
    titles: list[str]
    units: list[str]  # for each column, in lower case; empty where none is stated
    encoding: str
    separator: str
    first_row: int  # the line where the numbers start, from 0
    width: int  # cells in a row of numbers, which may differ from the header's by a trailing separator
    rate: float  # Hz, as the export or a title line states it, or 0
    stated_rows: int
    estimated_rows: int


def read_header(member: Member, columns: Sequence[str] = ()) -> Header | None:
    """None if the table holds no known columns. `columns`, if given, replace the table's own header."""
    with member.open() as stream:
        head = stream.read(_HEAD_BYTES)
    decoded = decode(head)
    if decoded is None:
        return None
    lines = io.StringIO(str(decoded), newline=None).read().split("\n")
    first_lines = lines[:_WITHIN_LINES]
    found = _given_header(first_lines, columns) or _written_header(first_lines, member.name)
    if not found:
        return None
    below, separator, titles, layout = found
    needed = max(max(numbers) for numbers in layout.columns.values())
    units = [split_unit(title)[1] for title in titles]
    for number in range(below, len(lines)):
        cells = _cells(lines[number], separator)
        if len(cells) > needed and any(map(_NUMBER.fullmatch, cells)):
            break
        if len(cells) > needed and not any(units):  # a row of units
            units = [cell.strip(" []").lower() for cell in cells + [""] * len(titles)]
    else:
        raise EmptyTableError("no rows of numbers under the header")
    if any(cell.strip() for cell in cells[len(titles) :]):
        raise GaitavError(
            f"line {number + 1} has {len(cells)} cells for {len(titles)} columns"
            + ("; decimal commas need quotes or another separator" if separator == "," else "")
        )
    title = "\n".join(lines[:number])
    rate, rows = _STATED_RATE.search(title), _STATED_ROWS.search(title)
    return Header(
        member,
        layout,
        [title.strip() for title in titles],
        units,
        "utf-8" if decoded.encoding in ("ascii", "utf_8") else decoded.encoding,
        separator,
        number,
        len(cells),
        float(rate[1].replace(",", ".")) if rate else layout.export.rate,
        int(rows[1]) if rows else 0,
        member.size * len(lines) // len(head),
    )


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=separator != " "), [])


def _written_header(lines: list[str], file_name: str) -> tuple[int, str, list[str], Layout] | None:
    exports = [export for export in EXPORTS if not export.header]
    for number, line in enumerate(lines):
        for separator in SEPARATORS + " " if "z" in line.lower() else "":  # every header names the axes
            titles = _cells(line, separator)
            if len(titles) >= 3 and (layout := match_export(titles, file_name, exports)):
                return number + 1, separator, titles, layout
    return None


def _given_header(lines: list[str], columns: Sequence[str]) -> tuple[int, str, list[str], Layout] | None:
    """The header that an export or the user gives to the first row of numbers."""
    exports: Sequence[Export] = [export for export in EXPORTS if not export.header]
    for export in EXPORTS:
        if export.mark and re.search(export.mark, " ".join(lines[:4]), re.IGNORECASE):
            exports, columns = [export], export.header
    if not columns:
        return None
    layout = match_export(columns, "", exports)
    if not layout:
        raise GaitavError(f"--columns={','.join(columns)} does not name acc_x, acc_y and acc_z")
    for number, line in enumerate(lines):
        for separator in reversed(" " + SEPARATORS):  # the comma is last but one, as it may be decimal
            cells = _cells(line, separator)
            if len(cells) >= len(columns) and sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) >= 3:
                return number, separator, [*columns, *[""] * (len(cells) - len(columns))], layout
    raise GaitavError(f"no row of numbers for the {len(columns)} columns {', '.join(columns)}")
