"""A trained ensemble for a face or a voice, and its answers."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from gaitav.evaluation.platt import softmax
from gaitav.evaluation.predictions import group_means
from gaitav.io.recordings import MAX_AGE
from gaitav.methods.base import Answers
from gaitav.methods.model import Model
from gaitav.networks.config import NetSizes
from gaitav.networks.network import Network, front_end, mean_logits
from gaitav.profiles import Profile
from gaitav.targets import AGE, Target
from gaitav.training.heads import calibrated, head_width, heads_of, raw_answers, split_logits

__all__ = ["CHILD_AGE", "Ensemble", "own_ensemble"]

_VIEWS_AT_ONCE = 24
CHILD_AGE = 15.5  # by then, a boy's voice has broken


class Ensemble(NamedTuple):
    """Weights and a few calibration constants. Nothing in it stands for one training person."""

    modality: str
    sizes: NetSizes
    variables: Any  # Flax's collections, with a leading axis of members
    targets: tuple[Target, ...]
    heads: tuple[Target, ...]  # the targets', and then an age that it inherited only to tell children by
    settings: Mapping[str, Any]  # as in `raw_answers`, and the age's bands as "age_edges"
    slopes: np.ndarray  # for each target, as in `calibrated`
    child_slopes: np.ndarray  # for each target, the log of the factor on its logits for a certain child

    @property
    def network(self) -> Network:
        return Network(self.modality, self.sizes, sum(map(head_width, self.heads)))

    @property
    def members(self) -> int:
        return len(jax.tree.leaves(self.variables)[0])

    def profile(self, content: Any) -> Profile:
        return front_end(self.modality).profile(content)

    def answer(self, inputs: Sequence[Any]) -> Answers:
        each = [front_end(self.modality).views(content) for content in inputs]
        views = np.concatenate(each)
        blocks = np.arange(-(-len(views) // _VIEWS_AT_ONCE) * _VIEWS_AT_ONCE).reshape(-1, _VIEWS_AT_ONCE)
        logits = [_logits(self.network, self.variables, views.take(rows, 0, mode="wrap")) for rows in blocks]
        owners = np.repeat(np.arange(len(each)), list(map(len, each)))
        return self.answers_from(group_means(owners, np.concatenate(logits)[: len(views)])[1])

    def raw(self, logits: np.ndarray) -> Answers:
        """Before calibration."""
        return raw_answers(
            self.targets, self.settings, logits[:, : sum(map(head_width, heads_of(self.targets)))]
        )

    def childlike(self, logits: np.ndarray) -> np.ndarray:
        """Each row's probability of being a child's, or 0 without a head for age."""
        if AGE not in self.heads:
            return np.zeros(len(logits))
        bands = softmax(split_logits(self.heads, logits)[self.heads.index(AGE)])
        return bands[:, self.settings["age_edges"][1:] < np.log(CHILD_AGE) + 1e-3].sum(axis=1)

    def answers_from(self, logits: np.ndarray) -> Answers:
        factors = np.exp(np.outer(self.child_slopes, self.childlike(logits)))[..., None]
        raw = {
            name: each * factor
            for (name, each), factor in zip(self.raw(logits).items(), factors, strict=True)
        }
        answers = calibrated(self.targets, raw, self.slopes)
        return answers | ({AGE.name: answers[AGE.name].clip(0, MAX_AGE)} if AGE in self.targets else {})


def own_ensemble(model: Model, modality: str) -> Ensemble | None:
    systems = (part.system for part in model.systems.get(modality, tuple)())
    return next((each for each in systems if isinstance(each, Ensemble)), None)


@functools.partial(jax.jit, static_argnums=0)
def _logits(network: Network, variables: Any, views: jax.Array) -> jax.Array:
    with jax.default_matmul_precision("highest"):
        return jax.lax.map(lambda member: mean_logits(network, member, views), variables).mean(0)
