"""A table's gender and age cells, as people write them."""

import re

from gaitav.errors import GaitavError, naming
from gaitav.io.recordings import GENDERS, MAX_AGE, AgeBand
from gaitav.io.tables import Row, number

__all__ = ["read_age", "read_gender"]

_MONTH = r"(jan|feb|m[aä]r|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*"
_DATE = re.compile(rf"(\d+\W*)?{_MONTH}\W*\d*|\d+[-/.]\d+[-/.]\d+([ t].*)?", re.IGNORECASE)


def read_gender(row: Row) -> str:
    """Either "female" or "male", also from F or M, in any letter case."""
    cell = row.cells["gender"]
    if cell.lower() in GENDERS:
        return GENDERS[cell.lower()]
    if cell[:1].isdecimal():
        raise GaitavError(
            f"{row.place}: the gender {cell} is ambiguous, as corpora number the two either way: "
            "write female or male, or F or M"
        )
    raise GaitavError(f"{row.place}: gender is {cell!r}, not female or male")


def read_age(row: Row) -> float:
    """Years, or an `AgeBand`."""
    with naming(row.place):
        if (band := AgeBand.parse(cell := row.cells["age"])) is not None:
            return band
    if _DATE.fullmatch(cell):
        raise GaitavError(
            f"{row.place}: age is the date {cell!r}. A spreadsheet turns a band such as 3-9 or 10-19 into a date: "
            "write it as 3 to 9, or format the column as text and type it again"
        )
    if not 0 < (age := number(row, "age")) <= MAX_AGE:
        raise GaitavError(f"{row.place}: age is {age:g}: write years, up to {MAX_AGE}, or leave it empty")
    return age
