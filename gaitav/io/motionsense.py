"""Reads the walks of a copy of MotionSense (Malekzadeh, Clegg, Cavallaro and Haddadi, 2019)."""

from pathlib import Path

from gaitav.errors import GaitavError
from gaitav.io.gait_trials import Listing, Trial, find_root, read_subjects
from gaitav.io.inertial import Hints, Motion, read_motion
from gaitav.io.tables import Row, read_table

__all__ = ["COLUMNS", "list_motionsense", "read_trial"]

COLUMNS = range(4, 13)  # gravity, rotation rate and the user's acceleration
_TABLE = "data_subjects_info.csv"
_WALKS = "A_DeviceMotion_data/**/wlk_*/sub_*.csv"  # unpacking may repeat the archive's folder
_HINTS = Hints(rate=50, acc_unit="g", gyro_unit="rad/s")


def list_motionsense(folder: Path) -> Listing:
    root = find_root(folder, "MotionSense", _TABLE, _WALKS)
    rows = read_table(root / _TABLE, ["code", "gender", "age", "height", "weight"])
    trials = {
        f"{path.parent.name}/{path.stem}": Trial(path.stem.removeprefix("sub_"), path)
        for path in sorted(root.glob(_WALKS))
    }
    return Listing(root / _TABLE, read_subjects(rows, "code", _gender, "motionsense"), trials)


def read_trial(path: Path) -> Motion:
    return read_motion(path, _HINTS)


def _gender(row: Row) -> str:
    if (cell := row.cells["gender"]) not in ("0", "1"):
        raise GaitavError(f"{row.place}: gender is {cell!r}, not 0 (female) or 1 (male)")
    return "male" if cell == "1" else "female"
