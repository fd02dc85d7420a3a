"""A run as one call: a plan -> fits -> predictions -> figures -> a folder."""

import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from jax.sharding import Mesh

from gaitav.cluster import process_number
from gaitav.devices import describe_devices
from gaitav.evaluation.predictions import Key, Predictions, joined
from gaitav.evaluation.summary import summarise_experiment
from gaitav.io.paths import AnyPath, as_path
from gaitav.io.predictions import write_predictions
from gaitav.io.runs import claim_run, write_flag_file, write_results
from gaitav.io.splits import SPLIT_COLUMNS
from gaitav.io.tables import write_table
from gaitav.methods.stored import save_model, split_folder
from gaitav.parallel import run_mesh
from gaitav.progress import Stages, ignore_stages
from gaitav.report.page import Report, write_report
from gaitav.report.study import study_report
from gaitav.study.fits import Results, fit_plan, work_done
from gaitav.study.model_cards import answering, expectation, split_model
from gaitav.study.plan import Plan
from gaitav.study.stride_summary import summarise_strides
from gaitav.study.trainers import trainer_in
from gaitav.training.steps import Progress
from gaitav.training.waves import Execution

__all__ = [
    "Outputs",
    "Table",
    "learning_curves",
    "run_plan",
    "summarise_run",
    "write_outputs",
    "write_splits",
]

Table = Mapping[str, Mapping[str, Predictions]]  # the test subjects', by experiment and view
_CURVE_POINTS = 50


def _write_table(folder: AnyPath, table: Table) -> None:
    """Beside a fusion, a modality's own answers are the experiment "NAME (MODALITY)"."""
    rows: dict[Key, Predictions] = {
        (name if view == "recording" else f"{name} ({view})",): predictions
        for name, views in table.items()
        for view, predictions in views.items()
        if view != "window"
    }
    write_predictions(folder / "predictions.csv", rows)


class Outputs(NamedTuple):
    """What a paper writes in its own way."""

    report: Callable[[Mapping[str, Any], Table], Report] = study_report
    predictions: Callable[[AnyPath, Table], None] = _write_table


def run_plan(
    plan: Plan,
    out_dir: AnyPath | str,
    mesh: Mesh | None = None,
    execution: Execution | None = None,
    progress: Stages = ignore_stages,
    flag_file: str = "",
    outputs: Outputs | None = None,
) -> dict[str, Any]:
    """Trains, or goes on training, in `out_dir`, writes all outputs there, and returns what `results.json` holds.

    In a cluster, every process calls this and gets the results. `flag_file` is stored as `flags.txt`.
    """
    folder = as_path(out_dir)
    with claim_run(folder, plan.settings, plan.code):
        write_flag_file(folder, flag_file)
        write_splits(folder, plan)
        started = time.monotonic()
        fitted = fit_plan(plan, trainer_in(folder, progress, mesh, execution))
        results = summarise_run(plan, fitted, mesh, time.monotonic() - started)
        if strides := summarise_strides(plan, fitted):
            results["strides"] = strides
        write_outputs(folder, plan, fitted, results, outputs or Outputs())
    return results


def summarise_run(plan: Plan, fitted: Results, mesh: Mesh | None, seconds: float) -> dict[str, Any]:
    subjects = plan.corpus.groups
    tables, experiments = {role: _table(fitted, role) for role in ("test", "validation")}, {}
    for name, _, group, _ in (each for each in plan.experiments if each.name in tables["test"]):
        roles = {role: table[name] for role, table in tables.items() if name in table}
        experiments[name] = {"group": group, **summarise_experiment(roles, subjects)}
        fits = [
            fit
            for (key, _), each in fitted.items()
            if key == name
            for fit in each.fits.values()
            if fit.progress
        ]
        if fits:
            experiments[name]["learning"] = learning_curves([fit.progress for fit in fits], fits[0].epochs)
    refused = {name: why for result in fitted.values() for name, why in result.refused.items()}
    return {
        "config": {**plan.protocol, **plan.settings, "code": plan.code},
        "training": {
            "model": plan.title,
            **work_done(fitted),
            **describe_devices(list((mesh or run_mesh()).devices.flat)),
            "seconds": seconds,  # since the last resumption
        },
        "data": plan.data.summary(plan.identity["data_fingerprint"]) | {"refused": refused},
        "experiments": experiments,
    }


def learning_curves(splits: Sequence[Sequence[Progress]], epochs: int) -> dict[str, Any]:
    """Each split's loss and accuracy, averaged over its networks and over equal parts of their training."""
    points = min(_CURVE_POINTS, *(len(network.loss) for split in splits for network in split))

    def curve(values: np.ndarray) -> list[float]:
        return [float(part.mean()) for part in np.array_split(values, points)]

    curves = {
        name: [
            np.mean([curve(getattr(network, name)) for network in split], axis=0).tolist() for split in splits
        ]
        for name in Progress._fields
    }
    return {"epoch": (np.arange(points) + 0.5) / points * epochs, **curves}


def write_outputs(
    folder: AnyPath, plan: Plan, fitted: Results, results: Mapping[str, Any], outputs: Outputs
) -> None:
    """By process 0 alone. `results.json` marks a finished run, so it is absent while the others change."""
    if process_number():
        return
    (folder / "results.json").unlink(missing_ok=True)
    table = _table(fitted, "test")
    outputs.predictions(folder, table)
    if all(method.storable for method in plan.methods):
        _write_models(folder, plan, fitted, table)
    write_report(folder, outputs.report(results, table))
    write_results(folder, results)


def write_splits(folder: AnyPath, plan: Plan) -> None:
    if process_number():
        return
    subjects = plan.corpus.subjects
    ids = np.array([subject.id for subject in subjects])
    groups = {
        each.name: ids[each.includes(subjects)].tolist()
        for each in plan.experiments
        if each.network is not None
    }
    # A network that several experiments share trains on the others too.
    if any(method.joint for method in plan.methods) or any(each.network for each in plan.experiments):
        groups["(others)" if "others" in groups else "others"] = sorted(
            set(ids.tolist()).difference(*groups.values())
        )
    rows = (
        (name, seed, id, split[id])
        for name, group in groups.items()
        for seed, split in plan.splits.items()
        for id in group
        if id in split
    )
    write_table(folder / "splits.csv", SPLIT_COLUMNS, rows)


def _table(fitted: Results, role: str) -> Table:
    parts: dict[str, dict[str, list[Predictions]]] = {}
    for (name, _), result in fitted.items():
        for view, predictions in result.scored.get(role, {}).items():
            parts.setdefault(name, {}).setdefault(view, []).append(predictions)
    return {name: {view: joined(each) for view, each in views.items()} for name, views in parts.items()}


def _write_models(folder: AnyPath, plan: Plan, fitted: Results, table: Table) -> None:
    subjects, expected = plan.corpus.groups, dict[str, dict[str, Any]]()
    fused = "fusion" if len(plan.methods) > 1 else plan.methods[0].modality
    for target, experiment in answering([each for each in plan.experiments if each.name in table]).items():
        for view, predictions in table[experiment.name].items():
            if view != "window":
                system = fused if view == "recording" else view
                expected.setdefault(system, {})[target] = expectation(predictions, subjects)
    for split in plan.splits:
        if results := {name: result for (name, seed), result in fitted.items() if seed == split}:
            save_model(split_model(plan, split, results, expected), split_folder(folder, split))
