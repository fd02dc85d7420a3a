"""A user's own corpus: a table of subjects, their labels and their files."""

import os
import re
from collections import Counter
from pathlib import Path

from gaitav.errors import GaitavError
from gaitav.io.labels import read_age, read_gender
from gaitav.io.limits import FilePath
from gaitav.io.paths import printable
from gaitav.io.recordings import Corpus, Recording, Subject
from gaitav.io.tables import Row, read_table

__all__ = ["read_manifest"]

_INPUTS = {"gait": "gait", "audio": "voice", "image": "face", "video": "file"}  # by column
_ANY_FILE = "file"  # stands in for those columns in a table that has none of them
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "unknown", "?", "-"}
_NONE = "none"  # missing too where it cannot be a class, as it is of a treatment


def read_manifest(path: FilePath, labelled: bool = True) -> Corpus:
    """A recording for each row, named after its files, which are read later. Other columns are labels.

    A label given on one of a subject's rows holds for all of them.

    Args:
      labelled: false for a list of files to predict, whose labels are not read and whose subjects are optional.
    """
    path = Path(path).expanduser()
    rows = read_table(
        path,
        ["subject"] if labelled else [],
        (*_INPUTS, _ANY_FILE),
        ("gender", "sex", "age") if labelled else (),
    )
    if not rows:
        raise GaitavError(f"{path}: no rows under the header")
    inputs = {column: kind for column, kind in _INPUTS.items() if column in rows[0].cells} or {
        _ANY_FILE: "file"
    }
    subjects, faults = _subjects(path, rows, inputs) if labelled else ({}, {})
    recordings, uses = [], Counter[tuple[str, str]]()
    for row in rows:
        id = row.cells.get("subject", "")
        names = {kind: row.cells[column] for column, kind in inputs.items() if _given(row, column, _NONE)}
        name = " + ".join(names.values())
        uses[id, name] += 1
        if labelled and (not names or uses[id, name] > 1):  # such a row gives labels alone
            continue
        files = {
            kind: path.parent / os.fsdecode(file.replace("\\", "/").encode()) for kind, file in names.items()
        }
        recordings.append(Recording(name, subjects.get(id) or Subject(id), None, files, {"place": row.place}))
    synthetic = any(each.subject.id.lower().startswith("synthetic") for each in recordings)
    description = f"{'SYNTHETIC' if synthetic else 'The'} recordings of {printable(path.name)}"
    return Corpus(description, recordings, synthetic=synthetic, faults=faults)


def _given(row: Row, column: str, *missing: str) -> bool:
    cell = row.cells.get(column, "").lower()
    return cell not in _MISSING and cell not in missing


def _subjects(
    path: Path, rows: list[Row], inputs: dict[str, str]
) -> tuple[dict[str, Subject], dict[str, str]]:
    """Also returns why a column is no label: it differs between the rows of one subject."""
    if re.search(r"month|week|day|\b(mos?|mths?|wks?|m|w|d)\b", unit := rows[0].remarks.get("age", "")):
        raise GaitavError(f"{path}: the header gives the age as ({unit}): write it in years")
    if "gender" not in rows[0].cells:
        rows = [row._replace(cells={**row.cells, "gender": row.cells.get("sex", "")}) for row in rows]
    readers = {"gender": read_gender, "age": read_age}
    columns = [column for column in rows[0].cells if column not in ("", "subject", *inputs)]
    signs = {
        column for column in columns if any(row.cells[column] == "+" for row in rows)
    }  # whose "-" is a class
    labels: dict[str, dict] = {}
    spellings: dict[str, str] = {}
    faults: dict[str, str] = {}
    for row in rows:
        if not (id := row.cells["subject"]):
            raise GaitavError(f"{row.place}: the subject is missing")
        if (first := spellings.setdefault(id.casefold(), id)) != id:
            raise GaitavError(
                f"{row.place}: the subjects {first} and {id} differ only in letter case: "
                "spell one person alike, or give two people distinct ids"
            )
        known = labels.setdefault(id, {})
        for column in (
            each
            for each in columns
            if _given(row, each, *[_NONE] * (each in readers)) or (each in signs and row.cells[each] == "-")
        ):
            value = readers[column](row) if column in readers else row.cells[column]
            if str(known.setdefault(column, value)).casefold() != str(value).casefold():
                fault = (
                    f"{row.place}: contradictory labels: the {column} of subject {id} is "
                    f"{row.cells[column]} here, and {known[column]} on an earlier row"
                )
                if column in readers:
                    raise GaitavError(fault)
                faults.setdefault(column, fault)
    if not any(labels.values()):
        raise GaitavError(f"{path}: no labels: fill a column named gender or age, or one for your own target")
    kept = {
        id: {name: cell for name, cell in known.items() if name not in faults} for id, known in labels.items()
    }
    return {id: Subject(id, labels=known, corpus=printable(path.stem)) for id, known in kept.items()}, faults
