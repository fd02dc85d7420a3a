"""`robust_voice` on every LibriSpeech speaker, and carried over to the RAVDESS actors.

  python -m benchmarks.robust_voice

`--data_dir` is that of the data set librispeech_london, whose noises and rooms simulate the conditions here too.
Each speaker's whole clip is judged once, by a model of the other four fifths. If `ravdess_audio/index.csv` is
there, a model of all speakers then judges its neutral and calm clips.
"""

from pathlib import Path

import numpy as np
from absl import app

from benchmarks.measure import data_dir, show
from gaitav.audio_visual.conditions import load_simulation, simulate
from gaitav.audio_visual.robust import probability
from gaitav.audio_visual.robust_training import VOICE, fit_views, voice_views
from gaitav.audio_visual.robust_voice import voice_evidence
from gaitav.evaluation.calibration import calibration_error
from gaitav.evaluation.intervals import share_interval
from gaitav.evaluation.metrics import decide, two_classes
from gaitav.evaluation.splits import stratified_folds
from gaitav.io.audio_visual_files import CONDITIONS
from gaitav.io.labels import read_gender
from gaitav.io.librispeech_london import NOISE_FILES, ROOM_FILES, list_librispeech_london
from gaitav.io.media import read_audio
from gaitav.io.tables import read_table

FOLDS = 5
NEUTRAL_AND_CALM = ("01", "02")
COLUMNS = [
    "Files",
    "Accuracy",
    "95% interval",
    "Wrong: female",
    "Wrong: male",
    "Unanswered",
    "Calibration error",
]


def figures(labels: np.ndarray, probabilities: np.ndarray, subjects: np.ndarray) -> list:
    """The interval is Wilson's, with as many trials as there are subjects."""
    right, answered = decide(two_classes(probabilities)) == labels, ~np.isnan(probabilities)
    return [
        len(labels),
        right.mean(),
        "{0.low:.3f} to {0.high:.3f}".format(share_interval(float(right.mean()), len(set(subjects)))),
        *(f"{np.sum(~right[rows])} of {rows.sum()}" for rows in (~labels, labels)),
        (~answered).sum(),
        calibration_error(labels[answered], probabilities[answered]),
    ]


def read_index(folder: Path, emotions: tuple[str, ...] = ()) -> tuple[list[Path], np.ndarray, np.ndarray]:
    rows = read_table(folder / "index.csv", ["file", "subject", "gender", *["emotion"] * bool(emotions)])
    kept = [row for row in rows if not emotions or row.cells["emotion"] in emotions]
    labels, subjects = map(
        np.array, zip(*((read_gender(r) == "male", r.cells["subject"]) for r in kept), strict=True)
    )
    return [folder / row.cells["file"] for row in kept], labels, subjects


def main(_: list[str]) -> None:
    folder = data_dir()
    paths, labels, subjects = read_index(folder / "librispeech")
    simulation = load_simulation(*([folder / name for name in names] for names in (NOISE_FILES, ROOM_FILES)))
    views, evidence = [], []
    for path in paths:
        clean = {"voice": read_audio(path)}
        takes = [clean, *(simulate(simulation, path.stem, clean, condition) for condition in CONDITIONS[1:])]
        views.append(voice_views(clean["voice"]))
        evidence.append([voice_evidence(take["voice"]) for take in takes])

    probabilities = np.empty((len(paths), len(CONDITIONS)))
    for fold in stratified_folds(dict(zip(subjects, map(str, labels), strict=True)), FOLDS, 0):
        tested = np.isin(subjects, fold)
        train = np.flatnonzero(~tested)
        model = fit_views([views[row] for row in train], labels[train], subjects[train], VOICE)
        for row in np.flatnonzero(tested):
            probabilities[row] = [probability(model, heard) for heard in evidence[row]]

    paired_files = {source.audio for source in list_librispeech_london(folder)}
    paired = np.array([path in paired_files for path in paths])
    groups = {"all": np.ones_like(paired), "in librispeech_london": paired, "the others": ~paired}
    table = [
        [f"LibriSpeech, {name}", condition, *figures(labels[rows], column[rows], subjects[rows])]
        for name, rows in groups.items()
        for condition, column in zip(CONDITIONS, probabilities.T, strict=True)
    ]
    if (folder / "ravdess_audio" / "index.csv").exists():
        model = fit_views(views, labels, subjects, VOICE)
        clips, male, actors = read_index(folder / "ravdess_audio", NEUTRAL_AND_CALM)
        judged = np.array([probability(model, voice_evidence(read_audio(clip))) for clip in clips])
        table.append(["RAVDESS, neutral and calm", "as recorded", *figures(male, judged, actors)])
    show(table, ["Speakers", "Condition", *COLUMNS], floatfmt=".3f")
    print("The degraded and adverse conditions are simulated.")


if __name__ == "__main__":
    app.run(main)
