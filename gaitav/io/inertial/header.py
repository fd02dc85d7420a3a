"""What the first lines of a sensor table say: its separator, titles and rate, and where the numbers start."""

import csv
import functools
import io
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gaitav.errors import GaitavError
from gaitav.io.inertial.header_words import Title, Triple, find_triples, is_clock, is_counter, parse_title
from gaitav.io.inertial.stamps import is_time_of_day
from gaitav.io.table_formats import Table
from gaitav.io.tables import SEPARATORS, decode

__all__ = ["Header", "read_header", "split_cells"]

_HEAD_BYTES = 2**15
_WITHIN_LINES = 200
_NUMBER = re.compile(r"[-+\N{MINUS SIGN}\N{EN DASH}]?[.,]?\d[\d.,]*(e[-+]?\d+)?|nan", re.IGNORECASE)
_STATED_RATE = re.compile(
    r"(?:sampl(?:e|ing)[ _]?(?:rate|freq)[a-z]*|\(hz\)|\[hz\])\W{0,9}(\d{1,5}(?:\.\d+)?)(?![\d.,]*\s*k?hz)"
    r"|(?<![\d.])(\d{1,5}(?:\.\d+|,\d{1,2}(?<=0))?) ?hz"
)
_NO_SAMPLING_RATE = re.compile(r"filter|cut|pass|band|lpf|hpf")
# OU-ISIR's files state their size, and nothing else.
_OU_ISIR_TITLE = re.compile(r"\W*rows:\s*(\d{1,9})\W+cols:\s*6\b", re.IGNORECASE)
_OU_ISIR_COLUMNS = ["Gx (rad/s)", "Gy (rad/s)", "Gz (rad/s)", "Ax (g)", "Ay (g)", "Az (g)"]
_OU_ISIR_RATE = 100.0


class Header(NamedTuple):
    table: Table
    labels: list[str]  # for each column, as the file or the user wrote it
    titles: list[Title]
    triples: list[Triple]
    clocks: list[int]
    counters: list[int]
    given: bool  # whether the user named the columns
    encoding: str
    separator: str
    first_row: int  # the line where the numbers start, from 0
    width: int  # cells in a row of numbers, which may differ from the header's by a trailing separator
    rate: float  # Hz, as a title line states it, or 0
    stated_rows: int
    estimated_rows: int


class _Start(NamedTuple):
    line: int
    separator: str
    labels: list[str]  # empty if the file has none


def read_header(table: Table, columns: Sequence[str] = ()) -> Header | None:
    """None if the table has no rows of numbers. `columns`, if given, rename the columns, which keep their units."""
    with table.open() as stream:
        head = stream.read(_HEAD_BYTES)
    # Whole lines, or a character might be cut in two. A line of UTF-16 may end with a zero.
    whole = re.match(rb".*[\r\n]\0?", head, re.DOTALL) if len(head) == _HEAD_BYTES else None
    decoded = decode(whole[0] if whole else head)
    if decoded is None:
        return None
    lines = io.StringIO(str(decoded), newline=None).read().split("\n")
    start = _under_titles(lines) or _first_numbers(lines)
    if not start:
        return None
    above, cells = lines[: start.line], split_cells(lines[start.line], start.separator)
    labels, rate, stated_rows = start.labels or _implied_labels(above, cells), _stated_rate(above), 0
    if size := _OU_ISIR_TITLE.match("\n".join(above)):
        labels, rate, stated_rows, columns = _OU_ISIR_COLUMNS, _OU_ISIR_RATE, int(size[1]), ()
    if len(columns) > len(cells):
        raise GaitavError(
            f"--columns names {len(columns)} columns, but line {start.line + 1} has {len(cells)} cells"
        )
    labels = _padded(labels, len(cells))
    titles = own_titles = list(map(parse_title, labels))
    if columns:
        titles = [
            given._replace(unit=given.unit or own.unit) if given.name else given
            for given, own in zip(map(parse_title, _padded(columns, len(cells))), own_titles, strict=True)
        ]
        labels = [own or given for own, given in zip(labels, _padded(columns, len(cells)), strict=True)]
    triples = find_triples(titles, table.name)
    rest = sorted(set(range(len(cells))) - {column for triple in triples for column in triple.columns})
    clocks = [column for column in rest if columns and is_clock(titles[column])]
    if not clocks:  # the file's own clock counts even if the user skips it
        clocks = [column for column in rest if is_clock(own_titles[column]) or is_time_of_day(cells[column])]
        titles = [own_titles[column] if column in clocks else title for column, title in enumerate(titles)]
    if triples:
        _check_width(start, cells, len(columns))
        _check_one_sensor_a_row(lines[start.line :], start.separator, own_titles, labels)
    return Header(
        table,
        [label or f"column {column + 1}" for column, label in enumerate(labels)],
        titles,
        triples,
        clocks,
        [column for column in rest if column not in clocks and is_counter(own_titles[column])],
        bool(columns),
        "utf-8-sig" if decoded.encoding in ("ascii", "utf_8") else decoded.encoding,
        start.separator,
        start.line,
        len(cells),
        rate,
        stated_rows,
        table.rows or table.size * len(lines) // len(head),
    )


