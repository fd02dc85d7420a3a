"""The whole gait experiment as one call: corpus -> splits -> networks -> figures -> a run's folder."""

import dataclasses
import functools
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from jax.sharding import Mesh

from gaitav.cluster import process_number
from gaitav.errors import GaitavError
from gaitav.evaluation.splits import Split
from gaitav.gait.joint import Joint
from gaitav.gait.per_experiment import PerExperiment
from gaitav.gait.protocol import EXPERIMENTS, Protocol, check_splits, draw_splits, usable_corpus
from gaitav.gait.results import (
    Scored,
    count_subjects,
    summarise_ages,
    summarise_calibration,
    summarise_experiment,
)
from gaitav.training.waves import Execution, train_runs
from gaitav.io.fingerprint import fingerprint_value
from gaitav.io.paths import AnyPath, as_path
from gaitav.io.recordings import Corpus, fingerprint_recordings
from gaitav.io.runs import claim_run, write_flag_file, write_results
from gaitav.io.splits import SPLIT_COLUMNS, read_splits
from gaitav.io.tables import write_table
from gaitav.parallel import run_mesh
from gaitav.progress import OnProgress, ignore_progress
from gaitav.report.gait import gait_report
from gaitav.report.page import Report, write_report

__all__ = ["Plan", "plan_experiment", "run_experiment", "summarise_run", "write_outputs", "write_splits"]


class Plan(NamedTuple):
    """Everything that decides a run's figures, checked, before any network is trained."""

    corpus: Corpus
    splits: Mapping[int, Split]
    method: PerExperiment | Joint
    protocol: Protocol
    replayed: bool = False  # the splits come from a file, not from the protocol's shares

    @property
    def source(self) -> str:
        counts = f"{len(self.corpus.subjects)} subjects, {len(self.corpus.recordings)} recordings"
        source = f"{self.corpus.description}: {counts}, {len(self.corpus.excluded)} left out."
        more = f" {len(self.corpus.training_only)} more walks serve for training only, where their subject trains."
        return source + (more if self.corpus.training_only else "")

    @property
    def settings(self) -> dict[str, Any]:
        return {
            "model": self.method.describe(),
            "experiments": self.protocol.experiments,
            "seeds": list(self.splits),
            "data_fingerprint": fingerprint_recordings(self.corpus.recordings),
            "training_only_fingerprint": fingerprint_recordings(self.corpus.training_only),
            "splits_fingerprint": fingerprint_value(list(self.splits.values())),
        }


def plan_experiment(
    corpus: Corpus,
    seeds: Iterable[int] | None = None,
    method: PerExperiment | Joint | None = None,
    protocol: Protocol | None = None,
    splits_file: AnyPath | str | None = None,
) -> Plan:
    """The defaults are the paper's.

    Args:
      corpus: from a builder's `corpus()`, or your own recordings.
      seeds: of the splits. By default 0 to 9, or all that `splits_file` holds.
      splits_file: a stored `splits.csv` to replay, instead of drawing splits.
    """
    method, protocol = method or PerExperiment(), protocol or Protocol()
    if isinstance(method, PerExperiment):  # the paper trains on the kind of walk that it tests on
        corpus = corpus._replace(training_only=())
    corpus = usable_corpus(corpus, protocol, method.shortest)
    if splits_file:
        splits = read_splits(as_path(splits_file), [subject.id for subject in corpus.subjects])
        try:
            splits = splits if seeds is None else {seed: splits[seed] for seed in seeds}
        except KeyError as error:
            raise GaitavError(f"{splits_file} has no split {error}, only {list(splits)}") from None
    else:
        splits = draw_splits(corpus.subjects, range(10) if seeds is None else map(int, seeds), protocol)
    check_splits(corpus.subjects, splits, protocol)
    return Plan(corpus, splits, method, protocol, bool(splits_file))


def run_experiment(
    plan: Plan,
    out_dir: AnyPath | str,
    mesh: Mesh | None = None,
    execution: Execution | None = None,
    on_progress: OnProgress = ignore_progress,
    flag_file: str = "",
) -> dict[str, Any]:
    """Trains, or goes on training, in `out_dir`, writes all outputs there, and returns what `results.json` holds.

    In a cluster, every process calls this and gets the results. `flag_file` is stored as `flags.txt`.
    """
    folder = as_path(out_dir)
    with claim_run(folder, plan.settings):
        write_flag_file(folder, flag_file)
        write_splits(folder, plan)
        train = functools.partial(
            train_runs, folder=folder / "networks", mesh=mesh, execution=execution, on_progress=on_progress
        )
        started = time.monotonic()
        scored = plan.method.fit_and_score(plan.corpus, plan.splits, plan.protocol.experiments, train)
        results = summarise_run(plan, scored, mesh, time.monotonic() - started)
        write_outputs(folder, plan.corpus, scored, results, gait_report)
    return results


