"""Reads a copy of SP-SW-HAR's timed-up-and-go runs (Matey-Sanz, Casteleyn and Granell, 2023)."""

from pathlib import Path
from typing import NamedTuple

from gaitav.io.gait_trials import Listing, Trial, find_root, read_subjects
from gaitav.io.inertial import Hints, Motion, read_motion
from gaitav.io.labels import read_gender
from gaitav.io.tables import read_table

__all__ = ["COLUMNS", "PARTS", "Part", "list_sp_sw_har", "read_trial"]

COLUMNS = range(7)  # acceleration, rotation and the clock
_TABLE = "subjects_info.csv"
_HINTS = Hints(acc_unit="m/s^2", gyro_unit="rad/s")


class Part(NamedTuple):
    description: str
    suffix: str  # of the files' stems
    position: str


PARTS = {
    "phone": Part("a phone in a trouser pocket", "sp", "trouser pocket"),
    "watch": Part("a watch on the wrist", "sw", "wrist"),
}


def list_sp_sw_har(folder: Path, part: Part) -> Listing:
    runs = f"s[0-9]*/s*_{part.suffix}.csv"
    root = find_root(folder, "SP-SW-HAR", _TABLE, runs)
    rows = read_table(root / _TABLE, ["subject_id", "gender", "age", "height", "weight"])
    trials = {path.stem: Trial(path.parent.name, path) for path in sorted(root.glob(runs))}
    return Listing(root / _TABLE, read_subjects(rows, "subject_id", read_gender, "sp_sw_har"), trials)


def read_trial(path: Path) -> Motion:
    """The whole run. Its activity labels go unused, since a user's file has none."""
    return read_motion(path, _HINTS)
