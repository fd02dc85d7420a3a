"""A sweep as one call: trials -> networks -> each split's winner on validation -> its test figures -> a folder."""

import dataclasses
import functools
import json
import re
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from jax.sharding import Mesh

from gaitav.cluster import meet, process_number
from gaitav.errors import GaitavError
from gaitav.evaluation.metrics import summarise
from gaitav.gait.experiment import Plan, plan_experiment, summarise_run, write_outputs, write_splits
from gaitav.gait.joint import Joint
from gaitav.gait.per_experiment import PerExperiment
from gaitav.gait.protocol import Protocol, usable_corpus
from gaitav.gait.results import Scored, learning_curves, summarise_calibration
from gaitav.gait.search import check_trial_count
from gaitav.gait.selection import METRICS, YEARS, Merit, Winners, validation_merits
from gaitav.gait.trials import fit_together, group_by_program
from gaitav.training.waves import Execution, attempt_runs
from gaitav.io.fingerprint import fingerprint_value
from gaitav.io.paths import AnyPath, as_path
from gaitav.io.recordings import Corpus, Recording
from gaitav.io.runs import claim_run, read_results, write_flag_file
from gaitav.io.tensorboard import write_scalars
from gaitav.progress import Stages, ignore_stages
from gaitav.report.sweep import sweep_report

__all__ = ["VALIDATION_SHARE", "Sweep", "Trial", "plan_sweep", "run_sweep"]

VALIDATION_SHARE = 0.2


class Trial(NamedTuple):
    values: Mapping[str, Any]  # what sets it apart, for the report
    method: PerExperiment | Joint
    training_only: Sequence[Recording] | None = None  # by default, the corpus's
    flag_file: str = ""


class Sweep(NamedTuple):
    """Checked trials on the same recordings and splits. A trial is named after all that decides its figures."""

    trials: Mapping[str, Trial]
    plans: Mapping[str, Plan]
    select_by: str

    @property
    def first(self) -> Plan:
        return next(iter(self.plans.values()))

    @property
    def settings(self) -> dict[str, Any]:
        """What owns the folder. The trials are no part of it, so that there can be more."""
        shared = ("experiments", "seeds", "data_fingerprint", "splits_fingerprint")
        settings = self.first.settings
        return {"select_by": self.select_by, **{name: settings[name] for name in shared}}

    @property
    def fixed(self) -> dict[str, Any]:
        """The model's settings that all trials share, and that none is told apart by."""
        first, *others = (plan.method.describe() for plan in self.plans.values())
        varied = {name for trial in self.trials.values() for name in trial.values}
        return {
            name: value
            for name, value in first.items()
            if name not in varied and all(other.get(name) == value for other in others)
        }


def plan_sweep(
    corpus: Corpus,
    trials: Sequence[Trial],
    seeds: Iterable[int] | None = None,
    protocol: Protocol | None = None,
    splits_file: AnyPath | str | None = None,
    select_by: str = "accuracy",
) -> Sweep:
    """As `plan_experiment`, but by default a fifth of the training subjects is held out. Equal trials count once."""
    protocol = protocol or Protocol(validation_share=VALIDATION_SHARE)
    if select_by not in METRICS:
        raise GaitavError(f"select_by is {select_by!r}; choose from {', '.join(METRICS)}")
    check_trial_count(len(trials))
    # A recording that is too short for one trial is left out of all.
    shortest = max(trial.method.shortest for trial in trials)
    corpus = usable_corpus(corpus, dataclasses.replace(protocol, shuffle_labels=False), shortest)
    seeds = None if seeds is None else list(seeds)
    named, plans = {}, {}
    # Checking and hashing the walks is slow, so trials of one method on the same walks share a plan.
    planned: dict[tuple[type, int], tuple[Plan, dict[str, Any]]] = {}
    for trial in trials:
        more = corpus.training_only if trial.training_only is None else trial.training_only
        if (kind := (type(trial.method), id(more))) not in planned:
            plan = plan_experiment(
                corpus._replace(training_only=more), seeds, trial.method, protocol, splits_file
            )
            _refuse_without_validation(plan)
            planned[kind] = plan, plan.settings
        plan, settings = planned[kind]
        if (name := fingerprint_value({**settings, "model": trial.method.describe()})[:10]) not in plans:
            named[name], plans[name] = trial, plan._replace(method=trial.method)
    return Sweep(named, plans, select_by)


def _refuse_without_validation(plan: Plan) -> None:
    if lacking := [seed for seed, split in plan.splits.items() if "validation" not in split.values()]:
        remedy = "give a validation_share"
        if plan.replayed:
            remedy = "the same seeds without splits_file give the same test subjects"
        raise GaitavError(f"split {lacking[0]} has no validation subjects to choose a winner by: {remedy}")


