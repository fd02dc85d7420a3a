"""What the readers of whole trials share: a corpus with a table of subjects, and a sensor file for each trial."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gaitav.errors import GaitavError, naming
from gaitav.io.fingerprint import digest, fingerprint_value
from gaitav.io.inertial import Motion, Stretch
from gaitav.io.recordings import Recording, Subject
from gaitav.io.table_formats import parsing
from gaitav.io.tables import Row, number, read_text

__all__ = [
    "Listing",
    "Trial",
    "find_root",
    "fingerprint_listing",
    "motion_of",
    "read_numbers",
    "read_subjects",
    "read_trials",
    "trial_recording",
]


class Trial(NamedTuple):
    subject: str  # the id
    path: Path


class Listing(NamedTuple):
    """A copy of a corpus, before any trial is read."""

    table: Path  # of the subjects, in the copy's root folder
    subjects: Mapping[str, Subject]
    trials: Mapping[str, Trial]  # by the recording's name

    @property
    def files(self) -> list[Path]:
        return [self.table, *(trial.path for trial in self.trials.values())]


def find_root(folder: Path, title: str, table: str, trials: str) -> Path:
    """The folder that holds the table and files of the pattern `trials`. An archive may put it two levels down."""
    for depth in range(3):
        tables = sorted(folder.glob("*/" * depth + table))
        roots = [each.parent for each in tables if any(each.parent.glob(trials))]
        if len(roots) > 1:
            raise GaitavError(f"{folder} holds several copies of {title}: name {roots[0]} or {roots[1]}")
        if roots:
            return roots[0]
    raise GaitavError(f"{folder} is not a copy of {title}: it has no {table} beside {trials}")


def read_subjects(
    rows: Sequence[Row], id_column: str, gender_of: Callable[[Row], str], corpus: str
) -> dict[str, Subject]:
    """By id, with gender, age, height and weight. A blank cell is an unknown label."""
    subjects: dict[str, Subject] = {}
    for row in rows:
        amounts = {name: number(row, name) for name in ("age", "height", "weight") if row.cells[name]}
        gender = row.cells["gender"] and gender_of(row)
        with naming(row.place):
            subject = Subject(row.cells[id_column], gender, labels=amounts, corpus=corpus)
            if subjects.setdefault(subject.id, subject) != subject:
                raise GaitavError(f"subject {subject.id} was listed before with other labels")
    return subjects


def read_trials(listing: Listing, read: Callable[[Path], Motion]) -> tuple[list[Recording], dict[str, str]]:
    """The usable recordings, and the reason for leaving out each of the others."""
    recordings, excluded = [], {}
    for name, (subject, path) in listing.trials.items():
        if subject not in listing.subjects:
            excluded[name] = f"unlabelled: {listing.table.name} lacks the subject {subject}"
            continue
        try:
            recordings.append(trial_recording(name, listing.subjects[subject], read(path)))
        except GaitavError as error:
            excluded[name] = str(error).removeprefix(f"{path}: ")
    return recordings, excluded


def trial_recording(name: str, subject: Subject, motion: Motion) -> Recording:
    """Models get the `motion`, and find its bouts as in any file. `signal` is its stretches end to end."""
    signal = np.concatenate([stretch.signal for stretch in motion.stretches])
    return Recording(name, subject, signal, {"gait": motion})


def motion_of(stretches: list[Stretch]) -> Motion:
    """For stretches that are at 100 Hz in rad/s and g already."""
    return Motion(stretches, "trial of a corpus", {}, {"acceleration": "g", "rotation": "rad/s"}, {}, [])


def read_numbers(path: Path, columns: Sequence[int], header_lines: int = 0) -> np.ndarray:
    """`[rows, columns]` of a comma-separated file, as it stands."""
    with parsing(path):
        lines = [line for line in read_text(path).splitlines()[header_lines:] if line.strip()]
        if not lines:
            raise GaitavError("truncated: no rows")
        return np.loadtxt(lines, delimiter=",", usecols=columns, ndmin=2)


def fingerprint_listing(listing: Listing, columns: Sequence[int]) -> str:
    """Of the labels, and of these columns under each trial's header to six decimals, however they are written."""
    labels = {id: subject.labels for id, subject in listing.subjects.items()}
    values = {
        name: digest(np.rint(read_numbers(trial.path, columns, header_lines=1) * 1e6).astype("<i8"))
        for name, trial in listing.trials.items()
    }
    return fingerprint_value([labels, values])
