"""The experiment's settings. Each field is also a flag of `python -m experiments.audio_visual`."""

import dataclasses
from typing import Any

from gaitav.errors import GaitavError

__all__ = ["Config"]


def _setting(default: Any, text: str) -> Any:
    return dataclasses.field(default=default, metadata={"help": text})


@dataclasses.dataclass(frozen=True)
class Config:
    """The defaults run every experiment of the paper. docs/results.md has the times and figures to expect."""

    systems: tuple[str, ...] = _setting(
        (),
        "Such as f0,plp19_delta,eigenfaces,fisherfaces; docs/audio_visual.md lists them. Each audio system "
        "is fused with each visual one. Default: all that the data allows.",
    )
    svm_costs: tuple[float, ...] = _setting((0.1, 1.0, 10.0), "The SVM's candidates for C.")
    svm_gammas: tuple[float, ...] = _setting(
        (0.25, 1.0, 4.0), "Candidates for gamma times the total variance."
    )
    noise_files: tuple[str, ...] = _setting(
        (), "Noises for the simulated conditions. Default: the data set's own, or a generated one."
    )
    room_files: tuple[str, ...] = _setting(
        (), "Impulse responses for the adverse condition. Default: the data set's own, or a generated one."
    )
    degradation_seed: int = _setting(0, "Seeds the simulated conditions, which all splits share.")

    def __post_init__(self) -> None:
        if self.degradation_seed < 0:
            raise GaitavError(f"degradation_seed is {self.degradation_seed}, and must not be negative")
