"""The whole audio-visual experiment: corpus -> draws -> features -> systems -> figures -> a run's folder."""

import dataclasses
import itertools
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gaitav.audio_visual.conditions import Simulation, load_simulation
from gaitav.audio_visual.config import Config
from gaitav.audio_visual.features import compute_features
from gaitav.audio_visual.findings import check_findings
from gaitav.audio_visual.models import write_models
from gaitav.audio_visual.noise_sweep import sweep_noise
from gaitav.audio_visual.predict import Outcome, predict_draw
from gaitav.audio_visual.protocol import ROLES, Draw, check_corpus, conditions_of, draw_subjects
from gaitav.audio_visual.report import build_report
from gaitav.audio_visual.scores import all_draws, score
from gaitav.audio_visual.sessions import with_sessions
from gaitav.audio_visual.systems import SYSTEMS, needed_blocks, select_systems
from gaitav.devices import describe_devices
from gaitav.errors import GaitavError
from gaitav.io.paths import AnyPath, as_path
from gaitav.io.predictions import write_predictions
from gaitav.io.recordings import Corpus
from gaitav.io.runs import claim_run, write_flag_file, write_results
from gaitav.io.splits import SPLIT_COLUMNS
from gaitav.io.tables import write_table
from gaitav.progress import Stages, ignore_stages
from gaitav.report.page import write_report
from gaitav.svm import MAX_EXAMPLES, Grid

__all__ = ["Plan", "plan_experiment", "run_experiment"]

_INPUTS = {"audio": "voice", "visual": "face"}
_LEFT_OUT = dict.fromkeys(["truth", "predicted", "repeat"], "")  # columns that others imply here


class Plan(NamedTuple):
    """Everything that decides a run's figures, checked, before any feature is computed."""

    corpus: Corpus
    draws: Sequence[Draw]
    modalities: Sequence[str]  # "audio", "visual" or both
    systems: Sequence[str]
    grid: Grid
    simulation: Simulation | None

    @property
    def source(self) -> str:
        text = f"{self.corpus.description}. {len(self.corpus.subjects)} subjects."
        if self.simulation:
            noises, rooms = (
                ", ".join(Path(entry["file"]).stem for entry in entries) or "generated"
                for entries in self.simulation.files.values()
            )
            text += f" The degraded and adverse conditions are simulated (noise: {noises}; room: {rooms})."
        return text

    @property
    def settings(self) -> dict[str, Any]:
        return {
            "systems": list(self.systems),
            "grid": dataclasses.asdict(self.grid),
            "seeds": [draw.seed for draw in self.draws],
            "data_fingerprint": self.corpus.facts["fingerprint"],
            "simulation": self.simulation and {"seed": self.simulation.seed, **self.simulation.files},
        }


def plan_experiment(corpus: Corpus, seeds: Iterable[int] = (0,), config: Config | None = None) -> Plan:
    """The defaults run the paper's systems and `robust`.

    Args:
        corpus: from a builder's `corpus()`, from `read_manifest`, or your own recordings.
        seeds: one for each draw of subjects.
        config: the systems, the SVM's grid and the simulated conditions.
    """
    config, corpus = config or Config(), with_sessions(corpus)
    place = corpus.facts.get("place", corpus.description)
    check_corpus(corpus, place)
    draws = [draw_subjects(corpus.recordings, seed) for seed in sorted(set(map(int, seeds)))]
    if not draws:
        raise GaitavError("an experiment needs at least one seed")
    # More than half of the takes must have a modality, so that one stray video starts no face system.
    shares = {name: np.mean([key in r.inputs for r in corpus.recordings]) for name, key in _INPUTS.items()}
    modalities = [name for name, share in shares.items() if share > 0.5]
    systems = _runnable_systems(place, modalities, config.systems)
    grid = Grid(config.svm_costs, config.svm_gammas)
    return Plan(corpus, draws, modalities, systems, grid, _simulation(place, corpus, config))


