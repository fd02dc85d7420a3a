"""Scores a `best` or `fast` run's networks on their test subjects' other sensors and walks in OU-ISIR.

    python -m benchmarks.gait_robustness --run=runs/best

Every walk is answered, whatever its distance from the training data. The rotations and the lower rate are simulated.
50 Hz keeps every other sample and interpolates linearly, without a filter, which is the roughest way.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
from absl import app, flags
from scipy.spatial.transform import Rotation

from benchmarks.measure import data_dir, show
from gaitav.evaluation.calibration import calibration_error
from gaitav.evaluation.intervals import mean_interval
from gaitav.evaluation.metrics import decide, two_classes
from gaitav.gait.joint import load_walker
from gaitav.gait.walker import Walker, predict_walks
from gaitav.io import ou_isir
from gaitav.io.recordings import ADULT_AGE, Recording
from gaitav.io.splits import read_splits

MEASURES = ("Gender", "Under 20 or adult", "Age error, years")
Scored = dict[str, np.ndarray]  # a value for each test recording of each split


def is_held_out(subject: str) -> bool:
    """These subjects took no part in the model's design."""
    return int(subject) % 5 == 0


def turned(signal: np.ndarray, rotation: Rotation) -> np.ndarray:
    return rotation.apply(signal.reshape(-1, 3).astype(float)).reshape(signal.shape)


def from_50_hz(signal: np.ndarray) -> np.ndarray:
    times = np.arange(len(signal))
    return np.column_stack([np.interp(times, times[::2], channel[::2]) for channel in signal.T])


def conditions(root: Path) -> dict[str, list[Recording]]:
    back, slopes, hip, phone = (
        ou_isir.read_part(root, ou_isir.PARTS[f"manual_{name}"])[0]
        for name in ("center", "center_slopes", "left", "android")
    )
    random = np.random.default_rng(0)

    def changed(change: Callable[[np.ndarray], np.ndarray]) -> list[Recording]:
        return [replace(each, signal=change(each.signal)) for each in back]

    return {
        "Lower back": back,
        "Turned at random (simulated)": changed(lambda signal: turned(signal, Rotation.random(rng=random))),
        "Upside down (simulated)": changed(lambda signal: turned(signal, Rotation.from_euler("z", np.pi))),
        "From 50 Hz (simulated)": changed(from_50_hz),
        "No gyroscope": changed(lambda signal: signal[:, 3:]),
        "Slope walks": slopes,
        "Left hip": hip,
        "Phone": phone,
    }


def score(
    run: Path,
    subjects: Iterable[str],
    walks: dict[str, list[Recording]],
    change: Callable[[Walker], Walker] = lambda walker: walker,
) -> dict[str, Scored]:
    rows: dict[str, list[tuple]] = {name: [] for name in walks}
    for seed, split in read_splits(run / "splits.csv", set(subjects)).items():
        walker = change(load_walker(run, seed)._replace(domain=None))
        for name, recordings in walks.items():
            tested = [each for each in recordings if split.get(each.subject.id) == "test"]
            answers = zip(*predict_walks(walker, [each.signal for each in tested]), strict=True)
            rows[name] += [
                (seed, each.subject.id, each.subject.gender, each.subject.age, *answer)
                for each, answer in zip(tested, answers, strict=True)
            ]
    return {name: _columns(*map(np.array, zip(*each, strict=True))) for name, each in rows.items()}


def _columns(split, subject, gender, age, p_male, p_teen, years) -> Scored:
    male, teen = gender == "male", age < ADULT_AGE
    values = (decide(two_classes(p_male)) == male, decide(two_classes(p_teen)) == teen, np.abs(years - age))
    named = {
        "split": split,
        "subject": subject,
        "male": male,
        "teen": teen,
        "p_male": p_male,
        "p_teen": p_teen,
    }
    return {**named, **{name: value.astype(float) for name, value in zip(MEASURES, values, strict=True)}}


def cell(values: np.ndarray, scored: Scored, digits: int, sign: str = "") -> str:
    """The mean over splits, with half the width of its 95% interval."""
    mean, _, high = mean_interval(values, scored["split"], scored["subject"], 3 / 7)
    return f"{mean:{sign}.{digits}f} ± {high - mean:.{digits}f}"


def main(_: list[str]) -> None:
    walks = conditions(data_dir() / "ou_isir")
    scores = score(Path(flags.FLAGS.run), (each.subject.id for each in walks["Lower back"]), walks)
    locked = np.array(list(map(is_held_out, scores["Lower back"]["subject"])))
    scores["Lower back, held-out subjects"] = {
        name: each[locked] for name, each in scores["Lower back"].items()
    }
    rows = []
    for name, each in scores.items():
        errors = (calibration_error(each[label], each[f"p_{label}"]) for label in ("male", "teen"))
        cells = [
            cell(each[measure], each, digits) for measure, digits in zip(MEASURES, (3, 3, 2), strict=True)
        ]
        rows.append([name, len(set(each["subject"])), *cells, "{:.3f} / {:.3f}".format(*errors)])
    show(rows, ["", "Subjects", *MEASURES, "Pooled calibration error"])


if __name__ == "__main__":
    flags.DEFINE_string("run", "runs/best", "A finished run on the lower back's level walks.")
    app.run(main)
