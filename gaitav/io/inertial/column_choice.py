"""Which columns of which tables may give a recording's acceleration, gravity and rotation, from headers alone."""

import itertools
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from gaitav.errors import GaitavError
from gaitav.io.inertial.archive_tables import file_tables, table_files
from gaitav.io.inertial.header import Header, read_header
from gaitav.io.inertial.header_words import Triple, quantity_of, words_of
from gaitav.io.inertial.hints import Hints
from gaitav.io.limits import FilePath
from gaitav.io.table_formats import Table, parsing

__all__ = ["Source", "Sources", "find_sources", "is_one_recording"]

_QUANTITIES = ("acceleration", "gravity", "rotation")
_NAME_THEM = "name its columns in order, with _ for one to skip, such as --columns=time,acc_x,acc_y,acc_z"


class Source(NamedTuple):
    header: Header
    triple: Triple

    @property
    def labels(self) -> list[str]:
        return [self.header.labels[column] for column in self.triple.columns]


class Sources(NamedTuple):
    accelerations: list[Source]  # the best first; only the signal tells for sure which of them hold gravity
    gravity: Source | None
    rotation: Source | None
    notes: list[str]


def find_sources(tables: Sequence[Table], hints: Hints) -> Sources:
    headers = _headers(tables, hints.columns)
    sources = [Source(header, triple) for header in headers for triple in header.triples]
    unknown = [source for source in sources if not source.triple.quantity]
    accelerations, gravities, rotations = (_ranked(sources, quantity) for quantity in _QUANTITIES)
    if not accelerations and len(unknown) == 1:
        accelerations = [unknown.pop()]  # it must show gravity, which no other sensor does
    if not accelerations:
        raise GaitavError(_why_no_acceleration(headers))
    accelerations = [source for source in accelerations if source.triple.unit != "counts"]
    if not accelerations:
        raise GaitavError("the acceleration is in counts: export calibrated values, in g or m/s^2")
    if hints.ignore_gyroscope:
        rotations = []
    for ranked in (accelerations, gravities, rotations):
        if rivals := _rivals(ranked):
            raise GaitavError(_why_several(*rivals, rotations, alone=len(headers) == 1))
    notes = []
    if hints.columns and not any(header.given for header in headers):
        notes.append("--columns went unused: the recording names its own columns")
    if not rotations and not hints.ignore_gyroscope:
        _check_no_gyroscope(headers, accelerations[0], unknown)
        if len(unread := _loose_labels(accelerations[0].header, "")) >= 3 and not hints.columns:
            notes.append(f"no gyroscope was recognised among {', '.join(unread[:9])}: --columns can name one")
    return Sources(accelerations, next(iter(gravities), None), next(iter(rotations), None), notes)


def is_one_recording(folder: FilePath) -> bool:
    """Whether a folder is one export with a table for each sensor, and not a folder of walks, photos or voices."""
    folder = Path(folder)
    files = table_files(folder) if folder.is_dir() else []
    sources: list[Source] = []
    for file in files:
        try:
            with parsing(file):
                headers = [header for table in file_tables(file) if (header := read_header(table))]
        except GaitavError:  # reading the recording, or the file by itself, will name the fault
            continue
        sources += [Source(header, triple) for header in headers for triple in header.triples]
        for quantity in _QUANTITIES:
            if (rivals := _rivals(_ranked(sources, quantity))) and rivals[0].header is not rivals[1].header:
                return False
    if not _ranked(sources, "acceleration"):
        return False
    names = {source.header.table.name for source in sources if source.triple.quantity}
    # One table is an export if it is named for its sensor, and has only an app's other tables beside it.
    others = [
        file for file in folder.iterdir() if file.is_file() and file not in files and file.name[0] != "."
    ]
    return len(names) > 1 or (not others and bool(_named_quantity(names.pop())))


def _named_quantity(table_name: str) -> str:
    words = [word for word in words_of(table_name.rsplit(".", 1)[0]).split() if len(word) > 1]
    return quantity_of(" ".join(words))[0]


def _headers(tables: Sequence[Table], columns: Sequence[str]) -> list[Header]:
    """Of the tables that may hold a sensor. `columns` serve the only one, or else those that name no axes."""
    if len(tables) == 1:
        return [header] if (header := read_header(tables[0], columns)) else []
    headers: list[Header] = []
    for table in tables:
        with parsing(table.name):
            headers += filter(None, [read_header(table)])
    headers = [h for h in headers if h.triples or _named_quantity(h.table.name) in _QUANTITIES] or headers
    for number, header in enumerate(headers):
        if columns and (len(headers) == 1 or not header.triples):
            with parsing(header.table.name):
                headers[number] = read_header(header.table, columns) or header
    return headers