def run_sweep(
    sweep: Sweep,
    out_dir: AnyPath | str,
    mesh: Mesh | None = None,
    execution: Execution | None = None,
    progress: Stages = ignore_stages,
    flag_file: str = "",
) -> dict[str, Any]:
    """Trains what `out_dir` still lacks, writes all outputs there, and returns what `results.json` holds.

    `progress(stage, unit)` gives an `on_progress` for each compiled program. The rest is as in `run_experiment`.
    """
    folder, winners = as_path(out_dir), Winners()
    summaries: dict[str, dict[str, Any]] = {}
    with claim_run(folder, sweep.settings):
        _refuse_shrinking(folder, sweep)
        write_flag_file(folder, flag_file)
        write_splits(folder, sweep.first)
        started, groups = time.monotonic(), group_by_program(sweep.plans)
        for number, group in enumerate(groups, start=1):
            with progress(f"Program {number} of {len(groups)}", "step") as on_progress:
                attempt = functools.partial(
                    attempt_runs,
                    folder=folder / "trials",
                    mesh=mesh,
                    execution=execution,
                    on_progress=on_progress,
                )
                for name, scored in fit_together(group, attempt):
                    summary = summaries[name] = {"name": name, "values": _plain(sweep.trials[name].values)}
                    if isinstance(scored, str):
                        summary["diverged"] = scored
                    else:
                        merits = validation_merits(scored, sweep.select_by)
                        winners.offer(name, scored, merits)
                        summary |= _summarise_trial(scored, merits)
                        if scored.calibration:  # what `load_walker` needs
                            summary["model"] = group[name].method.describe()
                            summary["calibration"] = summarise_calibration(scored)
                    _write_trial(folder, summary, sweep)
        if not winners.names:
            raise GaitavError(
                f"every trial diverged, so no figures are computed. The last, at {summary['diverged']}"
            )
        best = winners.scored(*(sum(s.get(n, 0) for s in summaries.values()) for n in ("steps", "networks")))
        results = summarise_run(sweep.first, best, mesh, time.monotonic() - started)
        results["config"]["model"] = sweep.fixed
        names = dict.fromkeys(plan.method.title.partition(",")[0] for plan in sweep.plans.values())
        results["training"]["model"] = f"each split's winner among trials of {' and '.join(names)}"
        results["sweep"] = _summarise_sweep(sweep, summaries.values(), winners.names)
        write_outputs(folder, sweep.first.corpus, best, results, sweep_report)
    return results


def _refuse_shrinking(folder: AnyPath, sweep: Sweep) -> None:
    if (folder / "results.json").exists():
        for trial in read_results(folder)["sweep"]["trials"]:
            if trial["name"] not in sweep.trials:
                raise GaitavError(
                    f"{folder} holds the trial {trial['name']} ({_label(trial)}), which this sweep lacks or "
                    "runs with other settings: keep its trials and add to them, or name another --out_dir"
                )
    meet()  # before process 0 writes anything


def _summarise_trial(scored: Scored, merits: Mapping[tuple[str, int], Merit]) -> dict[str, Any]:
    by_task, by_seed, curves = defaultdict(list), defaultdict(list), defaultdict(list)
    for (task, seed), merit in merits.items():
        by_task[task].append(merit.value)
        if task != YEARS:
            by_seed[seed].append(merit.value)
            curves[task].append(scored.experiments[task, seed].progress)
    costs = [merit.cost for (task, _), merit in merits.items() if task != YEARS]
    return {
        "steps": scored.steps,
        "networks": scored.networks,
        "cost": np.mean(costs, axis=0).tolist(),
        "overall": summarise([float(np.mean(values)) for values in by_seed.values()]),
        "validation": {task: summarise(values) for task, values in by_task.items()},
        "learning": {task: _mean_curves(splits) for task, splits in curves.items()},
    }


def _mean_curves(splits: Sequence[Any]) -> dict[str, list]:
    curves = learning_curves(splits, 1)
    steps = np.ceil(curves.pop("epoch") * np.mean([len(split.loss) for split in splits])).astype(int)
    return {"step": steps.tolist(), **{name: np.mean(each, axis=0).tolist() for name, each in curves.items()}}


def _summarise_sweep(
    sweep: Sweep, trials: Iterable[dict[str, Any]], winners: Mapping[tuple[str, int], str]
) -> dict[str, Any]:
    by_task: dict[str, dict[str, str]] = defaultdict(dict)
    for (task, seed), name in winners.items():
        by_task[task][str(seed)] = name
    ranked = sorted(trials, key=lambda trial: (trial.get("cost", [np.inf]), trial["name"]))
    return {"select_by": sweep.select_by, "trials": ranked, "winners": dict(by_task)}


def _write_trial(folder: AnyPath, trial: Mapping[str, Any], sweep: Sweep) -> None:
    if process_number():
        return
    write_flag_file(folder / "trials" / trial["name"], sweep.trials[trial["name"]].flag_file)
    # TensorBoard names a run after its folder. The trial's name comes last, and tells if it is there already.
    if not list((folder / "tensorboard").glob(f"*{trial['name']}/*.gaitav")):
        label = re.sub(r"[^\w=,.+-]+", "_", _label(trial), flags=re.ASCII)[:150]
        kind = "SYNTHETIC," * sweep.first.corpus.synthetic
        write_scalars(
            folder / "tensorboard" / f"{kind}{label},{trial['name']}", _scalars(trial, sweep.select_by)
        )


def _scalars(trial: Mapping[str, Any], metric: str) -> Iterator[tuple[str, float, int]]:
    yield "diverged", float("diverged" in trial), 0
    for task, curves in trial.get("learning", {}).items():
        for measure in ("loss", "accuracy"):
            for value, step in zip(curves[measure], curves["step"], strict=True):
                yield f"train_{measure}/{task}", value, step
    for task, summary in trial.get("validation", {}).items():
        yield f"validation_{'error' if task == YEARS else metric}/{task}", summary["mean"], 0


def _plain(values: Mapping[str, Any]) -> dict[str, Any]:
    """What JSON cannot hold, such as a module, is shown as its text."""
    return json.loads(json.dumps(dict(values), default=str), parse_constant=str)


def _label(trial: Mapping[str, Any]) -> str:
    return ",".join(f"{name}={value}" for name, value in trial["values"].items())
