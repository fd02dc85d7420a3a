"""The ready-made voice model on speakers whom it never met, from the file.

    python -m benchmarks.ready_made_voice --whole_dir=DIR

An unanswered clip counts as wrong, or for the age in years as the median's guess.
"""

import itertools
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import soundfile
from absl import app

import gaitav
from benchmarks.measure import show, whole_dir
from benchmarks.people import GENDER_COLUMNS, NEUTRAL_AND_CALM, gender_cells, indexed
from gaitav.commands.startup import configure_jax
from gaitav.io.media import read_audio
from gaitav.pipeline import Prediction
from gaitav.targets import AGE

CHILD_UP_TO = 15
ENCODINGS = {"MP3 at 48 kHz": (48000, "mp3"), "WAV at 16 kHz": (16000, "wav"), "WAV at 8 kHz": (8000, "wav")}


def clips_of(name: str, part: str = "test") -> Sequence[gaitav.Recording]:
    return gaitav.load_data(f"{name}/{part}", whole_dir() / name).recordings


def years(answers: Sequence[Prediction]) -> np.ndarray:
    return np.array(
        [[each.answers[name] for name in ("age", "age_low", "age_high")] for each in answers], float
    ).T


def common_voice_ages(clips: Sequence[gaitav.Recording], answers: Sequence[Prediction]) -> None:
    """Ages are known as decades. An interval holds the share of a decade's years that lie in it."""
    first, last = AGE.bounds(each.subject for each in clips).T
    known = ~np.isnan(first)
    (first, last), (age, low, high) = (first[known], last[known]), years(answers)[:, known]
    middle, median = (
        (first + last) / 2,
        np.nanmedian(AGE.values(each.subject for each in clips_of("common_voice", "train"))),
    )
    held = np.nan_to_num(
        (np.minimum(high, last + 0.5) - np.maximum(low, first - 0.5)).clip(0) / (last - first + 1)
    )
    guess = np.nan_to_num(age, nan=median)
    row = [
        known.sum(),
        np.abs(guess - middle).mean(),
        np.abs(median - middle).mean(),
        np.corrcoef(guess, middle)[0, 1],
    ]
    headers = ["Clips", "Mean error", "The median's", "Correlation", "Years held", "Middles held"]
    show(
        [[*row, held.mean(), np.mean((low <= middle) & (middle <= high))]],
        headers,
        "Common Voice's ages",
        floatfmt=".3f",
    )


def under_13(clips: Sequence[gaitav.Recording], answers: Sequence[Prediction]) -> None:
    young, age = AGE.values(each.subject for each in clips) < 13, years(answers)[0]
    right = [np.mean(age[young] < 12.5), np.mean(age[~young] >= 12.5)]
    show(
        [[np.mean(right), *right]],
        ["Balanced accuracy", "Under 13 right", "Others right"],
        "speechocean762",
        floatfmt=".3f",
    )


def encoded_anew(
    model: gaitav.Model, name: str, clips: Sequence[gaitav.Recording], folder: Path
) -> list[list]:
    files = list({each.subject: each.inputs["voice"] for each in clips}.values())[:125]
    before, rows = years(list(gaitav.predict_files(model, files)))[0], []
    for title, (rate, suffix) in ENCODINGS.items():
        copies = [folder / f"{number}.{suffix}" for number in range(len(files))]
        for file, copy in zip(files, copies, strict=True):
            soundfile.write(copy, read_audio(file, rate).clip(-1, 1), rate)
        moved = years(list(gaitav.predict_files(model, copies)))[0] - before
        rows.append(
            [
                name,
                title,
                (~np.isnan(moved)).sum(),
                np.nanmean(moved),
                *np.nanquantile(np.abs(moved), [0.5, 0.95, 1]),
            ]
        )
    return rows


def main(_: list[str]) -> None:
    configure_jax()
    model = gaitav.load("gaitav:voice")
    sets = {"Common Voice": clips_of("common_voice"), "speechocean762": clips_of("speechocean762")}
    sets["RAVDESS"] = indexed("ravdess_audio", "voice")
    answers = {
        name: list(gaitav.predict_manifest(model, gaitav.Corpus(name, each))) for name, each in sets.items()
    }
    groups = {
        "Common Voice": lambda clip: clip.subject.gender,
        "speechocean762, adults": lambda clip: clip.subject.age > CHILD_UP_TO,
        "speechocean762, children": lambda clip: clip.subject.age <= CHILD_UP_TO,
        "RAVDESS, neutral and calm": lambda clip: clip.facts["emotion"] in NEUTRAL_AND_CALM,
        "RAVDESS, other emotions": lambda clip: clip.facts["emotion"] not in NEUTRAL_AND_CALM,
    }
    rows = []
    for title, belongs in groups.items():
        kept = list(map(belongs, sets[name := title.partition(",")[0]]))
        rows.append(
            gender_cells(title, *(list(itertools.compress(each[name], kept)) for each in (sets, answers)))
        )
    show(rows, GENDER_COLUMNS, floatfmt=".3f")
    under_13(sets["speechocean762"], answers["speechocean762"])
    common_voice_ages(sets["Common Voice"], answers["Common Voice"])
    with tempfile.TemporaryDirectory() as folder:
        rows = [row for name in list(sets)[:2] for row in encoded_anew(model, name, sets[name], Path(folder))]
    show(
        rows,
        ["", "Saved as", "Clips", "Mean change of age", "Median size", "95th centile", "Largest"],
        floatfmt=".2f",
    )


if __name__ == "__main__":
    app.run(main)