def _ranked(sources: Sequence[Source], quantity: str) -> list[Source]:
    fitting = [source for source in sources if source.triple.quantity == quantity]
    return sorted(fitting, key=lambda source: (source.triple.variant, source.triple.wording))


def _rivals(ranked: Sequence[Source]) -> tuple[Source, Source] | None:
    """Two sources of a quantity that no word sets apart as two views of one sensor."""
    for one, other in itertools.combinations(ranked, 2):
        if one.header is other.header:
            alike = (one.triple.variant, one.triple.wording) == (other.triple.variant, other.triple.wording)
        else:
            several = len(one.header.triples) > 1 and len(other.header.triples) > 1
            alike = several or one.triple.variant == other.triple.variant
        if alike:
            return one, other
    return None


def _why_no_acceleration(headers: Sequence[Header]) -> str:
    if not headers:
        return "holds no sensor table with rows of numbers: if it is a device's own file, export CSV instead"
    if len(headers) > 1:
        return (
            "no table names an acceleration's x, y and z: name each table for its sensor, such as "
            "Accelerometer.csv and Gyroscope.csv, and if they lack titles pass, for example, --columns=time,x,y,z"
        )
    if headers[0].given:
        return "--columns does not name acc_x, acc_y and acc_z"
    if headers[0].triples and all(triple.quantity for triple in headers[0].triples):
        return (
            "no acceleration here: name the zip or folder that holds all the sensors' tables; "
            f"or, if this table has it, {_NAME_THEM}"
        )
    return f"no header names an acceleration's x, y and z: if this is a sensor table, {_NAME_THEM}"


def _why_several(one: Source, other: Source, rotations: Sequence[Source], alone: bool) -> str:
    if one.header is not other.header:
        return (
            f"holds more than one recording ({one.header.table.name}, {other.header.table.name}): "
            "name the files, or give each recording a folder"
        )
    first = _ranked([Source(one.header, triple) for triple in one.header.triples], "acceleration")
    rotation = [source for source in rotations if source.header is one.header]
    choice = f"choose one, such as the first with {_columns_flag(first[0], *rotation[:1])}" if first else ""
    return f"several sensors give the {one.triple.quantity} ({one.labels[0]}; {other.labels[0]}): " + (
        choice if alone and choice else f"delete the columns of all but one from {one.header.table.name}"
    )


def _check_no_gyroscope(headers: Sequence[Header], acceleration: Source, unknown: Sequence[Source]) -> None:
    """Refuses what may be a gyroscope that was not recognised."""
    ignore = "to do without, pass --ignore_gyroscope"
    for source in unknown:
        labels, remedy = ", ".join(source.labels), f"pass {_columns_flag(acceleration, source)}"
        if len(headers) > 1:
            labels, remedy = f"{labels} in {source.header.table.name}", "call them gyr_x, gyr_y and gyr_z"
        raise GaitavError(f"if {labels} are a gyroscope's, {remedy}; {ignore}")
    for header in headers:
        loose = _loose_labels(header, "rotation")
        if loose or (not header.triples and _named_quantity(header.table.name) == "rotation"):
            raise GaitavError(
                f"the gyroscope's x, y and z are not all named ({', '.join(loose) or header.table.name}): "
                f"if all three are there, call them gyr_x, gyr_y and gyr_z; {ignore}"
            )


def _loose_labels(header: Header, quantity: str) -> list[str]:
    """Of the columns that tell this quantity, or none if it is "", and are neither a clock nor in a triple."""
    used = {*header.clocks, *header.counters, *(c for triple in header.triples for c in triple.columns)}
    # A letter without an axis, such as a quaternion's w, tells nothing.
    return [
        header.labels[column]
        for column, (name, _, unit) in enumerate(header.titles)
        if name and column not in used
        if quantity_of(re.sub(r"^\w$|^[gw] (?![xyz\d])| ?[xyz]$", "", name), unit)[0] == quantity
    ]


def _columns_flag(acceleration: Source, rotation: Source | None = None) -> str:
    """The flag that picks these sources. The file's own clock needs no name."""
    names = dict(zip(acceleration.triple.columns, ("acc_x", "acc_y", "acc_z"), strict=True))
    if rotation:
        names |= dict(zip(rotation.triple.columns, ("gyr_x", "gyr_y", "gyr_z"), strict=True))
    return "--columns=" + ",".join(names.get(column, "_") for column in range(max(names) + 1))
