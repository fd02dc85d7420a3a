"""The one interface for a method. It fits many tasks at once, so that networks share one compiled program."""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from gaitav.errors import GaitavError
from gaitav.inputs.sources import modality_module
from gaitav.io.paths import AnyPath
from gaitav.io.recordings import Subject
from gaitav.profiles import Profile
from gaitav.progress import Stages
from gaitav.targets import Target

__all__ = [
    "Answers",
    "Examples",
    "Fit",
    "Method",
    "System",
    "Task",
    "Trainer",
    "describe_value",
    "no_answers",
    "starting_from",
]

Answers = dict[str, np.ndarray]  # by a target's name, a row for each recording


class Examples(NamedTuple):
    """A row for each recording that offers the method something."""

    features: Sequence[Any]  # from `Method.prepare`
    subjects: Sequence[Subject]
    judged: np.ndarray  # false for those that serve for training only

    @property
    def ids(self) -> np.ndarray:
        return np.array([subject.id for subject in self.subjects])


class Task(NamedTuple):
    """One model to fit: a split, or an experiment's split."""

    name: str  # its folder and its seed, such as "split_0" or "gender_all/split_0"
    targets: tuple[Target, ...]
    train: np.ndarray  # a mask over the examples
    scored: np.ndarray
    hold_out: bool = False  # training rows need answers too, each from a fit without its subject


class Trainer(NamedTuple):
    folder: AnyPath  # for what a killed run resumes from
    # `(learner, data, runs) -> outcomes`, as `gaitav.training.waves.train_runs`.
    networks: Callable[..., list[Any]]
    progress: Stages


class System(Protocol):
    """What a fit leaves."""

    def answer(self, inputs: Sequence[Any]) -> Answers:
        """For each recording's walks, speech or heads."""


class Fit(NamedTuple):
    system: Callable[[], System]  # loaded when it is needed
    answers: Answers  # a row for each example: NaN unless it was scored or held out
    progress: Sequence[Any] = ()  # of each network
    epochs: int = 1
    windows: tuple[np.ndarray, np.ndarray, np.ndarray] | None = (
        None  # each scored one's example, start and answer
    )


class Method:
    """A subclass gives `fit`. `gaitav.methods.simple.SimpleMethod` does so for one that learns a split at a time."""

    modality: str = "gait"  # or "voice" or "face"
    joint: ClassVar[bool] = (
        True  # one fit learns all targets, from all subjects; or else each experiment has its own
    )
    takes_extra: ClassVar[bool] = True  # it learns from a corpus's `training_only` recordings too

    @property
    def shortest(self) -> int:
        """Samples that a walk needs."""
        return 1

    @property
    def name(self) -> str:
        return self.describe()["name"]

    @property
    def title(self) -> str:
        return self.name

    @property
    def traced(self) -> Mapping[str, np.ndarray]:
        """The settings that may differ between the networks of one program."""
        return {}

    @property
    def code(self) -> Sequence[Any]:
        """Classes whose source decides the answers, with all that it imports of gaitav."""
        return [type(self)]

    @property
    def storable(self) -> bool:
        """Whether its system is plain arrays, which `gaitav.methods.stored` can read without running any code."""
        return False

    @property
    def origin(self) -> Any:
        """The `Model` that it starts from, or None."""
        return None

    @property
    def preparation(self) -> str:
        """Methods that agree in this share their features."""
        return self.modality if type(self).prepare is Method.prepare else repr((type(self), self.describe()))

    def describe(self) -> dict[str, Any]:
        """Its name and settings, as JSON holds them."""
        return {
            "name": type(self).__name__,
            **{name: describe_value(each) for name, each in vars(self).items()},
        }

    def learns(self, target: Target) -> bool:
        return True

    def suited_to(self, recordings: int) -> "Method":
        """The method for a corpus of this size."""
        return self

    def starting_from(self, model: Any) -> "Method":
        """The method that fine-tunes this `Model`, or itself if it cannot."""
        return self

    def prepare(self, content: Any) -> Any:
        """One recording's features, from its list of walks, its speech at 16 kHz, or its list of levelled heads.

        Raises:
          GaitavError: if there is nothing to judge.
        """
        return content

    def profile(self, content: Any) -> Profile:
        """What its models' domain is made of. A method with a profile of its own gives it to its system too."""
        return modality_module(self.modality).profile(content)

    def fit(self, examples: Examples, tasks: Sequence[Task], trainer: Trainer) -> list[Fit]:
        raise NotImplementedError


def describe_value(value: Any) -> Any:
    """A setting as JSON holds it, and the same in every process."""
    if value is None or type(value) in (bool, int, str) or (type(value) is float and np.isfinite(value)):
        return value
    if inspect.isfunction(value):  # whose name, such as <lambda>, tells nothing
        code = value.__code__
        held = [cell.cell_contents for cell in value.__closure__ or ()]
        value = value.__qualname__, code.co_code.hex(), code.co_consts, code.co_names, held
    return " ".join(re.sub(r" at 0x[0-9a-f]+", "", repr(value)).split())


def starting_from(model: Any, methods: Sequence[Method]) -> list[Method]:
    """Those that can fine-tune the `Model` do so, and the others stay as they are. None is no model."""
    if model is None:
        return list(methods)
    started = [each.starting_from(model) if each.modality in model.systems else each for each in methods]
    if all(method.origin is not model for method in started):
        raise GaitavError(
            f"{' + '.join(each.name for each in methods)} cannot be fine-tuned from this model, which knows "
            f"{', '.join(model.systems)}: best, fast, voice_net and face_net can, each from a model of its own kind"
        )
    return started


def no_answers(targets: Sequence[Target], rows: int) -> Answers:
    return {target.name: np.full((rows, target.width), np.nan) for target in targets}
