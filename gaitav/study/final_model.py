"""One model of all subjects, with what their held-out answers say to expect of it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from gaitav.io.paths import AnyPath, as_path
from gaitav.io.runs import claim_run
from gaitav.methods.base import Method
from gaitav.methods.model import Model
from gaitav.progress import Stages
from gaitav.study.data import Data
from gaitav.study.fits import EVERYONE, Result, fit_plan
from gaitav.study.model_cards import expectation, split_model
from gaitav.study.plan import Experiment, Plan, identity, labels_identity
from gaitav.study.trainers import trainer_in
from gaitav.targets import Target

__all__ = ["fit_everyone"]


def fit_everyone(
    data: Data,
    methods: Sequence[Method],
    targets: Mapping[str, tuple[Target, ...]],
    folder: AnyPath | str,
    progress: Stages,
    notes: Sequence[str] = (),
    in_subfolder: bool = False,
) -> tuple[Model, dict[str, Result]]:
    """`targets` are by modality. `folder` holds the checkpoints, from which the same call resumes.

    With `in_subfolder`, they are in one that is named after the settings, so that other settings start afresh.
    """
    every = list(dict.fromkeys(target for each in targets.values() for target in each))
    subjects = data.corpus.groups
    splits = {EVERYONE: dict.fromkeys(sorted(subjects), "train")}
    experiments = tuple(Experiment(target.name, target) for target in every)
    fitted = tuple(method for method in methods if method.modality in targets)
    plan = Plan(
        data, fitted, targets, experiments, splits, identity(data, splits, **labels_identity(data, every))
    )
    folder = as_path(folder) / plan.default_dir("fit").name if in_subfolder else as_path(folder)
    with claim_run(folder, plan.settings, plan.code):
        results = {name: result for (name, _), result in fit_plan(plan, trainer_in(folder, progress)).items()}
        expected: dict[str, dict[str, Any]] = defaultdict(dict)
        for name, result in results.items():
            for system, predictions in result.scored["train"].items():
                expected[system][name] = expectation(predictions, subjects)
        model = split_model(plan, EVERYONE, results, dict(expected), notes)
        for parts in model.systems.values():
            parts()  # while the checkpoints are there
    return model, results
