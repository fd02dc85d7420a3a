"""What the benchmarks of voices and faces share: corpora that an `index.csv` lists, and a row of figures for gender."""

import dataclasses
import functools
from collections.abc import Sequence

import numpy as np

from benchmarks.measure import data_dir
from gaitav import Reading, Recording, Subject
from gaitav.audio_visual.conditions import load_simulation, simulate
from gaitav.evaluation.calibration import calibration_error
from gaitav.evaluation.intervals import share_interval
from gaitav.inputs.contents import load_input
from gaitav.io.labels import read_gender
from gaitav.io.librispeech_london import NOISE_FILES, ROOM_FILES
from gaitav.io.tables import read_table
from gaitav.pipeline import Prediction

GENDER_COLUMNS = [
    "",
    "Files",
    "People",
    "Answered",
    "Balanced accuracy",
    "95% interval",
    "Women / men right",
    "Calibration error",
]
NEUTRAL_AND_CALM = ("01", "02")  # of RAVDESS's emotions


def indexed(name: str, modality: str) -> list[Recording]:
    """Each one's facts are its row's cells."""
    rows = read_table(data_dir() / name / "index.csv", ["file", "subject", "gender"])
    return [
        Recording(
            row.cells["file"],
            Subject(row.cells["subject"], read_gender(row)),
            inputs={modality: data_dir() / name / row.cells["file"]},
            facts=row.cells,
        )
        for row in rows
    ]


def simulated(recordings: Sequence[Recording], condition: str) -> list[Recording]:
    """In a condition of the audio-visual experiment."""
    simulation = load_simulation(
        *([data_dir() / name for name in names] for names in (NOISE_FILES, ROOM_FILES))
    )

    def load(modality: str, path) -> object:
        return simulate(simulation, path.stem, {modality: load_input(modality, path, Reading())}, condition)[
            modality
        ]

    return [
        each
        if condition == "controlled"
        else dataclasses.replace(
            each, inputs={m: functools.partial(load, m, p) for m, p in each.inputs.items()}
        )
        for each in recordings
    ]


def gender_cells(title: str, recordings: Sequence[Recording], answers: Sequence[Prediction | float]) -> list:
    """From predictions, or probabilities of "male". The interval is Wilson's, with a trial for each person."""
    male, people = (
        np.array([each.subject.gender == "male" for each in recordings]),
        len({r.subject for r in recordings}),
    )
    stated = np.array([getattr(each, "p_male", each) for each in answers], float)
    answered = ~np.isnan(stated)
    right = [np.mean(stated[~male] < 0.5), np.mean(stated[male] > 0.5)]
    return [
        title,
        len(male),
        people,
        answered.mean(),
        np.mean(right),
        "{0.low:.3f} to {0.high:.3f}".format(share_interval(float(np.mean(right)), people)),
        "{:.3f} / {:.3f}".format(*right),
        calibration_error(male[answered], stated[answered]),
    ]
