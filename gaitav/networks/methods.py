"""The methods `face_net` and `voice_net`."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np

from gaitav.errors import GaitavError
from gaitav.io.fingerprint import digest, fingerprint_value
from gaitav.methods.base import Examples, Fit, Method, Task, Trainer
from gaitav.methods.model import Model
from gaitav.networks.config import NetRecipe, NetSizes
from gaitav.networks.ensemble import own_ensemble
from gaitav.networks.fitting import Views, fit_ensembles
from gaitav.networks.network import front_end
from gaitav.profiles import Profile

__all__ = ["FACE_NET", "NETS", "VOICE_NET", "Net"]


@dataclasses.dataclass(frozen=True)
class Net(Method):
    modality: str = "face"
    sizes: NetSizes = dataclasses.field(default_factory=NetSizes)
    recipe: NetRecipe = dataclasses.field(default_factory=NetRecipe)
    init: Model | None = dataclasses.field(default=None, repr=False)  # see `starting_from`

    @property
    def name(self) -> str:
        return f"{self.modality}_net"

    @property
    def title(self) -> str:
        usual = NETS[self.name]._settings()
        changes = [f"{name}={value}" for name, value in self._settings().items() if value != usual[name]]
        title = f"{self.name}, with {', '.join(changes)}" if changes else self.name
        return f"{title}, fine-tuned from a model of: {self.init.card['data']}" if self.init else title

    @property
    def traced(self) -> dict[str, np.ndarray]:
        return self.recipe.traced

    @property
    def code(self) -> list[Any]:
        return [Net, front_end(self.modality).Trunk]

    @property
    def storable(self) -> bool:
        return True

    @property
    def origin(self) -> Model | None:
        return self.init

    @property
    def preparation(self) -> str:
        return self.name

    def describe(self) -> dict[str, Any]:
        start = self.init and own_ensemble(self.init, self.modality)
        weights = (
            {"init": fingerprint_value(list(map(digest, jax.tree.leaves(start.variables))))} if start else {}
        )
        return {"name": self.name, **self._settings(), **weights}

    def starting_from(self, model: Model) -> "Net":
        """With that model's sizes. One without such a network is no start."""
        if not (start := own_ensemble(model, self.modality)):
            return self
        if self.sizes not in (start.sizes, NETS[self.name].sizes):
            raise GaitavError(
                "a network that is fine-tuned keeps its own sizes: for others, pass --nopretrained"
            )
        return dataclasses.replace(self, sizes=start.sizes, init=model)

    def prepare(self, content: Any) -> Views:
        own = front_end(self.modality).views(content)
        if self.modality == "face":  # whose changes are all made on the device
            return Views(own, own[:0])
        return Views(own, front_end("voice").noisy_views(content, np.random.default_rng(digest(own))))

    def profile(self, content: Any) -> Profile:
        return front_end(self.modality).profile(content)

    def fit(self, examples: Examples, tasks: Sequence[Task], trainer: Trainer) -> list[Fit]:
        start = own_ensemble(self.init, self.modality) if self.init else None
        return fit_ensembles(self.modality, self.sizes, self.recipe, examples, tasks, trainer, start)

    def _settings(self) -> dict[str, Any]:
        return vars(self.sizes) | vars(self.recipe)


FACE_NET = Net()
VOICE_NET = Net(
    "voice",
    NetSizes((64, 128), 128),
    NetRecipe(members=8, steps=2000, learning_rate=3e-3, weight_decay=0.1, dropout_rate=0.3, age_weight=2.0),
)
NETS = {each.name: each for each in (VOICE_NET, FACE_NET)}
