"""What a user can say about files that leave it open."""

import dataclasses

from gaitav.io.inertial import Hints
from gaitav.settings import setting

__all__ = ["Reading"]


@dataclasses.dataclass(frozen=True)
class Reading(Hints):
    """What settles an ambiguous file. Each field is also a flag."""

    all_walking: bool = setting(False, "Take each sensor file whole for walking, as a foot's needs.")
    largest_face: bool = setting(False, "Where a picture shows several faces, judge the largest.")
