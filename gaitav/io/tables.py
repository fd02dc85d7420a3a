"""CSV tables: read as people save them, and written so that a spreadsheet runs nothing."""

import contextlib
import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import charset_normalizer

from gaitav.errors import GaitavError
from gaitav.io.atomic import write_atomically
from gaitav.io.paths import AnyPath

__all__ = [
    "MAX_TABLE_BYTES",
    "SEPARATORS",
    "Row",
    "decode",
    "number",
    "read_table",
    "read_text",
    "table_text",
    "whole_number",
    "write_table",
]

MAX_TABLE_BYTES = 200_000_000
SEPARATORS = ",;\t|"
_HEADER_WITHIN_LINES = 50
_REMARK = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


class Row(NamedTuple):
    place: str  # "file, line 7", for messages
    cells: dict[str, str]
    remarks: dict[str, str]  # by column, what its header says in brackets


def decode(content: bytes) -> charset_normalizer.CharsetMatch | None:
    readings = charset_normalizer.from_bytes(content)
    # A few accents fit many code pages, and Excel's Western one is then the likeliest.
    likely = [each for each in readings if {"utf_8", "utf_16", "cp1252"} & set(each.could_be_from_charset)]
    return likely[0] if likely else readings.best()


def read_text(path: AnyPath, max_bytes: int = MAX_TABLE_BYTES) -> str:
    try:
        if path.stat().st_size > max_bytes:
            raise GaitavError(f"{path}: larger than the limit of {max_bytes // 10**6} MB")
        decoded = decode(path.read_bytes())
    except OSError as error:
        raise GaitavError(f"{path}: {error.strerror or 'no such file'}") from error
    if decoded is None:
        raise GaitavError(f"{path}: not a text file")
    return str(decoded)


def read_table(
    path: AnyPath, columns: Sequence[str], one_of: Sequence[str] = (), optional: Sequence[str] = ()
) -> list[Row]:
    """The rows under the first line that names all `columns` and any of `one_of`, keyed by lower-case name.

    Letter case, the separator, title lines, empty rows and a remark in brackets after a column's name make no
    difference. Cells stay text, so ids keep their leading zeros. No column named here, `optional` too, may repeat.
    """
    lines = io.StringIO(read_text(path), newline=None).readlines()
    try:
        header_line, separator, names, remarks = _find_header(path, lines, columns, one_of)
        if repeated := [column for column in (*columns, *one_of, *optional) if names.count(column) > 1]:
            raise GaitavError(f"{path}, line {header_line}: two columns are named {repeated[0]}")
        reader = csv.reader(lines[header_line:], delimiter=separator, skipinitialspace=True)
        rows = []
        for raw in reader:
            cells = [_unguarded(cell.strip()) for cell in raw]
            place = f"{path}, line {header_line + reader.line_num}"
            if any(cells[len(names) :]):
                raise GaitavError(f"{place}: more cells than the header has columns")
            if any(cells):
                cells += [""] * (len(names) - len(cells))
                rows.append(Row(place, dict(zip(names, cells, strict=False)), remarks))
    except csv.Error as error:
        raise GaitavError(f"{path}: {error}") from error
    return rows


def whole_number(row: Row, column: str) -> int:
    """A cell such as `7`, `007` or a spreadsheet's `7.0`."""
    match = re.fullmatch(r"\+?(\d{1,18})([.,]0{0,2})?", row.cells[column])
    if not match:
        raise GaitavError(f"{row.place}: {column} is {row.cells[column]!r}, not a whole number")
    return int(match[1])


def number(row: Row, column: str) -> float:
    """A finite number, with a decimal point or a decimal comma."""
    with contextlib.suppress(ValueError):
        if math.isfinite(value := float(row.cells[column].replace(",", "."))):
            return value
    raise GaitavError(f"{row.place}: {column} is {row.cells[column]!r}, not a number")


def write_table(path: AnyPath, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    write_atomically(path, table_text(columns, rows))


def table_text(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """Text that a spreadsheet would take for a formula gets a leading apostrophe, which `read_table` drops."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows([columns] if columns else [])
    writer.writerows([_guarded(cell) for cell in row] for row in rows)
    return text.getvalue()


def _find_header(
    path: AnyPath, lines: list[str], columns: Sequence[str], one_of: Sequence[str]
) -> tuple[int, str, list[str], dict[str, str]]:
    for line_number, line in enumerate(lines[:_HEADER_WITHIN_LINES], start=1):
        # A separator inside brackets separates nothing.
        line = _REMARK.sub(lambda remark: "(" + re.sub(r"\W", " ", remark[1]) + ")", line.lower())
        for separator in SEPARATORS:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            names = [_REMARK.sub("", cell).strip() for cell in cells]
            if set(columns) <= set(names) and (not one_of or set(one_of) & set(names)):
                remarks = {
                    name: " ".join(_REMARK.findall(cell)) for name, cell in zip(names, cells, strict=True)
                }
                return line_number, separator, names, remarks
    wanted = [*columns, f"any of {', '.join(one_of)}"] if one_of else columns
    raise GaitavError(f"{path}: no header line with the columns {', '.join(wanted)}")


def _guarded(cell: Any) -> Any:
    return "'" + cell if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
