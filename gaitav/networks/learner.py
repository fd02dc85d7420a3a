"""How a face's or a voice's network learns: all targets at once, from a random view of each subject in a batch."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array

from gaitav.networks.network import Network, front_end, is_output, mean_logits
from gaitav.targets import Target
from gaitav.training.heads import head_hits, head_losses, split_logits
from gaitav.training.optimizers import fine_tuning, from_scratch, orthogonalised
from gaitav.training.steps import Batch, Learner, RunInputs

__all__ = ["ViewData", "view_learner"]


class ViewData(NamedTuple):
    """A training example is a subject's number. A scored example is a view's."""

    views: Any  # each subject's together
    first: Any  # [subjects], each one's first view
    count: Any
    corpus: Any  # [subjects], by number
    bounds: Any  # [subjects, heads, 2], as in `Target.bounds`
    start: Any = None  # the variables of trained members, of which a run's setting "start" names one


def view_learner(network: Network, heads: Sequence[Target]) -> Learner:
    """It predicts the network's logits; its accuracy is the first head's.

    A run's "head_N" holds the edges of a number's bands, or the classes' weights in each corpus.
    """
    own = front_end(network.modality)

    def init(data: ViewData, run: RunInputs, key: Array) -> Any:
        if data.start:
            return jax.tree.map(lambda leaf: leaf[run.settings["start"]], data.start)
        return network.init(key, own.prepared(data.views[:1])[0])

    def loss(variables: Any, data: ViewData, run: RunInputs, batch: Batch, key: Array) -> Any:
        view_key, augment_key, dropout_key = jax.random.split(key, 3)
        subjects, settings = batch.examples, run.settings
        chosen = data.first[subjects] + jax.random.randint(view_key, subjects.shape, 0, data.count[subjects])
        inputs = jax.vmap(own.augmented, (0, 0, None))(
            jax.random.split(augment_key, len(subjects)), data.views[chosen], settings["augmentation"]
        )
        # A few subjects would give the batch norms worse statistics than they inherit.
        logits, changed = network.apply(
            variables,
            inputs,
            not data.start,
            settings["dropout_rate"],
            rngs=dropout_key,
            mutable="batch_stats",
        )

        def head_mean(measure: Any, place: int, logits: Array) -> Array:
            head, (low, high) = heads[place], data.bounds[subjects, place].T
            weights, given = batch.weights * ~jnp.isnan(low), settings[f"head_{place}"]
            if head.classes:
                weights *= given[data.corpus[subjects], jnp.nan_to_num(low).astype(int)]
                given = jnp.ones(head.width)
            measured = measure(
                head, split_logits(heads, logits)[place], (low + high) / 2, given, (high - low) / 2
            )
            return (weights * measured).sum() / jnp.maximum(weights.sum(), 1)

        losses = [
            head_mean(head_losses, place, expert) * (1 if head.classes else settings["age_weight"])
            for expert in logits
            for place, head in enumerate(heads)
        ]
        return sum(losses) / len(logits), (head_mean(head_hits, 0, logits.mean(0)), changed)

    def optimizer(run: RunInputs) -> optax.GradientTransformation:
        if "start" in run.settings:
            return fine_tuning(run, is_output)
        return orthogonalised(run, is_output) if network.modality == "face" else from_scratch(run)

    def predict(data: ViewData, run: RunInputs, variables: Any, examples: Array) -> Array:
        return mean_logits(network, variables, data.views[examples])

    return Learner(init, loss, optimizer, predict)
