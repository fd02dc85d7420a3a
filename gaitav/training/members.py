"""The members of an ensemble, each of which leaves other training subjects out."""

import itertools
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np

from gaitav.errors import GaitavError
from gaitav.evaluation.splits import stratified_folds
from gaitav.io.recordings import Subject
from gaitav.methods.base import Examples, Task
from gaitav.targets import Target, strata
from gaitav.training.waves import Outcome

__all__ = ["held_out_subjects", "stacked_variables"]


def held_out_subjects(examples: Examples, task: Task, recipe: Any, count: int) -> list[list[str]]:
    """Each member's, of `count` folds. The `recipe`'s members grow until its `calibration_subjects` are held out."""
    people = list(dict.fromkeys(itertools.compress(examples.subjects, task.train & examples.judged)))
    if len({each.id for each in people}) < 2:
        raise GaitavError(f"{task.name}: training and calibration need at least 2 subjects")
    folds = stratified_folds(strata(task.targets, people), count, task.name)
    labelled = [_labelled(target, people, recipe.balanced) for target in task.targets]
    needed = -(-recipe.calibration_subjects * count // min(filter(None, labelled), default=1))
    return [folds[member % len(folds)] for member in range(max(recipe.members, min(needed, len(folds))))]


def stacked_variables(members: Sequence[Outcome]) -> Any:
    return jax.tree.map(lambda *leaves: np.stack(leaves), *(member.variables() for member in members))


def _labelled(target: Target, people: Sequence[Subject], balanced: bool) -> int:
    """Classes that weigh the same are known only as well as the rarest."""
    known = (values := target.values(people))[~np.isnan(values)]
    if target.classes and balanced:
        return target.width * int(np.bincount(known.astype(int), minlength=target.width).min())
    return len(known)
