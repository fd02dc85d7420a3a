"""The numbers of a sensor table, read in blocks by Arrow's CSV reader."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from gaitav.errors import GaitavError
from gaitav.io.inertial.header import Header

__all__ = ["MAX_ROWS", "check_rows", "read_numbers"]

MAX_ROWS = 20_000_000
_BLOCK_BYTES = 2**22
_ZONE = r" ?(Z|UTC|[-+]\d\d:?\d\d)$"
_MISSING = ["", "NA", "N/A", "n/a", "#N/A", "null", "NULL", "None"]


def check_rows(rows: int) -> None:
    if rows > MAX_ROWS:
        raise GaitavError(f"about {rows:,} rows, past the limit of {MAX_ROWS:,}: split the recording")


def read_numbers(
    header: Header, groups: Sequence[Sequence[int]]
) -> tuple[dict[int, np.ndarray], list[np.ndarray], set[int]]:
    """The clocks by column, `[rows, 3]` for each group of columns, and the clocks that hold dates.

    An empty cell is NaN, and a date is in seconds. A row that is empty, or cut off at the end, is left out.
    """
    clocks: dict[int, list[np.ndarray]] = {n: [] for n in header.layout.clocks if n < header.width}
    blocks: list[list[np.ndarray]] = [[] for _ in groups]
    names = [str(number) for number in (*clocks, *(number for group in groups for number in group))]
    ragged, dated, rows = [], set(), 0

    def on_ragged(row: pa.csv.InvalidRow) -> str:
        if row.text.strip(f' \t"{header.separator}'):
            ragged.append(row.text)
        return "skip" if len(ragged) <= 1 else "error"

    try:
        with header.member.open() as stream:
            for batch in pa.csv.open_csv(
                stream,
                pa.csv.ReadOptions(
                    use_threads=False,
                    block_size=_BLOCK_BYTES,
                    skip_rows=header.first_row,
                    column_names=list(map(str, range(header.width))),
                    encoding=header.encoding,
                ),
                pa.csv.ParseOptions(delimiter=header.separator, invalid_row_handler=on_ragged),
                pa.csv.ConvertOptions(
                    include_columns=names,
                    column_types=dict.fromkeys(names, pa.string()),
                    null_values=_MISSING,
                    strings_can_be_null=True,
                ),
            ):
                rows += len(batch)
                check_rows(rows)
                cells = {int(name): _trimmed(batch[name]) for name in names}
                values = [np.column_stack([_floats(cells[n], np.float32) for n in group]) for group in groups]
                filled = np.any([cell.is_valid().to_numpy(False) for cell in cells.values()], axis=0)
                for number, times in clocks.items():
                    if pc.any(pc.match_substring(cells[number][:100], ":")).as_py():
                        dated.add(number)
                    read = _seconds(cells[number]) if number in dated else _floats(cells[number], np.float64)
                    times.append(read[filled])
                for block, value in zip(blocks, values, strict=True):
                    block.append(value[filled])
    except (pa.ArrowInvalid, UnicodeError) as error:
        cause = f"rows differ in their number of cells: {ragged[0]!r}" if len(ragged) > 1 else str(error)
        raise GaitavError(f"damaged: {cause[:200]}") from error
    if rows < max(header.stated_rows, 1):
        raise GaitavError(f"truncated: {rows} of {header.stated_rows} rows")
    times_by_column = {number: np.concatenate(clocks.pop(number)) for number in list(clocks)}
    return times_by_column, [np.concatenate(blocks.pop(0)) for _ in groups], dated


def _trimmed(cells: pa.Array) -> pa.Array:
    cells = pc.ascii_trim(cells, ' \t"')
    return pc.if_else(pc.equal(cells, ""), pa.scalar(None, pa.string()), cells)


def _floats(cells: pa.Array, dtype: type) -> np.ndarray:
    return pc.replace_substring(cells, ",", ".").cast(pa.from_numpy_dtype(dtype)).to_numpy(False)


def _seconds(cells: pa.Array) -> np.ndarray:
    """A date counts if its year comes first. A time zone is the same on every row, and is dropped."""
    cells = pc.replace_substring(pc.replace_substring(cells, "/", "-"), ",", ".")
    sample = cells.drop_null()[0].as_py()
    if re.search(_ZONE, sample):
        cells = pc.replace_substring_regex(cells, _ZONE, "")
    if not re.match(r"\d{4}-\d\d-\d\d[ T]", sample):
        cells = pc.replace_substring_regex(cells, r"^.*?(\d\d:\d\d:)", r"1970-01-01 \1")
    return cells.cast(pa.timestamp("ns")).cast(pa.int64()).to_numpy(False) / 1e9
