"""A sweep as one call: trials -> networks -> each split's winner on validation -> its test figures -> a folder."""

import json
import re
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from jax.sharding import Mesh

from gaitav.cluster import meet, process_number
from gaitav.errors import GaitavError
from gaitav.evaluation.metrics import summarise
from gaitav.evaluation.selection import METRICS, Merit, merit
from gaitav.io.fingerprint import fingerprint_value
from gaitav.io.paths import AnyPath, as_path
from gaitav.io.runs import claim_run, read_results, write_flag_file
from gaitav.io.tensorboard import write_scalars
from gaitav.progress import Stages, ignore_stages
from gaitav.report.sweep import sweep_report
from gaitav.study.fits import Result, Results, work_done
from gaitav.study.plan import Plan
from gaitav.study.run import Outputs, learning_curves, summarise_run, write_outputs, write_splits
from gaitav.study.trainers import fit_together, group_by_program
from gaitav.training.waves import Execution

__all__ = ["VALIDATION_SHARE", "Sweep", "Trial", "run_sweep", "sweep_of"]

VALIDATION_SHARE = 0.2


class Trial(NamedTuple):
    values: Mapping[str, Any]  # what sets it apart, for the report
    method: Any  # a `Method`, or one for each modality
    training_only: Any = None  # recordings; by default, the corpus's
    flag_file: str = ""


class Sweep(NamedTuple):
    """Checked trials on the same recordings and splits. A trial is named after its settings, data and splits."""

    trials: Mapping[str, Trial]
    plans: Mapping[str, Plan]
    select_by: str
    outputs: Outputs

    @property
    def first(self) -> Plan:
        return next(iter(self.plans.values()))

    @property
    def settings(self) -> dict[str, Any]:
        """What owns the folder. The trials are no part of it, so that there can be more."""
        shared = {
            name: value for name, value in self.first.identity.items() if name != "training_only_fingerprint"
        }
        return {"select_by": self.select_by, **shared}

    @property
    def code(self) -> dict[str, str]:
        kinds = {tuple(map(type, plan.methods)): plan for plan in self.plans.values()}
        return {kind: fingerprint for plan in kinds.values() for kind, fingerprint in plan.code.items()}

    @property
    def fixed(self) -> dict[str, Any]:
        """The model's settings that all trials share, and that none is told apart by."""
        first, *others = (plan.settings["model"] for plan in self.plans.values())
        varied = {name for trial in self.trials.values() for name in trial.values}
        return {
            name: value
            for name, value in first.items()
            if name not in varied and all(other.get(name) == value for other in others)
        }


def sweep_of(planned: list[tuple[Trial, Plan]], select_by: str, outputs: Outputs | None = None) -> Sweep:
    """Equal trials count once."""
    if select_by not in METRICS:
        raise GaitavError(f"select_by is {select_by!r}; choose from {', '.join(METRICS)}")
    if lacking := [
        seed for seed, split in planned[0][1].splits.items() if "validation" not in split.values()
    ]:
        raise GaitavError(
            f"split {lacking[0]} has no validation subjects to choose a winner by: give a validation_share, and no "
            "splits_file; the same seeds give the same test subjects"
        )
    named: dict[str, tuple[Trial, Plan]] = {}
    for trial, plan in planned:
        named.setdefault(fingerprint_value(plan.settings)[:10], (trial, plan))
    trials, plans = (
        {name: each[0] for name, each in named.items()},
        {name: each[1] for name, each in named.items()},
    )
    return Sweep(trials, plans, select_by, outputs or Outputs())


def run_sweep(
    sweep: Sweep,
    out_dir: AnyPath | str,
    mesh: Mesh | None = None,
    execution: Execution | None = None,
    progress: Stages = ignore_stages,
    flag_file: str = "",
) -> dict[str, Any]:
    """Trains what `out_dir` still lacks, writes all outputs there, and returns what `results.json` holds.

    `progress(stage, unit)` gives an `on_progress` for each compiled program. The rest is as in a run.
    """
    folder, summaries = as_path(out_dir), []
    best: dict[tuple[str, int], tuple[tuple[float, ...], str, Result]] = {}
    with claim_run(folder, sweep.settings, sweep.code):
        _refuse_shrinking(folder, sweep)
        write_flag_file(folder, flag_file)
        write_splits(folder, sweep.first)
        started = time.monotonic()
        for group in group_by_program(sweep.plans):
            for name, fitted in fit_together(group, folder / "trials", progress, mesh, execution):
                summary = {"name": name, "values": _plain(sweep.trials[name].values)}
                if isinstance(fitted, str):
                    summary["diverged"] = fitted
                else:
                    validated = {
                        key: each.scored["validation"] for key, each in fitted.items() if len(each.scored) > 1
                    }
                    merits = {
                        key: merit(views["recording"], sweep.select_by) for key, views in validated.items()
                    }
                    summary |= _summarise_trial(fitted, merits)
                    for key, (_, cost) in merits.items():
                        # The name settles full ties, so that the order of the trials does not.
                        if key not in best or (cost, name) < best[key][:2]:
                            best[key] = cost, name, _tested(fitted[key])
                _write_trial(folder, summary, sweep)
                summaries.append(summary)
        if not best:
            raise GaitavError(
                f"every trial diverged, so no figures are computed. The last, at {summary['diverged']}"
            )
        winners = {key: result for key, (*_, result) in best.items()}
        results = summarise_run(sweep.first, winners, mesh, time.monotonic() - started)
        _describe(results, sweep, summaries, {key: name for key, (_, name, _) in best.items()})
        won = [sweep.plans[name] for _, name, _ in best.values()]
        # The winners' cards name no single trial, and list the recordings that any of them trained on.
        plan = min(won, key=lambda plan: (all(each.storable for each in plan.methods), -len(plan.data.rows)))
        report = sweep.outputs._replace(
            report=lambda *given: sweep_report(given[0], sweep.outputs.report(*given))
        )
        write_outputs(folder, plan._replace(named=results["training"]["model"]), winners, results, report)
    return results