def run_experiment(
    plan: Plan, out_dir: AnyPath | str, progress: Stages = ignore_stages, flag_file: str = ""
) -> dict[str, Any]:
    """Runs the plan, writes all outputs in `out_dir`, and returns what `results.json` holds."""
    out_dir, corpus = as_path(out_dir), plan.corpus
    with claim_run(out_dir, plan.settings):
        write_flag_file(out_dir, flag_file)
        with progress("Features", "file") as on_progress:
            needed = needed_blocks(plan.systems)
            features = compute_features(corpus.recordings, needed, plan.simulation, on_progress)
        with progress("Training", "system") as on_progress:
            done, total = itertools.count(1), len(plan.draws) * len(plan.systems)
            outcomes = [
                predict_draw(features, plan.systems, draw, plan.grid, lambda: on_progress(next(done), total))
                for draw in plan.draws
            ]
        scored = score(outcomes)
        sets = [("train", "controlled"), *itertools.product(ROLES[1:], features.conditions)]
        results = {
            "config": {**plan.settings, "max_training_examples": MAX_EXAMPLES},
            "training": describe_devices(),
            "data": {
                "source": plan.source,
                "fingerprint": corpus.facts["fingerprint"],
                "synthetic": corpus.synthetic,
                "modalities": plan.modalities,
                "conditions": features.conditions,
                "sets": [[features.sizes(draw, *each) for each in sets] for draw in plan.draws],
            },
            "findings": check_findings(scored["scores"]),
            **scored,
        }
        if plan.simulation and "robust_voice" in plan.systems:
            with progress("Noise levels", "file") as on_progress:
                results["noise_sweep"] = sweep_noise(corpus, plan.simulation, outcomes, on_progress)
        roles = (
            ("audio_visual", draw.seed, subject, role)
            for draw in plan.draws
            for role in ROLES
            for subject in getattr(draw, role)
        )
        write_table(out_dir / "splits.csv", SPLIT_COLUMNS, roles)
        table = {key: files._replace(extra={}) for key, files in all_draws(outcomes).items()}
        write_predictions(out_dir / "predictions.csv", table, _LEFT_OUT)
        write_models(out_dir, corpus, features, outcomes, table)
        write_report(out_dir, build_report(results, _face_pictures(outcomes[0])))
        write_results(out_dir, results)  # last, since it marks a finished run
    return results


def _runnable_systems(place: str, modalities: list[str], names: Sequence[str]) -> list[str]:
    wanted = select_systems(names)
    possible = [*modalities, "fusion"] if len(modalities) > 1 else modalities
    systems = [name for name in wanted if SYSTEMS[name].modality in possible]
    # Only "all" bends to the data: leaving out a system that was asked for by name would pass unseen.
    if not systems or (systems != wanted and wanted != list(SYSTEMS)):
        name = next(name for name in wanted if name not in systems)
        raise GaitavError(f"{place}: {name} needs {SYSTEMS[name].modality} data, which most recordings lack")
    return systems


def _simulation(place: str, corpus: Corpus, config: Config) -> Simulation | None:
    if conditions_of(corpus.recordings) == ["controlled"]:
        noises = config.noise_files or corpus.facts.get("noise_files", ())
        rooms = config.room_files or corpus.facts.get("room_files", ())
        return load_simulation(noises, rooms, config.degradation_seed)
    if config.noise_files or config.room_files or config.degradation_seed:
        raise GaitavError(
            f"{place} has its own conditions, so noise_files, room_files and degradation_seed do not apply"
        )
    return None


def _face_pictures(outcome: Outcome) -> dict[str, np.ndarray]:
    pictures = {}
    for name, shown in [("eigenfaces", 6), ("fisherfaces", 1)]:
        if name in outcome.projections:
            mean, components = outcome.projections[name]
            pictures["Mean face"] = mean
            for number, row in enumerate(components[:shown], start=1):
                pictures[f"Eigenface {number}" if shown > 1 else "Fisherface"] = row
    return pictures
