"""Our gait method: one ensemble a split gives all targets, and so serves all experiments."""

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from gaitav.errors import GaitavError
from gaitav.gait.ensemble import fit_ensembles
from gaitav.gait.fine_tuning import start_of
from gaitav.gait.walk_learner import WalkRecipe
from gaitav.gait.walk_network import WalkSizes
from gaitav.gait.walker import Walker, WalkPredictions, walk_predictions
from gaitav.io.fingerprint import digest, fingerprint_value
from gaitav.io.paths import AnyPath
from gaitav.io.recordings import SAMPLE_RATE, Corpus
from gaitav.methods.base import Examples, Fit, Method, Task, Trainer
from gaitav.methods.model import Model
from gaitav.methods.plugins import describe_module, plugin_of
from gaitav.methods.stored import load_model
from gaitav.progress import OnProgress, ignore_progress, one_stage
from gaitav.study.data import read_data
from gaitav.study.final_model import fit_everyone
from gaitav.targets import DEFAULT_TARGETS

__all__ = ["BEST", "FAST", "PRESETS", "FittedWalker", "Joint", "fit_walker", "load_walker"]

# As in the runs of format 1, which can therefore resume.
_UNSAID = {
    "balanced": False,
    "body_axes": True,
    "thigh_axes": False,
    "shifted_share": 0.0,
    "old_age_weight": 1.0,
}
_OF_SHIFTS = ("pace_spread", "vigour_spread", "belt_shift", "offset_metres", "coupling_spread")


@dataclasses.dataclass(frozen=True)
class Joint(Method):
    """A Flax `module` takes the place of our network, and gets its inputs, augmentation, heads and ensemble."""

    sizes: WalkSizes = dataclasses.field(default_factory=WalkSizes)
    recipe: WalkRecipe = dataclasses.field(default_factory=WalkRecipe)
    module: Any = None
    init: Model | None = dataclasses.field(default=None, repr=False)  # see `starting_from`

    @property
    def shortest(self) -> int:
        return SAMPLE_RATE

    @property
    def name(self) -> str:
        """The nearer of `best` and `fast`."""
        preset = min(PRESETS, key=lambda name: len(self._changes(name)))
        return f"{describe_module(self.module)['name']} trained as {preset}" if self.module else preset

    @property
    def title(self) -> str:
        if self.init:
            return f"{self.name}, fine-tuned from a model of: {self.init.card['data']}"
        changes = self._changes(self.name.split()[-1])
        return f"{self.name}, with {', '.join(changes)}" if changes else self.name

    @property
    def traced(self) -> dict[str, np.ndarray]:
        return self.recipe.traced

    @property
    def code(self) -> list[Any]:
        return [fit_ensembles]

    @property
    def storable(self) -> bool:
        return not self.module or bool(plugin_of(self.module))

    @property
    def origin(self) -> Model | None:
        return self.init

    def describe(self) -> dict[str, Any]:
        said = {
            name: value for name, value in self._settings().items() if (name, value) not in _UNSAID.items()
        }
        if self.recipe.shifted_share:
            said["shifts"] = True  # not traced, so a sweep's trials with and without them get a program each
        else:
            said = {name: value for name, value in said.items() if name not in _OF_SHIFTS}
        if self.init:
            said["init"] = fingerprint_value(
                list(map(digest, jax.tree.leaves(start_of(self.init).variables)))
            )
        return {"name": "joint", **said, **(describe_module(self.module) if self.module else {})}

    def starting_from(self, model: Model) -> "Joint":
        """With that model's sizes and inputs."""
        start = start_of(model)
        body_axes, presets = "mean" not in start.settings, (each.sizes for each in PRESETS.values())
        if self.module or self.sizes not in (start.sizes, *presets) or body_axes > self.recipe.body_axes:
            raise GaitavError("a network that is fine-tuned keeps its own module, sizes and axes")
        return Joint(start.sizes, dataclasses.replace(self.recipe, body_axes=body_axes), None, model)

    def fit(self, examples: Examples, tasks: Sequence[Task], trainer: Trainer) -> list[Fit]:
        start = start_of(self.init) if self.init else None
        return fit_ensembles(self.sizes, self.recipe, self.module, examples, tasks, trainer, start)

    def _settings(self) -> dict[str, Any]:
        return vars(self.sizes) | vars(self.recipe)

    def _changes(self, preset: str) -> list[str]:
        theirs = PRESETS[preset]._settings()
        return [f"{name}={value}" for name, value in self._settings().items() if value != theirs[name]]


BEST = Joint()
FAST = Joint(
    WalkSizes(64, (16, 32, 48), (5, 5, 3), (2, 2, 2), hidden=32, motion_vote=2.0, variability_vote=1.5),
    WalkRecipe(
        members=1,
        steps=448,
        batch_size=48,
        learning_rate=0.012,
        dropout_rate=0.0,
        age_weight=0.4,
        channel_dropout=0.0,
        shifted_share=0.0,
        old_age_weight=1.0,
    ),
)
PRESETS = {"best": BEST, "fast": FAST}


class FittedWalker(NamedTuple):
    """With answers for recordings by members that did not train on their subjects: an eighth of them a member."""

    walker: Walker
    recordings: np.ndarray  # by number in the corpus
    predictions: WalkPredictions


def fit_walker(
    corpus: Corpus, method: Joint, folder: AnyPath | str, on_progress: OnProgress = ignore_progress
) -> FittedWalker:
    """Learns gender and age from everyone. `folder` holds the checkpoints, from which the same call resumes."""
    data = read_data(corpus, [method], DEFAULT_TARGETS, max_excluded_share=1.0)
    model, results = fit_everyone(data, [method], {"gait": DEFAULT_TARGETS}, folder, one_stage(on_progress))
    fit: Any = results["gender"].fits["gait"]
    predictions = walk_predictions(fit.answers)
    rows = np.flatnonzero(~np.isnan(predictions).all(axis=0))
    return FittedWalker(
        fit.system()._replace(domain=model.domains["gait"]),
        data.places[rows],
        WalkPredictions(*(each[rows] for each in predictions)),
    )


def load_walker(run_folder: AnyPath | str, seed: int, experiment: str | None = None) -> Walker:
    """The model of one split of a finished `best` or `fast` run.

    Of a sweep, it is that split's winner of `experiment`: by default the first one, or "years" for age in years.
    """
    _, systems, _, domains = load_model(run_folder, seed)
    for part in systems["gait"]() if "gait" in systems else ():
        if experiment in (None, *part.experiments):
            if isinstance(part.system, Walker):
                return part.system._replace(domain=domains.get("gait"))
            break
    raise GaitavError(
        f"{run_folder} holds no best or fast model{f' of {experiment}' * bool(experiment)} for split {seed}"
    )
