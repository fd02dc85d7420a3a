"""The whole gait experiment as one call: corpus -> splits -> networks -> figures -> a run's folder."""

import dataclasses
import functools
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import jax
from jax.sharding import Mesh

from gaitav.errors import GaitavError
from gaitav.evaluation.splits import Split
from gaitav.gait.per_experiment import PerExperiment
from gaitav.gait.protocol import EXPERIMENTS, Protocol, check_splits, draw_splits, usable_corpus
from gaitav.gait.results import SplitResult, count_subjects, summarise_experiment
from gaitav.gait.waves import Execution, OnProgress, train_runs
from gaitav.io.fingerprint import fingerprint_value
from gaitav.io.recordings import Corpus, fingerprint_recordings
from gaitav.io.runs import claim_run, write_results
from gaitav.io.splits import SPLIT_COLUMNS, read_splits
from gaitav.io.tables import write_table
from gaitav.report.gait import gait_report
from gaitav.report.page import write_report

__all__ = ["Plan", "plan_experiment", "run_experiment"]


class Plan(NamedTuple):
    """Everything that decides a run's figures, checked, before any network is trained."""

    corpus: Corpus
    splits: Mapping[int, Split]
    method: PerExperiment
    protocol: Protocol

    @property
    def source(self) -> str:
        counts = f"{len(self.corpus.subjects)} subjects, {len(self.corpus.recordings)} recordings"
        return f"{self.corpus.description}: {counts}, {len(self.corpus.excluded)} left out."

    @property
    def settings(self) -> dict[str, Any]:
        return {
            "model": self.method.describe(),
            "experiments": self.protocol.experiments,
            "seeds": list(self.splits),
            "data_fingerprint": fingerprint_recordings(self.corpus.recordings),
            "splits_fingerprint": fingerprint_value(list(self.splits.values())),
        }


def plan_experiment(
    corpus: Corpus,
    seeds: Iterable[int] | None = None,
    method: PerExperiment | None = None,
    protocol: Protocol | None = None,
    splits_file: Path | str | None = None,
) -> Plan:
    """The defaults are the paper's.

    Args:
      corpus: from a builder's `corpus()`, or your own recordings.
      seeds: of the splits. By default 0 to 9, or all that `splits_file` holds.
      splits_file: a stored `splits.csv` to replay, instead of drawing splits.
    """
    method, protocol = method or PerExperiment(), protocol or Protocol()
    corpus = usable_corpus(corpus, protocol, method.recipe.window)
    if splits_file:
        splits = read_splits(Path(splits_file), [subject.id for subject in corpus.subjects])
        try:
            splits = splits if seeds is None else {seed: splits[seed] for seed in seeds}
        except KeyError as error:
            raise GaitavError(f"{splits_file} has no split {error}, only {list(splits)}") from None
    else:
        splits = draw_splits(corpus.subjects, range(10) if seeds is None else map(int, seeds), protocol)
    check_splits(corpus.subjects, splits, protocol)
    return Plan(corpus, splits, method, protocol)


def run_experiment(
    plan: Plan,
    out_dir: Path | str,
    mesh: Mesh | None = None,
    execution: Execution | None = None,
    on_progress: OnProgress = lambda done, total: None,
) -> dict[str, Any]:
    """Trains, or goes on training, in `out_dir`, writes all outputs there, and returns what `results.json` holds."""
    out_dir, settings = Path(out_dir), plan.settings
    with claim_run(out_dir, settings):
        _write_splits(out_dir, plan)
        train = functools.partial(
            train_runs, folder=out_dir / "networks", mesh=mesh, execution=execution, on_progress=on_progress
        )
        started = time.monotonic()
        scored = plan.method.fit_and_score(plan.corpus, plan.splits, plan.protocol.experiments, train)
        seconds = time.monotonic() - started
        _write_predictions(out_dir, plan.corpus, scored)
        devices = list(mesh.devices.flat) if mesh else jax.devices()
        results = {
            "config": {**settings, **dataclasses.asdict(plan.protocol)},
            "training": {
                "device_kind": devices[0].device_kind,
                "devices": len(devices),
                "steps": sum(len(result.progress.loss) for result in scored.values()),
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
                    EXPERIMENTS[name], [scored[name, seed] for seed in plan.splits], plan.method.recipe.epochs
                )
                for name in plan.protocol.experiments
            },
        }
        write_results(out_dir, results)
        write_report(out_dir, gait_report(results))
    return results


def _write_splits(out_dir: Path, plan: Plan) -> None:
    subjects = plan.corpus.subjects
    rows = (
        (name, seed, subject.id, split[subject.id])
        for name in plan.protocol.experiments
        for seed, split in plan.splits.items()
        for subject in subjects
        if EXPERIMENTS[name].includes(subject)
    )
    write_table(out_dir / "splits.csv", SPLIT_COLUMNS, rows)


def _write_predictions(out_dir: Path, corpus: Corpus, scored: Mapping[tuple[str, int], SplitResult]) -> None:
    names = [(recording.subject.id, recording.name) for recording in corpus.recordings]
    for file, level, columns in [
        ("predictions.csv", "recording", ("label", "probability")),
        ("window_predictions.csv", "window", ("start", "label", "probability")),
    ]:
        tested = {key: result.predictions["test"][level] for key, result in scored.items()}
        rows = (
            (*key, *names[number], *cells)
            for key, each in tested.items()
            for number, *cells in zip(
                each.recording, *(getattr(each, name).tolist() for name in columns), strict=True
            )
        )
        write_table(out_dir / file, ("experiment", "split", "subject", "recording", *columns), rows)
