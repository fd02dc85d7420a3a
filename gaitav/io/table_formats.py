"""Any file of tables as streams of CSV, so that one parser reads text, gzip, workbooks and Parquet."""

import contextlib
import csv
import datetime
import functools
import gzip
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import Any, NamedTuple

from gaitav.errors import GaitavError, naming

__all__ = [
    "SIGNATURES",
    "TABLE_SUFFIXES",
    "ZIP",
    "Table",
    "arrow_table",
    "check_packing",
    "foreign_format",
    "parsing",
    "tables_in",
]

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".gz", ".xlsx", ".xls", ".parquet")
ZIP = (b"PK\3\4", b"PK\5\6")
_GZIP, _PARQUET, _XLS = b"\x1f\x8b", b"PAR1", b"\xd0\xcf\x11\xe0"
SIGNATURES = (*ZIP, _GZIP, _PARQUET, _XLS)
_MAX_WORKBOOK_BYTES = 500_000_000  # unpacked: a full sheet of a dozen columns
_MAX_CELLS = 20_000_000
_BATCH_ROWS = 2**14
_File = Any  # binary, and seekable: on disk, in memory or in a zip

# By its suffixes, a format that is not read, and what to do about it.
_FOREIGN = {
    "mat": ("a MATLAB file", "export its table as CSV, with writetable"),
    "h5|hdf5?|nc": ("an HDF5 file", "export its table as CSV or Parquet"),
    "np[yz]": ("a NumPy file", "export its table as CSV with a header, with numpy.savetxt"),
    "pkl|pickle": ("a pickle, which could run code", "export its table as CSV or Parquet"),
    "jsonl?|xml": ("a JSON or XML file", "export CSV instead"),
    "rds|rda|rdata|sav|dta|feather|arrow": ("a statistics program's file", "export its table as CSV"),
    "ods|xlsb|numbers": ("a spreadsheet of another kind than .xlsx or .xls", "save it as .xlsx or CSV"),
    "db|sqlite3?|agd": ("a database", "export its table as CSV"),
    "edf|bdf|c3d|fit|mtb|mvnx?|tdms|bag|mcap": ("a recorder's own file", "export CSV with its software"),
    r"7z|rar|tar|tgz|tar\.gz|bz2|xz|zst": ("an archive other than zip", "unpack it, and name what it holds"),
}


class Table(NamedTuple):
    name: str  # a file's without its folders, or a sheet's
    size: int  # bytes, unpacked, or 0 if unknown
    chunks: Callable[[], Iterator[bytes]]
    rows: int = 0  # where the format states them

    def open(self) -> io.BufferedReader:
        return io.BufferedReader(_Joined(self.chunks()))


class _Joined(io.RawIOBase):
    """Chunks as a stream."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._rest = chunks, memoryview(b"")

    def readable(self) -> bool:
        return True

    def close(self) -> None:
        if isinstance(self._chunks, Generator):  # it holds its file open
            self._chunks.close()
        super().close()

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or memoryview(next(filter(None, self._chunks), b""))
        count = min(len(buffer), len(rest))
        buffer[:count], self._rest = rest[:count], rest[count:]
        return count


@contextlib.contextmanager
def parsing(place: object) -> Iterator[None]:
    """Turns whatever a parser raises into a `GaitavError` that names the file."""
    with naming(place):
        try:
            yield
        except (GaitavError, KeyboardInterrupt, SystemExit, GeneratorExit):
            raise
        except MemoryError as error:
            raise GaitavError("too large for the memory, or damaged") from error
        except BaseException as error:  # a panic in Rust is no Exception
            cause = " ".join(str(error).split())[:200] or type(error).__name__
            refusal = error.strerror if isinstance(error, OSError) else None
            raise GaitavError(refusal or f"damaged or truncated ({cause})") from error


def foreign_format(name: str) -> str:
    """What a file of this name is and what to export instead, or "" if it may be read."""
    for suffixes, (kind, remedy) in _FOREIGN.items():
        if re.search(rf"\.({suffixes})$", name, re.IGNORECASE):
            return f"gaitav does not read {kind}: {remedy}"
    return ""


def check_packing(archive: zipfile.ZipFile) -> None:
    if any(entry.flag_bits & 1 for entry in archive.infolist()):
        raise GaitavError("the zip has a password: unpack it, and name the folder")
    # zipfile unpacks bzip2 without a bound, and a few kilobytes can hold gigabytes.
    if any(entry.compress_type == zipfile.ZIP_BZIP2 for entry in archive.infolist()):
        size = sum(entry.file_size for entry in archive.infolist())
        raise GaitavError(
            f"the zip is packed with bzip2, and claims {size / 1e6:,.1f} MB: unpack it, and name the folder"
        )


def tables_in(name: str, size: int, open_file: Callable[[], _File]) -> list[Table]:
    """The one table of a file, or a workbook's sheets. The content tells the format."""
    if refusal := foreign_format(name):
        raise GaitavError(refusal)
    with open_file() as file:
        signature = file.read(4)
        file.seek(0)
        if signature.startswith((*ZIP, _XLS)):
            with warnings.catch_warnings(action="ignore"):  # of styles, which are not read
                sheets = _xls_sheets(file, size) if signature == _XLS else _xlsx_sheets(file)
                tables = _sheet_tables(sheets)
            # The file's name may tell the sensor where the only sheet's does not.
            return [tables[0]._replace(name=f"{tables[0].name} of {name}")] if len(tables) == 1 else tables
    if signature == _PARQUET:
        return [_parquet_table(name, open_file)]
    if signature.startswith(_GZIP):
        return [Table(name, 0, functools.partial(_chunks, open_file, gzip.open))]
    return [Table(name, size, functools.partial(_chunks, open_file, contextlib.nullcontext))]


