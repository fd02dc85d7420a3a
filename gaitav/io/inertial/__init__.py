"""Inertial recordings as sensors and apps export them, brought to 100 Hz, rad/s and g."""

from gaitav.io.inertial.archive_tables import is_sensor_file
from gaitav.io.inertial.arrays import check_walk, walk_fault
from gaitav.io.inertial.column_choice import is_one_recording
from gaitav.io.inertial.hints import Hints
from gaitav.io.inertial.motion import Motion, Stretch, read_motion

__all__ = [
    "Hints",
    "Motion",
    "Stretch",
    "check_walk",
    "is_one_recording",
    "is_sensor_file",
    "read_motion",
    "walk_fault",
]
