"""A user's own data set: a table of subjects, their labels and their files."""

import math
import re
from pathlib import Path
from typing import NamedTuple

from gaitav.errors import GaitavError, naming
from gaitav.io.fingerprint import fingerprint_content, fingerprint_value
from gaitav.io.inertial.members import table_files
from gaitav.io.labels import read_age, read_gender
from gaitav.io.limits import FilePath
from gaitav.io.recordings import Subject
from gaitav.io.tables import Row, read_table

__all__ = ["FILE_COLUMNS", "Entry", "Manifest", "fingerprint_manifest", "read_manifest"]

FILE_COLUMNS = ("gait", "audio", "image", "video")
_ANY_FILE = "file"  # stands in for them all in a table that has none of them
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "unknown", "?", "-"}


class Entry(NamedTuple):
    """One row: what was recorded of one person on one occasion."""

    place: str  # "file, line 7", for messages
    subject: Subject  # with "" for a missing gender, and NaN for a missing age
    names: dict[str, str]  # by column, as written
    folder: Path

    @property
    def files(self) -> dict[str, Path]:
        return {column: self.folder / name.replace("\\", "/") for column, name in self.names.items()}


class Manifest(NamedTuple):
    path: Path
    entries: list[Entry]

    @property
    def synthetic(self) -> bool:
        """The simulators' subjects say so in their ids."""
        return any(entry.subject.id.lower().startswith("synthetic") for entry in self.entries)

    @property
    def description(self) -> str:
        return f"{'SYNTHETIC' if self.synthetic else 'The'} recordings of {self.path.name}"


def read_manifest(path: FilePath, labelled: bool = True) -> Manifest:
    """A label given on one of a subject's rows holds for all of them.

    Args:
      labelled: false for a list of files to predict, whose labels are not read and whose subjects are optional.
    """
    path = Path(path).expanduser()
    rows = read_table(
        path,
        ["subject"] if labelled else [],
        (*FILE_COLUMNS, _ANY_FILE),
        ("gender", "sex", "age") if labelled else (),
    )
    if not rows:
        raise GaitavError(f"{path}: no rows under the header")
    subjects = _subjects(path, rows) if labelled else {}
    columns = [column for column in FILE_COLUMNS if column in rows[0].cells] or [_ANY_FILE]
    entries = []
    for row in rows:
        name = row.cells.get("subject", "")
        names = {column: row.cells[column] for column in columns if _given(row, column)}
        entries.append(Entry(row.place, subjects.get(name, Subject(name, "", math.nan)), names, path.parent))
    return Manifest(path, entries)


def fingerprint_manifest(manifest: Manifest, ignored: tuple[str, ...] = ()) -> str:
    """The SHA-256 of the labels and of the files, apart from those in the `ignored` columns.

    Raises:
      GaitavError: if a file is absent, or it or a copy of it is listed under two subjects.
    """
    contents = []
    first_with: dict[str, tuple[Entry, str]] = {}
    for entry in manifest.entries:
        for column, path in entry.files.items():
            if column in ignored:
                continue
            if not path.exists():
                raise GaitavError(
                    f"{entry.place}: {path}: no such file; paths count from the manifest's folder"
                )
            with naming(entry.place):
                files = table_files(path)
                content = fingerprint_value([fingerprint_content(file) for file in files])
            other, name = first_with.setdefault(content, (entry, entry.names[column]))
            if other.subject.id != entry.subject.id and any(file.stat().st_size for file in files):
                raise GaitavError(
                    f"{entry.place}: one file under two subjects: {entry.names[column]} of {entry.subject.id} "
                    f"is the same as {name} of {other.subject.id}"
                )
            contents.append((entry.subject, column, entry.names[column], content))
    return fingerprint_value(contents)


def _given(row: Row, column: str) -> bool:
    return row.cells.get(column, "").lower() not in _MISSING


def _subjects(path: Path, rows: list[Row]) -> dict[str, Subject]:
    if re.search(r"month|week|day|\b(mos?|mths?|wks?|m|w|d)\b", unit := rows[0].remarks.get("age", "")):
        raise GaitavError(f"{path}: the header gives the age as ({unit}): write it in years")
    if "gender" not in rows[0].cells:
        rows = [row._replace(cells={**row.cells, "gender": row.cells.get("sex", "")}) for row in rows]
    labels: dict[str, dict] = {}
    spellings: dict[str, str] = {}
    for row in rows:
        if not (name := row.cells["subject"]):
            raise GaitavError(f"{row.place}: the subject is missing")
        if (first := spellings.setdefault(name.casefold(), name)) != name:
            raise GaitavError(
                f"{row.place}: the subjects {first} and {name} differ only in letter case: "
                "spell one person alike, or give two people distinct ids"
            )
        known = labels.setdefault(name, {})
        for column, read in [("gender", read_gender), ("age", read_age)]:
            if _given(row, column) and known.setdefault(column, read(row)) != read(row):
                raise GaitavError(
                    f"{row.place}: contradictory labels: the {column} of subject {name} is "
                    f"{row.cells[column]} here, and {known[column]} on an earlier row"
                )
    if not any(labels.values()):
        raise GaitavError(f"{path}: no labels: fill a column named gender or age")
    return {
        name: Subject(name, known.get("gender", ""), known.get("age", math.nan))
        for name, known in labels.items()
    }