def arrow_table(name: str, rows: int, batches: Callable[[], Iterable[Any]]) -> Table:
    """`batches` gives Arrow tables, which are written one at a time. Columns of lists are left out."""
    import pyarrow as pa
    import pyarrow.csv

    def chunks() -> Iterator[bytes]:
        for number, batch in enumerate(batches()):
            flat = pa.table(batch).flatten()
            plain = [index for index, kind in enumerate(flat.schema.types) if not pa.types.is_nested(kind)]
            text = io.BytesIO()
            pa.csv.write_csv(flat.select(plain), text, pa.csv.WriteOptions(include_header=number == 0))
            yield text.getvalue()

    return Table(name, 0, chunks, rows)


def _chunks(open_file: Callable[[], _File], unpack: Callable[[_File], Any]) -> Iterator[bytes]:
    with open_file() as file, unpack(file) as stream:
        # Little at a time, since a zip's LZMA unpacks all that is read at once.
        yield from iter(lambda: stream.read(2**13), b"")


def _parquet_table(name: str, open_file: Callable[[], _File]) -> Table:
    import pyarrow.parquet

    def batches() -> Iterator[Any]:
        with open_file() as file:
            parquet = pyarrow.parquet.ParquetFile(file, pre_buffer=False)
            yield from parquet.iter_batches(_BATCH_ROWS, use_threads=False)

    with open_file() as file:
        return arrow_table(name, pyarrow.parquet.read_metadata(file).num_rows, batches)


_Sheets = Iterator[tuple[str, Iterable[Iterable[Any]]]]


def _xlsx_sheets(file: _File) -> _Sheets:
    import openpyxl

    archive = zipfile.ZipFile(file)
    if "xl/workbook.xml" not in archive.namelist():
        raise GaitavError("a zip, not a table: unpack it, and name what it holds")
    if any(entry.compress_type > zipfile.ZIP_DEFLATED for entry in archive.infolist()):
        raise GaitavError("not packed as a workbook is: save it as CSV")
    _check_workbook(sum(entry.file_size for entry in archive.infolist()) > _MAX_WORKBOOK_BYTES)
    for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
        sheet.reset_dimensions()  # some programs state them wrongly
        yield sheet.title, sheet.values


def _xls_sheets(file: _File, size: int) -> _Sheets:
    import xlrd

    _check_workbook(size > _MAX_WORKBOOK_BYTES)
    book = xlrd.open_workbook(file_contents=file.read(), logfile=io.StringIO(), ragged_rows=True)

    def value(cell: Any) -> Any:
        if cell.ctype == xlrd.XL_CELL_DATE:
            return xlrd.xldate_as_datetime(cell.value, book.datemode)
        return xlrd.error_text_from_code[cell.value] if cell.ctype == xlrd.XL_CELL_ERROR else cell.value

    for sheet in book.sheets():
        yield sheet.name, (map(value, row) for row in sheet.get_rows())


def _check_workbook(too_large: bool) -> None:
    if too_large:
        raise GaitavError("too large for a workbook: save it as CSV")


def _sheet_tables(sheets: _Sheets) -> list[Table]:
    tables, cells = [], 0
    for name, values in sheets:
        rows, width = [], 0
        for row in values:
            rows.append([_cell_text(value) for value in row])
            width = max(width, len(rows[-1]), 1)
            _check_workbook(cells + width * len(rows) > _MAX_CELLS)
        cells += width * len(rows)
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(row + [""] * (width - len(row)) for row in rows)
        if content := text.getvalue().encode(errors="replace"):
            tables.append(Table(name, len(content), [content].__iter__))
    return tables


def _cell_text(value: Any) -> str:
    if isinstance(value, datetime.timedelta):
        value = value.total_seconds()
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return "" if value is None else " ".join(str(value).splitlines())  # so that line 7 is row 7
