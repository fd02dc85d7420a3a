"""Tables: read as people save them, and written as CSV so that a spreadsheet runs nothing."""

import contextlib
import csv
import io
import math
import os
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import charset_normalizer

from gaitav.errors import GaitavError
from gaitav.io.atomic import write_atomically
from gaitav.io.paths import AnyPath
from gaitav.io.table_formats import Table, parsing, tables_in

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
_MAX_LINES, _MAX_CELLS = 3_000_000, 30_000_000
_FORMULA = re.compile(r"'*[=+\-@\t]")
# A line break could start a row with a formula. Surrogates stand for a file name's bytes that are not UTF-8.
_UNWRITABLE = re.compile(r"[\0\r\n\ud800-\udfff]")


class Row(NamedTuple):
    place: str  # "file, line 7", for messages
    cells: dict[str, str]
    remarks: dict[str, str]  # by column, what its header says in brackets


class _Header(NamedTuple):
    line: int  # from 1
    separator: str
    names: list[str]
    remarks: dict[str, str]


def decode(content: bytes) -> charset_normalizer.CharsetMatch | None:
    # Valid UTF-8 is UTF-8, though a table full of minus signs and units looks like a mess to the detector.
    readings = charset_normalizer.from_bytes(content, cp_isolation=["utf_8"], threshold=math.inf)
    if not readings or b"\0" in content[:4]:
        readings = charset_normalizer.from_bytes(content)
    # A few accents fit many code pages, and Excel's Western one is then the likeliest.
    likely = [each for each in readings if {"utf_8", "utf_16", "cp1252"} & set(each.could_be_from_charset)]
    return likely[0] if likely else readings.best()


def read_text(path: AnyPath, max_bytes: int = MAX_TABLE_BYTES) -> str:
    with parsing(path):
        return _text(_read_bytes(path, max_bytes))


def read_table(
    path: AnyPath, columns: Sequence[str], one_of: Sequence[str] = (), optional: Sequence[str] = ()
) -> list[Row]:
    """The rows under the first line that names all `columns` and any of `one_of`, keyed by lower-case name.

    The file is CSV, which may be gzipped, Parquet, or a workbook in which one sheet has such a line. Letter case,
    the separator, title lines, empty rows and a remark in brackets after a column's name make no difference. Cells
    stay text, so ids keep their leading zeros. No column named here, `optional` too, may repeat.
    """
    with parsing(path):
        content = _read_bytes(path, MAX_TABLE_BYTES)
        found = {}
        for table in tables_in(path.name, len(content), lambda: io.BytesIO(content)):
            lines = _lines(table)
            if header := _find_header(lines, columns, one_of):
                found[table.name] = lines, header
        if not found:
            wanted = [*columns, f"any of {', '.join(one_of)}"] if one_of else columns
            raise GaitavError(f"no header line with the columns {', '.join(wanted)}")
        if len(found) > 1:
            raise GaitavError(f"the sheets {', '.join(found)} each have the columns: keep one, or join them")
    ((lines, header),) = found.values()
    if repeated := [column for column in (*columns, *one_of, *optional) if header.names.count(column) > 1]:
        raise GaitavError(f"{path}, line {header.line}: two columns are named {repeated[0]}")
    if len(lines) * len(header.names) > _MAX_CELLS:
        raise GaitavError(f"{path}: past the limit of {_MAX_CELLS:,} cells")
    return _rows(path, lines, header)


def whole_number(row: Row, column: str) -> int:
    """A cell such as `7`, `007` or a spreadsheet's `7.0`."""
    match = re.fullmatch(r"\+?(\d{1,18})([.,]0{0,2})?", row.cells[column])
    if not match:
        raise GaitavError(f"{row.place}: {column} is {row.cells[column]!r}, not a whole number")
    return int(match[1])


def number(row: Row, column: str) -> float:
    """A finite number, with a decimal point or a decimal comma."""
    with contextlib.suppress(ValueError):
        if math.isfinite(value := float(row.cells[column].replace(",", ".").replace("\N{MINUS SIGN}", "-"))):
            return value
    raise GaitavError(f"{row.place}: {column} is {row.cells[column]!r}, not a number")


def write_table(path: AnyPath, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    write_atomically(path, table_text(columns, rows))


def table_text(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """Text that a spreadsheet would take for a formula gets a leading apostrophe, which `read_table` drops.

    Line breaks, and a name's bytes that are not UTF-8, are spelled as in Python, so a row is one line of UTF-8.
    """
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows([columns] if columns else [])
    writer.writerows([_guarded(cell) for cell in row] for row in rows)
    return text.getvalue()


def _read_bytes(path: AnyPath, max_bytes: int) -> bytes:
    try:
        _check_size(path.stat().st_size, max_bytes)
        return path.read_bytes()
    except OSError as error:
        raise GaitavError(error.strerror or "no such file") from error


def _check_size(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise GaitavError(f"larger than the limit of {max_bytes // 10**6} MB")


def _text(content: bytes) -> str:
    decoded = decode(content)
    if decoded is None:
        raise GaitavError("not a text file")
    return str(decoded)


def _lines(table: Table) -> list[str]:
    with table.open() as stream:
        content = stream.read(MAX_TABLE_BYTES + 1)
    _check_size(len(content), MAX_TABLE_BYTES)
    if max(content.count(b"\n"), content.count(b"\r")) > _MAX_LINES:
        raise GaitavError(f"past the limit of {_MAX_LINES:,} lines")
    return io.StringIO(_text(content), newline=None).readlines()


def _find_header(lines: list[str], columns: Sequence[str], one_of: Sequence[str]) -> _Header | None:
    for line_number, line in enumerate(lines[:_HEADER_WITHIN_LINES], start=1):
        if len(line) > csv.field_size_limit():
            continue
        # A separator inside brackets separates nothing.
        line = _REMARK.sub(lambda remark: "(" + re.sub(r"\W", " ", remark[1]) + ")", line.lower())
        for separator in SEPARATORS:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            names = [_REMARK.sub("", cell).strip() for cell in cells]
            if set(columns) <= set(names) and (not one_of or set(one_of) & set(names)):
                remarks = {
                    name: " ".join(_REMARK.findall(cell)) for name, cell in zip(names, cells, strict=True)
                }
                return _Header(line_number, separator, names, remarks)
    return None


def _rows(path: AnyPath, lines: list[str], header: _Header) -> list[Row]:
    reader = csv.reader(lines[header.line :], delimiter=header.separator, skipinitialspace=True)
    rows = []
    try:
        for raw in reader:
            cells = [_unguarded(cell.strip()) for cell in raw]
            place = f"{path}, line {header.line + reader.line_num}"
            if any(cells[len(header.names) :]):
                raise GaitavError(f"{place}: more cells than the header has columns")
            if any(cells):
                cells += [""] * (len(header.names) - len(cells))
                rows.append(Row(place, dict(zip(header.names, cells, strict=False)), header.remarks))
    except csv.Error as error:
        raise GaitavError(f"{path}, line {header.line + reader.line_num}: {error}") from error
    return rows


def _guarded(cell: Any) -> Any:
    if not isinstance(cell, str | os.PathLike):
        return cell
    text = _UNWRITABLE.sub(lambda match: ascii(match[0])[1:-1].replace(r"\udc", r"\x"), str(cell))
    return "'" + text if _FORMULA.match(text) else text


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
