"""The whole audio-visual experiment: corpus -> draws -> features -> systems -> figures -> a run's folder."""

import dataclasses
import itertools
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gaitav.audio_visual.conditions import Simulation, load_simulation, needs_simulation, takes
from gaitav.audio_visual.config import Config
from gaitav.audio_visual.features import compute_features
from gaitav.audio_visual.findings import check_findings
from gaitav.audio_visual.noise_sweep import sweep_noise
from gaitav.audio_visual.predict import Outcome, conditions_of, predict_draw
from gaitav.audio_visual.protocol import ROLES, Draw, check_corpus, draw_subjects
from gaitav.audio_visual.scores import PREDICTION_COLUMNS, prediction_rows, score, set_sizes
from gaitav.audio_visual.systems import SYSTEMS, needed_blocks, select_systems
from gaitav.audio_visual.unknown import score_unknown
from gaitav.errors import GaitavError
from gaitav.io.paths import AnyPath, as_path
from gaitav.io.runs import claim_run, write_flag_file, write_results
from gaitav.io.splits import SPLIT_COLUMNS
from gaitav.io.tables import write_table
from gaitav.io.takes import Corpus
from gaitav.progress import Stages, ignore_stages
from gaitav.audio_visual.report import build_report
from gaitav.report.page import write_report
from gaitav.svm import MAX_EXAMPLES, Grid

__all__ = ["Plan", "plan_experiment", "run_experiment"]


class Plan(NamedTuple):
    """Everything that decides a run's figures, checked, before any recording is decoded."""

    corpus: Corpus
    draws: Sequence[Draw]
    systems: Sequence[str]
    grid: Grid
    simulation: Simulation | None

    @property
    def source(self) -> str:
        text = f"{self.corpus.description} {len({r.subject for r in self.corpus.recordings})} subjects."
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
            "data_fingerprint": self.corpus.fingerprint,
            "simulation": self.simulation and {"seed": self.simulation.seed, **self.simulation.files},
        }


def plan_experiment(corpus: Corpus, seeds: Iterable[int] = (0,), config: Config | None = None) -> Plan:
    """The defaults run the paper's systems and `robust`.

    Args:
        corpus: from a builder's `corpus()`, or your own recordings.
        seeds: one for each draw of subjects.
        config: the systems, the SVM's grid and the simulated conditions.
    """
    config = config or Config()
    check_corpus(corpus)
    draws = [
        draw_subjects(corpus.recordings, seed, corpus.disjoint) for seed in dict.fromkeys(map(int, seeds))
    ]
    if not draws:
        raise GaitavError("an experiment needs at least one seed")
    systems = _runnable_systems(corpus, config.systems)
    return Plan(
        corpus, draws, systems, Grid(config.svm_costs, config.svm_gammas), _simulation(corpus, config)
    )


def run_experiment(
    plan: Plan,
    out_dir: AnyPath | str,
    progress: Stages = ignore_stages,
    flag_file: str = "",
) -> dict[str, Any]:
    """Runs the plan, writes all outputs in `out_dir`, and returns what `results.json` holds."""
    out_dir, corpus = as_path(out_dir), plan.corpus
    with claim_run(out_dir, plan.settings):
        write_flag_file(out_dir, flag_file)
        files = sum(3 if plan.simulation and r.session == "test" else 1 for r in corpus.recordings)
        with progress("Features", "file") as on_progress:
            features = compute_features(
                takes(corpus, plan.simulation), needed_blocks(plan.systems), lambda n: on_progress(n, files)
            )
        with progress("Training", "system") as on_progress:
            done, total = itertools.count(1), len(plan.draws) * len(plan.systems)
            outcomes = [
                predict_draw(features, plan.systems, draw, plan.grid, lambda: on_progress(next(done), total))
                for draw in plan.draws
            ]
        scores = score(features, outcomes)
        results = {
            "config": {**plan.settings, "max_training_examples": MAX_EXAMPLES},
            "data": {
                "source": plan.source,
                "fingerprint": corpus.fingerprint,
                "modalities": corpus.modalities,
                "conditions": conditions_of(features),
                "sets": [set_sizes(features, draw) for draw in plan.draws],
            },
            "findings": check_findings(scores),
            "scores": scores,
            "unknown_subjects": score_unknown(features, outcomes),
        }
        if plan.simulation and "robust_voice" in plan.systems:
            with progress("Noise levels", "file") as on_progress:
                results["noise_sweep"] = sweep_noise(corpus, plan.simulation, features, outcomes, on_progress)
        roles = (
            ("audio_visual", draw.seed, subject, role)
            for draw in plan.draws
            for role in ROLES
            for subject in getattr(draw, role)
        )
        write_table(out_dir / "splits.csv", SPLIT_COLUMNS, roles)
        write_table(out_dir / "predictions.csv", PREDICTION_COLUMNS, prediction_rows(features, outcomes))
        write_report(out_dir, build_report(results, _face_pictures(outcomes[0])))
        write_results(out_dir, results)  # last, since it marks a finished run
    return results


def _runnable_systems(corpus: Corpus, names: Sequence[str]) -> list[str]:
    wanted = select_systems(names)
    possible = [*corpus.modalities, "fusion"] if len(corpus.modalities) > 1 else corpus.modalities
    systems = [name for name in wanted if SYSTEMS[name].modality in possible]
    # Only "all" bends to the data: leaving out a system that was asked for by name would pass unseen.
    if not systems or (systems != wanted and wanted != list(SYSTEMS)):
        name = next(name for name in wanted if name not in systems)
        raise GaitavError(
            f"{corpus.name}: {name} needs {SYSTEMS[name].modality} data, which most recordings lack"
        )
    return systems


def _simulation(corpus: Corpus, config: Config) -> Simulation | None:
    if needs_simulation(corpus):
        noises, rooms = config.noise_files or corpus.noise_files, config.room_files or corpus.room_files
        return load_simulation(noises, rooms, config.degradation_seed)
    if config.noise_files or config.room_files or config.degradation_seed:
        raise GaitavError(
            f"{corpus.name} has its own conditions, so noise_files, room_files and degradation_seed do not apply"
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
