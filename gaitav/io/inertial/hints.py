"""What a user can say about inertial files that leave it open."""

import dataclasses

from gaitav.errors import GaitavError
from gaitav.io.inertial.units import ACCELERATION_UNITS, ROTATION_UNITS
from gaitav.settings import check_settings, setting

__all__ = ["Hints"]


@dataclasses.dataclass(frozen=True)
class Hints:
    """Each field is also a flag of the commands. None is needed for a file that is clear."""

    rate: float | int = setting(
        0.0, "Samples a second, for sensor tables whose clock does not tell.", 0, 10_000
    )
    acc_unit: str = setting("", "The accelerometer's unit, whatever the header says: g, m/s^2 or mg.")
    gyro_unit: str = setting("", "The gyroscope's unit, whatever the header says: rad/s, deg/s or mdeg/s.")
    ignore_gyroscope: bool = setting(False, "Use the accelerometer alone.")
    columns: tuple[str, ...] = setting(
        (),
        "A sensor table's columns in order, such as time,acc_x,acc_y,acc_z. Others, such as _, are skipped.",
    )

    def __post_init__(self) -> None:
        check_settings(self)
        for name, units in [("acc_unit", ACCELERATION_UNITS), ("gyro_unit", ROTATION_UNITS)]:
            if getattr(self, name) not in ("", *units):
                raise GaitavError(f"{name} is {getattr(self, name)!r}; choose from {', '.join(units)}")
