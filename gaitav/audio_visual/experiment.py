"""The whole audio-visual experiment as one call."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from gaitav.audio_visual.conditions import Simulation, load_simulation, needs_simulation, takes
from gaitav.audio_visual.config import Config
from gaitav.audio_visual.features import compute_features
from gaitav.audio_visual.findings import check_findings
from gaitav.audio_visual.predict import Outcome, conditions_of, predict_draw
from gaitav.audio_visual.protocol import ROLES, check_corpus, draw_subjects
from gaitav.audio_visual.scores import PREDICTION_COLUMNS, prediction_rows, score, set_sizes
from gaitav.audio_visual.systems import SYSTEMS, SvmSystem, select_systems
from gaitav.errors import GaitavError
from gaitav.io.fingerprint import fingerprint_files
from gaitav.io.recordings import Corpus
from gaitav.io.runs import claim_run, default_run_dir, write_results
from gaitav.io.tables import write_table
from gaitav.report.audio_visual import build_report
from gaitav.report.page import write_report
from gaitav.svm import MAX_EXAMPLES, Grid

__all__ = ["Run", "run_experiment"]

_KIND = "audio_visual"


class Run(NamedTuple):
    folder: Path
    results: dict[str, Any]  # as in results.json


def _runnable_systems(corpus: Corpus, names: Sequence[str]) -> list[str]:
    wanted = select_systems(names)
    systems = [name for name in wanted if SYSTEMS[name].modality in corpus.modalities]
    # Leaving out a system that was asked for by name would pass unseen.
    if not systems or (systems != wanted and wanted != list(SYSTEMS)):
        name = next(name for name in wanted if name not in systems)
        raise GaitavError(
            f"{corpus.name}: {name} needs {SYSTEMS[name].modality} data, which most recordings lack"
        )
    return systems


def _simulation(corpus: Corpus, config: Config) -> tuple[Simulation | None, dict[str, Any] | None]:
    """The simulation that the corpus needs, if any, and the record of the files behind it."""
    if not needs_simulation(corpus):
        if config.noise_files or config.room_files:
            raise GaitavError(
                f"{corpus.name} has its own conditions, so noise_files and room_files do not apply"
            )
        return None, None
    noises = [Path(name).expanduser() for name in config.noise_files or corpus.noise_files]
    rooms = [Path(name).expanduser() for name in config.room_files or corpus.room_files]
    simulation = load_simulation(noises, rooms, config.degradation_seed)
    return simulation, {
        kind: [{"file": path.name, "fingerprint": fingerprint_files([path])} for path in paths]
        for kind, paths in [("noises", noises), ("rooms", rooms)]
    }


def _source(corpus: Corpus, simulated: dict[str, Any] | None) -> str:
    """The line under every table and figure."""
    text = f"{corpus.description} {len({r.subject for r in corpus.recordings})} subjects."
    if simulated:
        noises, rooms = (
            ", ".join(Path(entry["file"]).stem for entry in simulated[kind]) or "generated"
            for kind in ("noises", "rooms")
        )
        text += f" The degraded and adverse conditions are simulated (noise: {noises}; room: {rooms})."
    return text


def _face_pictures(outcome: Outcome) -> dict[str, np.ndarray]:
    pictures = {}
    for name, shown in [("eigenfaces", 6), ("fisherfaces", 1)]:
        if name in outcome.projections:
            mean, components = outcome.projections[name]
            pictures["Mean face"] = mean
            for number, row in enumerate(components[:shown], start=1):
                pictures[f"Eigenface {number}" if shown > 1 else "Fisherface"] = row
    return pictures


def run_experiment(
    corpus: Corpus,
    config: Config = Config(),  # noqa: B008
    seeds: Sequence[int] = (0,),
    out_dir: str | Path | None = None,
) -> Run:
    """Runs the systems on a draw of subjects for each seed, and writes the run's folder.

    Args:
        corpus: from a builder, as `gaitav_datasets.ravdess.Ravdess(source_dir=...).corpus()`.
        config: the systems, the SVM's grid and the simulated conditions.
        seeds: one for each draw.
        out_dir: by default a folder in `runs/` that is named after the settings.
    """
    if not seeds or len(set(seeds)) < len(seeds):
        raise GaitavError(f"seeds must be one or more different numbers, not {list(seeds)}")
    check_corpus(corpus)
    systems = _runnable_systems(corpus, config.systems)
    grid = Grid(config.svm_costs, config.svm_gammas)
    simulation, simulated = _simulation(corpus, config)
    settings = {
        "kind": _KIND,
        "seeds": list(seeds),
        "data": {"fingerprint": corpus.fingerprint, "simulated": simulated},
        # The files count by their content, above, and not by where they lie.
        "config": {k: v for k, v in dataclasses.asdict(config).items() if not k.endswith("_files")}
        | {"systems": systems},
    }
    folder = Path(out_dir).expanduser() if out_dir else default_run_dir(_KIND, settings)
    with claim_run(folder, settings):
        blocks = {
            block for name in systems if isinstance(s := SYSTEMS[name], SvmSystem) for block in s.blocks
        }
        total = sum(3 if simulation and r.session == "test" else 1 for r in corpus.recordings)
        features = compute_features(tqdm(takes(corpus, simulation), "Features", total, disable=None), blocks)
        draws = [draw_subjects(corpus.recordings, seed) for seed in seeds]
        with tqdm(desc="Systems", total=len(draws) * len(systems), disable=None) as bar:
            outcomes = [predict_draw(features, systems, draw, grid, bar.update) for draw in draws]

        scores = score(features, outcomes)
        results = {
            **settings,
            "data": {
                "name": corpus.name,
                "fingerprint": corpus.fingerprint,
                "simulated": simulated,
                "modalities": corpus.modalities,
            },
            "source": _source(corpus, simulated),
            "conditions": conditions_of(features),
            "max_training_examples": MAX_EXAMPLES,
            "sets": [set_sizes(features, draw) for draw in draws],
            "findings": check_findings(scores),
            "scores": scores,
        }
        roles = [
            (_KIND, d.seed, subject, role) for d in draws for role in ROLES for subject in getattr(d, role)
        ]
        write_table(folder / "splits.csv", ("experiment", "split", "subject", "role"), roles)
        write_table(folder / "predictions.csv", PREDICTION_COLUMNS, prediction_rows(features, outcomes))
        write_results(folder, results)
        write_report(folder, build_report(results, _face_pictures(outcomes[0])))
    return Run(folder, results)
