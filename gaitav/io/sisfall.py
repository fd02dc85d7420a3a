"""Reads the walks of a copy of SisFall (Sucerquia, Lopez and Vargas-Bonilla, 2017)."""

import re
from pathlib import Path

import numpy as np

from gaitav.errors import GaitavError
from gaitav.io.gait_trials import Listing, Trial, find_root, motion_of, read_numbers, read_subjects
from gaitav.io.inertial import Motion, Stretch
from gaitav.io.inertial.resampling import resample
from gaitav.io.inertial.sample_times import Run
from gaitav.io.labels import read_gender
from gaitav.io.recordings import SAMPLE_RATE
from gaitav.io.tables import Row, read_text

__all__ = ["list_sisfall", "read_trial"]

_TABLE = "Readme.txt"
_WALKS = "S[AE][0-9][0-9]/D0[12]_*.txt"  # slow and quick
_TABLE_COLUMNS = ("subject", "age", "height", "weight", "gender")
_RATE = 200
_RADIANS_A_COUNT = np.radians(2 * 2000 / 2**16)  # the ITG3200: 16 bits over ±2000 deg/s
_G_A_COUNT = 2 * 16 / 2**13  # the ADXL345: 13 bits over ±16 g


def list_sisfall(folder: Path) -> Listing:
    root = find_root(folder, "SisFall", _TABLE, _WALKS)
    subjects = read_subjects(_subject_rows(root / _TABLE), "subject", read_gender, "sisfall")
    trials = {path.stem: Trial(path.parent.name, path) for path in sorted(root.glob(_WALKS))}
    return Listing(root / _TABLE, subjects, trials)


def read_trial(path: Path) -> Motion:
    """The gyroscope and the first of the two accelerometers."""
    counts = read_numbers(path, range(6))
    if len(counts) < _RATE:
        raise GaitavError(f"{path}: too short: {len(counts)} samples, under a second")
    if not (np.abs(counts) <= 2**15).all():
        raise GaitavError(f"{path}: damaged: a count is NaN or beyond 16 bits")
    times, samples = np.arange(len(counts)) / _RATE, len(counts) * SAMPLE_RATE // _RATE
    sensors = counts[:, 3:] * _RADIANS_A_COUNT, counts[:, :3] * _G_A_COUNT
    signal = np.hstack([resample(Run(times, values), 0.0, samples) for values in sensors])
    return motion_of([Stretch(0.0, signal)])


def _subject_rows(path: Path) -> list[Row]:
    """The table is drawn with bars, among prose and other tables."""
    rows = []
    for line_number, line in enumerate(read_text(path).splitlines(), start=1):
        cells = [cell.strip() for cell in line.split("|")[1:-1]]
        if len(cells) == len(_TABLE_COLUMNS) and re.fullmatch(r"S[AE]\d\d", cells[0]):
            rows.append(Row(f"{path}, line {line_number}", dict(zip(_TABLE_COLUMNS, cells, strict=True)), {}))
    if not rows:
        raise GaitavError(f"{path}: no table of subjects")
    return rows