def split_cells(line: str, separator: str) -> list[str]:
    line = " ".join(line.split()) if separator == " " else line
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]


def _padded(cells: Sequence[str], width: int) -> list[str]:
    return [*cells, *[""] * width][:width]


def _count_numbers(cells: Sequence[str]) -> int:
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)


def _filled_rows(lines: list[str], first: int, separator: str) -> Iterator[tuple[int, list[str]]]:
    for number in range(first, len(lines)):
        if any(cells := split_cells(lines[number], separator)):
            yield number, cells


def _under_titles(lines: list[str]) -> _Start | None:
    """The first numbers under a line that names three axes. Rows in between, such as units, add to the titles."""
    for number, line in enumerate(lines[:_WITHIN_LINES]):
        for separator in SEPARATORS + " " if "z" in line.lower() else "":
            labels = split_cells(line, separator)
            if len(labels) < 3 or not (triples := find_triples(list(map(parse_title, labels)))):
                continue
            needed = max(max(triple.columns) for triple in triples)
            for below, cells in itertools.islice(_filled_rows(lines, number + 1, separator), 5):
                if len(cells) > needed and _count_numbers(cells):
                    return _Start(below, separator, labels)
                if len(cells) > needed and find_triples(list(map(parse_title, cells))):
                    break
                if len(cells) > needed:
                    labels = _with_remarks(labels, cells)
    return None


def _with_remarks(labels: list[str], remarks: list[str]) -> list[str]:
    pairs = zip(labels, _padded(remarks, len(labels)), strict=True)
    return [f"{label} ({remark.strip('[]')})" if remark else label for label, remark in pairs]


def _first_numbers(lines: list[str]) -> _Start | None:
    """The first of three rows of numbers that are equally wide, with the titles in the rows just above."""
    for number, line in enumerate(lines[:_WITHIN_LINES]):
        for separator in reversed(" " + SEPARATORS):  # the comma is last but one, as it may be decimal
            if _count_numbers(cells := split_cells(line, separator)) < 3:
                continue
            following = itertools.islice(_filled_rows(lines, number + 1, separator), 2)
            if any(len(row) != len(cells) for _, row in following):
                continue
            above = [row for _, row in _filled_rows(lines[:number], 0, separator)][-2:]
            titles = [row for row in above if max(len(cells) - 1, 3) <= sum(map(bool, row)) <= len(cells)]
            return _Start(number, separator, functools.reduce(_with_remarks, titles) if titles else [])
    return None


def _implied_labels(above: list[str], cells: list[str]) -> list[str]:
    """Titles for a table without a line of them, where its title lines or its width leave no doubt."""
    clock = ["time"] if is_time_of_day(cells[0]) else []
    # Title lines may describe the columns one after another, as in "Sensor type,accelerometer x-axis".
    described = [line.strip(" \0,;\t") for line in above if re.search(r"\b[xyz]\W?axis", line, re.IGNORECASE)]
    if clock and len(described) < len(cells) and find_triples(list(map(parse_title, described))):
        return clock + described
    three = sum(map(bool, cells)) == len(clock) + 3
    return [*clock, "x", "y", "z"] if three and (clock or _stated_rate(above)) else []


def _stated_rate(above: list[str]) -> float:
    """0 unless the title lines agree on one."""
    rates = {
        float((match[1] or match[2]).replace(",", "."))
        for line in above
        for match in _STATED_RATE.finditer(line.lower())
        if not _NO_SAMPLING_RATE.search(line[: match.start()][-30:].lower())
    }
    return rates.pop() if len(rates) == 1 else 0.0


def _check_width(start: _Start, cells: list[str], given: int) -> None:
    if start.labels and any(cells[max(len(start.labels), given) :]):
        commas = "decimal commas need quotes or another separator; else " if start.separator == "," else ""
        raise GaitavError(
            f"line {start.line + 1} has {len(cells)} cells for {len(start.labels)} titles: "
            f"{commas}name every column with --columns"
        )


def _check_one_sensor_a_row(lines: list[str], separator: str, titles: list[Title], labels: list[str]) -> None:
    """Rows that take turns between sensors would pass for one wild signal."""
    for column, title in enumerate(titles):
        if re.fullmatch(
            r"(sensor|device|imu|source|type|mac)( ?(name|id|type|address))?|name|id", title.name
        ):
            rows = [row for _, row in _filled_rows(lines[:-1], 0, separator) if len(row) > column]
            turns = [name for name, _ in itertools.groupby(row[column] for row in rows)]
            if len(turns) > 2 * len(set(turns)):
                raise GaitavError(
                    f"its rows take turns between sensors (see {labels[column]}): "
                    "save each sensor's rows as a table of one folder, such as Accelerometer.csv and Gyroscope.csv"
                )
