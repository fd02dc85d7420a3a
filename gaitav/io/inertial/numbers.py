"""The numbers of a sensor table, read in blocks of lines by Arrow's CSV reader."""

import bisect
import contextlib
import functools
import io
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from gaitav.errors import GaitavError
from gaitav.io.inertial.header import Header, split_cells
from gaitav.io.inertial.stamps import stamp_parser

__all__ = ["MAX_ROWS", "Numbers", "check_rows", "read_numbers"]

MAX_ROWS = 20_000_000
_BLOCK_LETTERS = 2**22
_LONGEST_LINE = 2**16
# What loggers and spreadsheets write for a missing value, such as #DIV/0! or Err:502.
_MISSING = r"(?i)^(|-|n/?a|null|none|nil|#.*|err:\d+)$"

_Parser = Callable[[pa.Array], np.ndarray]


class Numbers(NamedTuple):
    """By column. One that cannot be read has a fault instead, which matters only if the column is needed."""

    values: dict[int, np.ndarray]  # NaN for an empty cell or an error value
    faults: dict[int, str]
    dated: set[int]  # the clocks that hold dates or times of day, in seconds
    rows: int


def check_rows(rows: int) -> None:
    if rows > MAX_ROWS:
        raise GaitavError(f"about {rows:,} rows, past the limit of {MAX_ROWS:,}: split the recording")


def read_numbers(header: Header, readings: Sequence[int]) -> Numbers:
    """Those columns, the clocks and the counters. Empty rows are left out, and so is one that is cut off."""
    check_rows(header.estimated_rows)
    clocks = [*header.clocks, *header.counters]
    blocks: dict[int, list[np.ndarray]] = {column: [] for column in (*clocks, *readings)}
    parsers: dict[int, _Parser] = dict.fromkeys(readings, functools.partial(_floats, kind=pa.float32()))
    faults, dated, rows = {}, set(), 0
    ragged: list[str] = []
    for first_line, text in _blocks(header):
        cells = _split(header, first_line, text, list(blocks), ragged)
        rows += len(next(iter(cells.values()), ()))
        for column in list(blocks):
            if column not in parsers:
                if parser := stamp_parser(_cleaned(cells[column])):
                    dated.add(column)
                parsers[column] = parser or functools.partial(_floats, kind=pa.float64())
            try:
                blocks[column].append(_parsed(cells[column], parsers[column]))
            except pa.ArrowInvalid:
                # A column of other text is no clock, whatever its title.
                middle = cells[column][len(cells[column]) // 2 :][:1]
                if column in readings or blocks[column] or _parses(middle, parsers[column]):
                    cell = cells[column][_first_bad(cells[column], parsers[column])].as_py()
                    faults[column] = _fault(header, first_line, text, column, cell)
                del blocks[column]
        if not set(readings) & set(blocks):
            raise GaitavError(faults[readings[0]])
    if rows < header.stated_rows:
        raise GaitavError(f"truncated: {rows} of {header.stated_rows} rows")
    return Numbers(
        {column: np.concatenate(blocks.pop(column)) for column in list(blocks)}, faults, dated, rows
    )


def _blocks(header: Header) -> Iterator[tuple[int, str]]:
    """Whole lines from the first row of numbers on, each block with its first line's number."""
    with io.TextIOWrapper(header.table.open(), header.encoding, errors="replace") as stream:
        for _ in range(header.first_row):
            stream.readline()
        line = header.first_row + 1
        while text := stream.read(_BLOCK_LETTERS):
            text += (rest := stream.readline(_LONGEST_LINE))
            lines = text.count("\n")
            if len(rest) == _LONGEST_LINE:
                raise GaitavError(f"damaged: line {line + lines} has no end")
            check_rows(line + lines - header.first_row - 1)
            if header.separator == " ":
                text = "\n".join(" ".join(row.split()) for row in text.split("\n"))
            yield line, text.replace("\N{MINUS SIGN}", "-").replace("\N{EN DASH}", "-")
            line += lines


def _split(
    header: Header, first_line: int, text: str, columns: list[int], ragged: list[str]
) -> dict[int, pa.Array]:
    """The text of each column. `ragged` gathers the rows of another width over all blocks."""

    def on_ragged(row: pa.csv.InvalidRow) -> str:
        if row.text.strip(f' \t"{header.separator}'):
            line = first_line + text.count("\n", 0, max(f"\n{text}\n".find(f"\n{row.text}\n"), 0))
            ragged.append(f"line {line} has {row.actual_columns} cells, and the first row {header.width}")
        return "skip" if len(ragged) <= 1 else "error"

    names, content = list(map(str, columns)), text.encode()
    try:
        table = pa.csv.read_csv(
            pa.py_buffer(content),
            pa.csv.ReadOptions(
                use_threads=False,
                block_size=len(content) + 1,
                column_names=list(map(str, range(header.width))),
            ),
            pa.csv.ParseOptions(delimiter=header.separator, invalid_row_handler=on_ragged),
            pa.csv.ConvertOptions(
                include_columns=names,
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid as error:
        if len(ragged) > 1:
            raise GaitavError(f"damaged: {ragged[0]}") from error
        raise
    if all(cells.null_count for cells in table.columns):
        table = table.filter(functools.reduce(pc.or_, map(pc.is_valid, table.columns)))
    return {column: table[str(column)].combine_chunks() for column in columns}


def _parsed(cells: pa.Array, parser: _Parser) -> np.ndarray:
    # Most blocks need no cleaning, which takes longer than parsing.
    with contextlib.suppress(pa.ArrowInvalid):
        return parser(cells)
    cells = pc.replace_substring(pc.ascii_trim(cells, ' \t"'), ",", ".")
    with contextlib.suppress(pa.ArrowInvalid):
        return parser(cells)
    return parser(_cleaned(cells))


def _cleaned(cells: pa.Array) -> pa.Array:
    cells = pc.utf8_trim(cells, ' \t"\0\N{NO-BREAK SPACE}')
    return pc.if_else(pc.match_substring_regex(cells, _MISSING), pa.nulls(len(cells), pa.string()), cells)


def _floats(cells: pa.Array, kind: pa.DataType) -> np.ndarray:
    numbers = cells.cast(kind)
    # to_numpy imports pandas wherever that is installed, which takes longer than reading a walk.
    return numbers.to_numpy(False) if numbers.null_count else np.from_dlpack(numbers)


def _parses(cells: pa.Array, parser: _Parser) -> bool:
    try:
        _parsed(cells, parser)
    except pa.ArrowInvalid:
        return False
    return True


def _first_bad(cells: pa.Array, parser: _Parser) -> int:
    return bisect.bisect(range(len(cells)), False, key=lambda last: not _parses(cells[: last + 1], parser))


def _fault(header: Header, first_line: int, text: str, column: int, cell: str) -> str:
    lines = (
        number
        for number, line in enumerate(text.split("\n"), first_line)
        if cell in line and split_cells(line, header.separator)[column : column + 1] == [cell.strip()]
    )
    return (
        f"line {next(lines, first_line)}, column {column + 1} ({header.labels[column]}): "
        f"{cell[:40]!r} is not a {'time' if column in header.clocks else 'number'}; mend or empty the cell"
    )
