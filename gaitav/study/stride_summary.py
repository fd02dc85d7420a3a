"""What a run's report says of strides: whose walks are drawn, and how many of them its models judge again."""

import functools
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from gaitav.gait.strides import CHANNELS, Stride, aligned, find_stride
from gaitav.io.inertial import walk_fault
from gaitav.study.fits import Results, work_done
from gaitav.study.model_cards import answering
from gaitav.study.plan import Plan
from gaitav.study.stride_importance import Group, Judge, groups_of, mean_strides, measure_reliance

__all__ = ["summarise_strides"]

_MOST_SUBJECTS = 240
_WALKS, _FEWEST_WALKS = 36, 8  # that are judged: for all targets together, and for each
_SPLITS, _MOST_SPLITS = 2, 16  # more than two only where they test too few subjects
# A run under both only tries the pipeline out, and these figures would outlast its training.
_FEWEST_STEPS_EACH, _FEWEST_STEPS = 400, 2000


def summarise_strides(plan: Plan, fitted: Results) -> dict[str, Any]:
    """For `results.json`: by target, its groups' mean strides and, if the method trains networks, their reliance.

    It is empty unless the walks are one sensor's. Other methods get no reliance, as their answers may cost anything,
    and some are fitted anew when they are loaded.
    """
    method = next((each for each in plan.methods if each.modality == "gait"), None)
    if method is None or _is_trial(fitted) or not (strides := _strides(plan)):
        return {}
    ran = {name for (name, _), result in fitted.items() if "gait" in result.fits}
    experiments, targets = answering([each for each in plan.experiments if each.name in ran]), {}
    subjects, walks = plan.corpus.subjects, max(_WALKS // max(len(experiments), 1), _FEWEST_WALKS)
    systems: dict[int, Any] = {}  # by fit, so that one that serves several targets is loaded once
    for name, experiment in experiments.items():
        values = np.where(experiment.includes(subjects), experiment.target.values(subjects), np.nan)
        by_id = dict(zip((each.id for each in subjects), values.tolist(), strict=True))
        if not (groups := groups_of(experiment.target, by_id, strides)):
            continue
        judges = [
            Judge(systems.setdefault(id(fit), functools.cache(fit.system)), _tested(plan, split))
            for (key, split), result in fitted.items()
            if key == experiment.name and (fit := result.fits["gait"]).progress
        ]
        chosen = _enough(judges, groups, walks)
        targets[name] = {
            "experiment": experiment.name,
            "groups": mean_strides(groups),
            "reliance": measure_reliance(experiment.target, groups, chosen, walks, method.shortest),
        }
    return {"channels": list(CHANNELS), "targets": targets} if targets else {}


def _is_trial(fitted: Results) -> bool:
    work = work_done(fitted)
    return work["steps"] < min(_FEWEST_STEPS_EACH * work["networks"], _FEWEST_STEPS)


def _tested(plan: Plan, split: int) -> frozenset[str]:
    return frozenset(id for id, role in plan.splits[split].items() if role == "test")


def _strides(plan: Plan) -> dict[str, Stride]:
    """By subject, of their longest walk. Corpora may differ in the sensor's place, so only the most tested counts."""
    tested = frozenset().union(*(_tested(plan, split) for split in plan.splits))
    corpora = Counter(each.corpus for each in plan.corpus.subjects if each.id in tested)
    shown, walks = max(corpora, key=corpora.__getitem__, default=None), dict[str, list[np.ndarray]]()
    for (_, subject, signal), row in zip(plan.corpus.recordings, plan.data.rows, strict=False):
        # A method with features of its own keeps no walks of a file.
        own = row.features.get("gait", [np.asarray(signal)] if np.ndim(signal) == 2 else [])
        if own and subject.corpus == shown:
            walks.setdefault(subject.id, []).extend(own)
    ids = np.random.default_rng(0).permutation(sorted(walks))[:_MOST_SUBJECTS]  # ids may alternate in a label
    longest = {id: max(walks[id], key=len) for id in ids.tolist()}
    with threadpool_limits(1, "blas"):  # on matrices this small, threads treble the time
        found = {
            id: stride
            for id, walk in longest.items()
            if not walk_fault(walk) and (stride := find_stride(walk))
        }
    # Channels of another kind may pass for a sensor's now and then.
    return dict(zip(found, aligned(list(found.values())), strict=True)) if 2 * len(found) > len(ids) else {}


def _enough(judges: Sequence[Judge], groups: Sequence[Group], walks: int) -> list[Judge]:
    """Few judges, since each must be loaded: those that test a subject whom some group still needs."""
    chosen, tested = list(judges[:_SPLITS]), set[str]().union(*(each.tested for each in judges[:_SPLITS]))
    for judge in judges[_SPLITS:]:
        short = [each.strides for each in groups if len(tested & each.strides.keys()) < walks // len(groups)]
        if len(chosen) < _MOST_SPLITS and any((judge.tested - tested) & each.keys() for each in short):
            chosen.append(judge)
            tested |= judge.tested
    return chosen
