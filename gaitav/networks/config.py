"""What can be set of a face's or a voice's network, and of its training."""

import dataclasses

import numpy as np

from gaitav.settings import check_settings, setting, traced_settings

__all__ = ["NetRecipe", "NetSizes", "NetStart"]


@dataclasses.dataclass(frozen=True)
class NetSizes:
    filters: tuple[int, ...] = setting((48, 96, 176), "Each stage's channels.", 1, 4096)
    hidden: int = setting(256, "The features before an output layer.", 1, 10**4)

    def __post_init__(self) -> None:
        check_settings(self)


@dataclasses.dataclass(frozen=True)
class NetRecipe:
    members: int = setting(1, "Networks in a split's ensemble, at least: see calibration_subjects.", 1, 1000)
    calibration_subjects: int = setting(
        30, "On small data, members are added, up to 4, until this many are held out.", 0, 10**6
    )
    steps: int = setting(24_000, "The most steps of each member. Few subjects get fewer.", 1, 10**7)
    batch_size: int = setting(64, "Examples in a step.", 1, 4096)
    learning_rate: float = setting(4e-3, "The highest learning rate.", 0, float(np.finfo(np.float32).max))
    weight_decay: float = setting(0.15, "The weights' decay, per unit of learning rate.", 0, 100)
    dropout_rate: float = setting(0.1, "The share of the features that training drops.", 0, 0.99)
    age_weight: float = setting(
        0.6, "The weight of the loss for a number, such as age; that for classes is 1.", 0, 100
    )
    augmentation: float = setting(1.0, "The strength of the random changes to a training example.", 0, 3)
    balanced: bool = setting(True, "The classes weigh the same, however many subjects each has.")
    seed: int = setting(0, "Seeds the first weights, the batches and the random changes.", 0, 10**9)

    def __post_init__(self) -> None:
        check_settings(self)

    @property
    def traced(self) -> dict[str, np.ndarray]:
        return traced_settings(self)


@dataclasses.dataclass(frozen=True)
class NetStart:
    pretrained: bool = setting(True, "Fine-tune the ready-made model. Otherwise, start from random weights.")
