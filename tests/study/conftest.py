import dataclasses

import numpy as np
import pytest

from gaitav import Corpus, Subject
from gaitav.gait.simulator import simulate_recordings
from gaitav.io.tables import write_table


def labelled(subjects, seed=0, corpus="lab"):
    """A `group` that shows in a walk's vigour, a `size` that shows in its sway, and a `luck` that shows nowhere."""
    recordings = []
    for number, recording in enumerate(simulate_recordings(subjects, seed)):
        person, old = number // 2, recording.subject
        random, group = np.random.default_rng([seed, person, 1]), person // 4 % 3
        size, luck = round(random.uniform(150, 190), 1), round(random.normal(), 2)
        labels = {"group": ["Low", "mid", "top"][group], "size": size, "luck": luck}
        gains = np.array([[2.5**group / 2.5, 1, np.exp((size - 170) / 14), 1, 1, 1]], np.float32)
        subject = Subject(f"{old.id}-{seed}", old.gender, old.age, labels, corpus)
        recordings.append(dataclasses.replace(recording, subject=subject, signal=recording.signal * gains))
    return Corpus("SYNTHETIC walks", recordings, synthetic=True)


@pytest.fixture(scope="session")
def cohort():
    return labelled


@pytest.fixture(scope="session")
def manifests(tmp_path_factory):
    """`train.csv` and `test.csv`, with other people, and a walk each."""
    folder = tmp_path_factory.mktemp("cohort")
    for name, corpus in {"train": labelled(60), "test": labelled(24, seed=1)}.items():
        rows = []
        for _, subject, walk in corpus.recordings[::2]:
            table = np.column_stack([np.arange(len(walk)) / 100, walk[:, 3:], walk[:, :3]])
            header = "time,acc_x,acc_y,acc_z,gyr_x (rad/s),gyr_y (rad/s),gyr_z (rad/s)"
            np.savetxt(folder / f"{subject.id}.csv", table, "%.5f", ",", header=header, comments="")
            rows.append([subject.id, *subject.labels.values(), f"{subject.id}.csv"])
        write_table(
            folder / f"{name}.csv", ["subject", "gender", "age", "Group", "Size (cm)", "luck", "gait"], rows
        )
    return folder
