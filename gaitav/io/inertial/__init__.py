"""Inertial recordings as sensors and apps export them, brought to 100 Hz, rad/s and g."""

from gaitav.io.inertial.hints import Hints
from gaitav.io.inertial.motion import Motion, Stretch, read_motion

__all__ = ["Hints", "Motion", "Stretch", "read_motion"]