def _tested(result: Result) -> Result:
    """A winner's validation figures would flatter it. Winners may differ in their windows, so those go too."""
    return result._replace(
        scored={"test": {v: each for v, each in result.scored["test"].items() if v != "window"}}
    )


def _refuse_shrinking(folder: AnyPath, sweep: Sweep) -> None:
    if (folder / "results.json").exists():
        for trial in read_results(folder, verified=False)["sweep"]["trials"]:
            if trial["name"] not in sweep.trials:
                raise GaitavError(
                    f"{folder} holds the trial {trial['name']} ({_label(trial)}), which this sweep lacks or "
                    "runs with other settings: keep its trials and add to them, or name another --out_dir"
                )
    meet()  # before process 0 writes anything


def _summarise_trial(fitted: Results, merits: Mapping[tuple[str, int], Merit]) -> dict[str, Any]:
    """Trials are ranked by their classes, or if there are none, by their numbers."""
    by_task, by_seed, curves = (defaultdict[Any, list](list) for _ in range(3))
    classed = [key for key in merits if fitted[key].scored["test"]["recording"].target.classes]
    for task, seed in merits:
        by_task[task].append(merits[task, seed].value)
    for task, seed in classed or merits:
        by_seed[seed].append(merits[task, seed].value)
        curves[task] += [fit.progress for fit in fitted[task, seed].fits.values() if fit.progress]
    return {
        **work_done(fitted),
        "cost": np.mean([merits[key].cost for key in classed or merits], axis=0).tolist(),
        "overall": summarise([float(np.mean(values)) for values in by_seed.values()]),
        "validation": {task: summarise(values) for task, values in by_task.items()},
        "numbers": [task for task in by_task if task not in {name for name, _ in classed}],
        "learning": {task: _mean_curves(splits) for task, splits in curves.items() if splits},
    }


def _mean_curves(splits: list[Any]) -> dict[str, list]:
    curves = learning_curves(splits, 1)
    steps = np.ceil(curves.pop("epoch") * np.mean([len(split[0].loss) for split in splits])).astype(int)
    return {"step": steps.tolist(), **{name: np.mean(each, axis=0).tolist() for name, each in curves.items()}}


def _describe(
    results: dict[str, Any], sweep: Sweep, trials: list[dict], winners: Mapping[tuple[str, int], str]
) -> None:
    by_task: dict[str, dict[str, str]] = defaultdict(dict)
    for (task, seed), name in winners.items():
        by_task[task][str(seed)] = name
    ranked = sorted(trials, key=lambda trial: (trial.get("cost", [np.inf]), trial["name"]))
    results["sweep"] = {"select_by": sweep.select_by, "trials": ranked, "winners": dict(by_task)}
    results["config"] |= {"model": sweep.fixed, "code": sweep.code}
    names = dict.fromkeys(" + ".join(method.name for method in plan.methods) for plan in sweep.plans.values())
    results["training"] |= {
        name: sum(trial.get(name, 0) for trial in trials) for name in ("steps", "networks")
    }
    results["training"]["model"] = f"each split's winner among trials of {' and '.join(names)}"
    for experiment in results["experiments"].values():
        experiment.pop("learning", None)  # the trials have theirs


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
        yield f"validation_{'error' if task in trial['numbers'] else metric}/{task}", summary["mean"], 0


def _plain(values: Mapping[str, Any]) -> dict[str, Any]:
    """What JSON cannot hold, such as a module, is shown as its text."""
    return json.loads(json.dumps(dict(values), default=str), parse_constant=str)


def _label(trial: Mapping[str, Any]) -> str:
    return ",".join(f"{name}={value}" for name, value in trial["values"].items())
