"""The experiment's settings. Each field is also a flag of `python -m experiments.audio_visual`."""

import dataclasses

from gaitav.settings import check_settings, setting

__all__ = ["Config"]


@dataclasses.dataclass(frozen=True)
class Config:
    """The defaults run every experiment of the paper. docs/results.md has the times and figures to expect."""

    systems: tuple[str, ...] = setting(
        (),
        "Such as f0,plp19_delta,fisherfaces,robust; docs/audio_visual.md lists them. Each of the paper's audio "
        "systems is fused with each visual one. Default: all that the data allows.",
    )
    svm_costs: tuple[float, ...] = setting(
        (0.1, 1.0, 10.0), "Candidates for C, in the paper's systems.", 1e-6, 1e6
    )
    svm_gammas: tuple[float, ...] = setting(
        (0.25, 1.0, 4.0), "Candidates for gamma times the total variance.", 1e-6, 1e6
    )
    noise_files: tuple[str, ...] = setting(
        (), "Noises for the simulated conditions. Default: the data set's own, or a generated one."
    )
    room_files: tuple[str, ...] = setting(
        (), "Impulse responses for the adverse condition. Default: the data set's own, or a generated one."
    )
    degradation_seed: int = setting(0, "Seeds the simulated conditions, which all splits share.", 0.0, 1e9)

    def __post_init__(self) -> None:
        check_settings(self)
