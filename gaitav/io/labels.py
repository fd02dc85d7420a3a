"""A table's gender and age cells, as people write them."""

from gaitav.errors import GaitavError
from gaitav.io.recordings import GENDERS, MAX_AGE
from gaitav.io.tables import Row, number

__all__ = ["read_age", "read_gender"]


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
    if not 0 < (age := number(row, "age")) <= MAX_AGE:
        raise GaitavError(f"{row.place}: age is {age:g}: write years, up to {MAX_AGE}, or leave it empty")
    return age
