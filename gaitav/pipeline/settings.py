"""The settings of `gaitav train`, `predict` and `inspect`. Each field is also a flag."""

import dataclasses

from gaitav.errors import GaitavError
from gaitav.io.inertial import Hints
from gaitav.settings import check_settings, setting

__all__ = ["Reading", "Training"]


@dataclasses.dataclass(frozen=True)
class Reading(Hints):
    """What settles an ambiguous file."""

    largest_face: bool = setting(False, "Where a picture shows several faces, judge the largest.")


@dataclasses.dataclass(frozen=True)
class Training:
    gait_model: str = setting("best", "best, or fast.")
    gait_steps: int = setting(0, "Training steps of each gait network, if not that model's own.", 0, 10**7)
    seed: int = setting(0, "Seeds the voice and face systems and their held-out subjects.", 0, 10**9)
    max_excluded_share: float = setting(
        0.2, "Stop if a larger share of a modality's files is unusable.", 0, 1
    )

    def __post_init__(self) -> None:
        check_settings(self)
        if self.gait_model not in ("best", "fast"):
            raise GaitavError(f"gait_model is {self.gait_model!r}; choose from best, fast")