def summarise_run(plan: Plan, scored: Scored, mesh: Mesh | None, seconds: float) -> dict[str, Any]:
    settings, devices = plan.settings, list((mesh or run_mesh()).devices.flat)
    subjects = [recording.subject for recording in plan.corpus.recordings]
    unused = dict.fromkeys(["train_share", "validation_share"]) if plan.replayed else {}
    results: dict[str, Any] = {
        "config": {**settings, **dataclasses.asdict(plan.protocol), **unused},
        "training": {
            "model": plan.method.title,
            "networks": scored.networks,
            "device_kind": devices[0].device_kind,
            "devices": len(devices),
            "processes": len({device.process_index for device in devices}),
            "steps": scored.steps,
            "seconds": seconds,  # since the last resumption
        },
        "data": {
            "source": plan.source,
            "synthetic": plan.corpus.synthetic,
            "fingerprint": settings["data_fingerprint"],
            "subjects": count_subjects(plan.corpus.subjects),
            "excluded": plan.corpus.excluded,
        },
        "experiments": {
            name: summarise_experiment(
                EXPERIMENTS[name], [scored.experiments[name, seed] for seed in plan.splits], subjects
            )
            for name in plan.protocol.experiments
        },
    }
    if scored.ages:
        results["years"] = summarise_ages(list(scored.ages.values()), subjects)
    if scored.calibration:
        results["calibration"] = summarise_calibration(scored)
    return results


def write_outputs(
    out_dir: AnyPath,
    corpus: Corpus,
    scored: Scored,
    results: Mapping[str, Any],
    report: Callable[[Mapping[str, Any]], Report],
) -> None:
    """By process 0 alone. `results.json` marks a finished run, so it is absent while the others change."""
    if process_number():
        return
    (out_dir / "results.json").unlink(missing_ok=True)
    _write_predictions(out_dir, corpus, scored)
    write_report(out_dir, report(results))
    write_results(out_dir, results)


def write_splits(out_dir: AnyPath, plan: Plan) -> None:
    if process_number():
        return
    subjects = plan.corpus.subjects
    groups = {name: list(filter(EXPERIMENTS[name].includes, subjects)) for name in plan.protocol.experiments}
    if isinstance(plan.method, Joint):  # it also trains on subjects whom no experiment tests
        groups["others"] = sorted(set(subjects).difference(*groups.values()))
    rows = (
        (name, seed, subject.id, split[subject.id])
        for name, group in groups.items()
        for seed, split in plan.splits.items()
        for subject in group
        if subject.id in split
    )
    write_table(out_dir / "splits.csv", SPLIT_COLUMNS, rows)


def _write_predictions(out_dir: AnyPath, corpus: Corpus, scored: Scored) -> None:
    def write(file: str, keys: Sequence[str], tables: Mapping[tuple, Any], columns: Sequence[str]) -> None:
        rows = (
            (*key, corpus.recordings[number].subject.id, corpus.recordings[number].name, *cells)
            for key, table in tables.items()
            for number, *cells in zip(
                *(getattr(table, c).tolist() for c in ("recording", *columns)), strict=True
            )
        )
        if tables:
            write_table(out_dir / file, (*keys, "subject", "recording", *columns), rows)
        else:  # an earlier winner of a sweep may have written it
            (out_dir / file).unlink(missing_ok=True)

    tested = {key: result.predictions["test"] for key, result in scored.experiments.items()}
    for file, level, columns in [
        ("predictions.csv", "recording", ("label", "probability")),
        ("window_predictions.csv", "window", ("start", "label", "probability")),
    ]:
        write(
            file,
            ("experiment", "split"),
            {key: each[level] for key, each in tested.items() if level in each},
            columns,
        )
    write(
        "ages.csv",
        ("split",),
        {(seed,): each["test"] for seed, each in scored.ages.items()},
        ("age", "predicted"),
    )
