"""Fits a plan's methods on its splits, and fuses their answers."""

import functools
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from gaitav.evaluation.predictions import Predictions
from gaitav.fusion import fuse_answers, tune_answer_weights
from gaitav.methods.base import Fit, Method, Task, Trainer
from gaitav.methods.domain import Domain
from gaitav.study.domains import guarded_fit, split_domain
from gaitav.study.plan import Experiment, Plan

__all__ = ["EVERYONE", "Result", "Results", "fit_plan", "work_done"]

EVERYONE = -1  # the split of a model that trains on all subjects


class Result(NamedTuple):
    """One experiment on one split."""

    # By role, then by view: "recording", "window" or, beside a fusion, a modality. Training rows are held-out ones.
    scored: dict[str, dict[str, Predictions]]
    fits: dict[str, Fit]  # by modality
    weights: dict[str, float]
    domains: Mapping[str, Domain] = {}  # by modality
    refused: Mapping[str, str] = {}  # by a recording's name, why


Results = Mapping[tuple[str, int], Result]  # by experiment and split


def fit_plan(plan: Plan, trainer: Trainer) -> Results:
    subjects = [recording.subject for recording in plan.data.recordings]
    ids, names = (
        np.array(each) for each in zip(*((r.subject.id, r.name) for r in plan.data.recordings), strict=True)
    )
    judged = np.arange(len(ids)) < len(plan.corpus.recordings)
    # Subjects of another corpus have no role, and always train.
    others = np.where(np.isin(ids, ids[judged]), "", "train")
    roles = {
        n: np.array([split.get(*pair) for pair in zip(ids, others, strict=True)])
        for n, split in plan.splits.items()
    }
    fitted: dict[tuple[str, int], dict[str, tuple[Fit, np.ndarray]]] = defaultdict(dict)
    domains: dict[int, dict[str, Domain]] = defaultdict(dict)
    refused: dict[int, dict[str, str]] = defaultdict(dict)
    for method in plan.methods:
        examples, rows = plan.data.examples(method)
        needed = dict(_tasks(plan, method, rows, roles, judged))
        tasks = {task.name: task for task in needed.values()}
        fits = dict(zip(tasks, method.fit(examples, list(tasks.values()), trainer), strict=True))
        for split, role in roles.items():
            domain, verdicts = split_domain(plan, method, rows, role[rows])
            domains[split][method.modality] = domain
            if plan.guard == "refuse":
                refused[split] |= {
                    str(names[n]): v.refusal for n, v in zip(rows, verdicts, strict=True) if v.refusal
                }
            for name in (
                {task.name for (_, number), task in needed.items() if number == split} if plan.guard else ()
            ):
                fits[name] = guarded_fit(fits[name], tasks[name].targets, verdicts, plan.guard == "widen")
        for key, task in needed.items():
            fitted[key][method.modality] = fits[task.name], rows
    results, unset = {}, np.zeros(len(ids), int)
    offers = {m: np.array([m in row.offered for row in plan.data.rows]) for m in plan.targets}
    for experiment in plan.experiments:
        truth, included = experiment.target.values(subjects), experiment.includes(subjects) & judged
        for place, (split, role) in enumerate(roles.items()):
            if (fits_of := fitted.get((experiment.name, split))) is None:
                continue
            trained = truth[included & (role == "train")]
            median = np.median(trained) if len(trained) and not experiment.target.classes else np.nan
            tested, everyone = (len(set(ids[rows])) for rows in (included & (role == "test"), included))
            repeat = split if plan.folds == 1 else place // plan.folds
            columns = unset + split, unset + repeat, ids, names, truth, unset, unset + median
            blank = Predictions(experiment.target, tested / max(everyone - tested, 1), *columns)
            # A row without a modality is no miss of that modality.
            taking_part = {modality: np.where(included & offers[modality], role, "") for modality in fits_of}
            result = _result(blank, fits_of, taking_part, len(plan.methods) > 1)
            if "test" in result.scored or split == EVERYONE:
                results[experiment.name, split] = result._replace(
                    domains=domains[split], refused=refused[split]
                )
    return results


def work_done(results: Results) -> dict[str, int]:
    fits = {id(fit): fit for result in results.values() for fit in result.fits.values()}
    networks = [network for fit in fits.values() for network in fit.progress]
    return {"networks": len(networks), "steps": sum(len(network.loss) for network in networks)}


