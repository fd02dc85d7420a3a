"""A run is one network to train: a split's examples with a set of hyperparameters."""

import hashlib
from typing import Any, NamedTuple

import numpy as np

from gaitav.training.steps import Batch, RunInputs

__all__ = ["Run"]


class Run(NamedTuple):
    """Its keys and batches follow from its own fields, whichever other runs or devices there are."""

    name: str  # its folder, such as "gender_all/split_0"
    seed: str  # of its first weights, its dropout and the order of its examples
    train_examples: np.ndarray
    scored_examples: np.ndarray
    epochs: int
    batch_size: int
    settings: Any

    @property
    def steps_per_epoch(self) -> int:
        return -(-len(self.train_examples) // self.batch_size)

    @property
    def steps(self) -> int:
        return self.epochs * self.steps_per_epoch

    @property
    def inputs(self) -> RunInputs:
        key = np.frombuffer(hashlib.sha256(self.seed.encode()).digest()[:8], "<u4")
        return RunInputs(key, np.int32(self.steps), self.settings)

    def batches(self, first_step: int, count: int) -> Batch:
        """The batches of `count` steps. An epoch shows each example once, in an order of its own."""
        epochs, steps = np.divmod(np.arange(first_step, first_step + count), self.steps_per_epoch)
        places = steps[:, None] * self.batch_size + np.arange(self.batch_size)[None]
        examples = np.empty(places.shape, np.int32)
        for epoch in np.unique(epochs):
            # A bit generator's stream is the same in every NumPy version, unlike `Generator.permutation`.
            ranks = np.random.PCG64([*self.inputs.key, epoch]).random_raw(len(self.train_examples))
            order = self.train_examples[np.argsort(ranks, kind="stable")]
            examples[epochs == epoch] = order.take(places[epochs == epoch], mode="wrap")
        return Batch(examples, (places < len(self.train_examples)).astype(np.float32))