def _tasks(
    plan: Plan, method: Method, rows: np.ndarray, roles: Mapping[int, np.ndarray], judged: np.ndarray
) -> Iterator[tuple[tuple[str, int], Task]]:
    targets, subjects = (
        plan.targets[method.modality],
        [recording.subject for recording in plan.data.recordings],
    )
    for experiment in plan.experiments:
        if experiment.target not in targets or (experiment.network is None and not method.joint):
            continue
        members, folder = np.ones(len(judged), bool), ""
        if not method.joint:
            learner = Experiment(experiment.network, experiment.target) if experiment.network else experiment
            members, folder = learner.includes(subjects) & judged, re.sub(r"[^\w@-]", "_", learner.name) + "/"
        for split, role in roles.items():
            name = folder + ("everyone" if split == EVERYONE else f"split_{split}")
            train, scored = members & (role == "train"), members & judged & (role != "train")
            hold_out = split == EVERYONE or len(plan.methods) > 1
            learned = targets if method.joint else (experiment.target,)
            yield (experiment.name, split), Task(name, learned, train[rows], scored[rows], hold_out)


def _result(
    blank: Predictions,
    fits: Mapping[str, tuple[Fit, np.ndarray]],
    own_roles: Mapping[str, np.ndarray],
    fused: bool,
) -> Result:
    target, roles = blank.target, functools.reduce(lambda a, b: np.where(a == "", b, a), own_roles.values())
    apart = np.full((len(fits), len(roles), target.width), np.nan)
    for answers, (fit, rows) in zip(apart, fits.values(), strict=True):
        answers[rows] = fit.answers[target.name]
    weights, held_out = _held_out_fusion(blank, apart, roles == "train")
    views = {"recording": blank._replace(answers=fuse_answers(apart, weights, bool(target.classes)))}
    each = {modality: blank._replace(answers=answers) for modality, answers in zip(fits, apart, strict=True)}
    scored = {
        role: {
            name: view.take(part)
            for name, view in (views | each if fused else views).items()
            if (part := own_roles.get(name, roles) == role).any()
        }
        for role in ("test", "validation")
        if role in roles
    }
    (fit, rows), *_ = fits.values()
    if fit.windows and not fused:
        owners, starts, answers = fit.windows
        windows = blank.take(rows[owners])._replace(answers=answers, extra={"start": starts})
        for role, by_view in scored.items():
            by_view["window"] = windows.take(roles[rows[owners]] == role)
    if not scored:
        answered = {
            name: view.take((roles == "train") & ~np.isnan(view.answers[:, 0])) for name, view in each.items()
        }
        scored["train"] = {name: view for name, view in (answered | held_out).items() if len(view.truth)}
    return Result(
        scored, {name: fit for name, (fit, _) in fits.items()}, dict(zip(fits, weights, strict=True))
    )


def _held_out_fusion(
    blank: Predictions, apart: np.ndarray, train: np.ndarray
) -> tuple[tuple[float, ...], dict[str, Predictions]]:
    """The modalities' weights, tuned on training subjects with held-out answers from several, and what they give.

    A subject's files are paired in the order of their rows, whether or not they share one.
    """
    equal, classes = (1.0,) * len(apart), bool(blank.target.classes)
    files: dict[str, list[list[int]]] = defaultdict(lambda: [[] for _ in apart])
    for modality, row in zip(
        *np.nonzero(train[None] & ~np.isnan(apart[..., 0]) & (len(apart) > 1)), strict=True
    ):
        files[blank.subject[row]][modality].append(row)
    pairs = [
        [rows[take % len(rows)] if rows else -1 for rows in lists]
        for lists in files.values()
        if sum(map(bool, lists)) > 1
        for take in range(max(map(len, lists)))
    ]
    rows = np.array(pairs, int).reshape(-1, len(apart)).T
    paired = blank.take(rows.max(axis=0))
    if len(people := sorted(set(paired.subject))) < 2:
        return equal, {}
    answers = np.where(rows[..., None] < 0, np.nan, np.take_along_axis(apart, rows[..., None], axis=1))
    fused, first_half = np.empty(answers.shape[1:]), np.isin(paired.subject, people[::2])
    for half in (first_half, ~first_half):  # no subject is scored with weights that it helped to tune
        weights = tune_answer_weights(answers[:, ~half], paired.truth[~half]) if classes else equal
        fused[half] = fuse_answers(answers[:, half], weights, classes)
    paired = paired._replace(answers=fused, recording=np.arange(len(fused)).astype(str))
    return tune_answer_weights(answers, paired.truth) if classes else equal, {"fusion": paired}
