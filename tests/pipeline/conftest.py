import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
from PIL import Image

from gaitav.audio import synthetic as voices
from gaitav.gait import joint
from gaitav.gait.simulator import simulate_outing, simulate_recordings
from gaitav.gait.walk_learner import WalkRecipe
from gaitav.gait.walk_network import WalkSizes
from gaitav.io.tables import write_table
from gaitav.vision import synthetic as faces


@pytest.fixture(scope="session")
def write_walk():
    def write(path, signal):
        rows = np.column_stack([np.arange(len(signal)) / 100, signal[:, 3:], signal[:, :3]])
        np.savetxt(path, rows, "%.5f", ",", header="time,acc_x,acc_y,acc_z,gyr_x,gyr_y,gyr_z", comments="")
        return path

    return write


@pytest.fixture(scope="session")
def study(tmp_path_factory, write_walk):
    """A folder with `people.csv`: a walk for each of 32 simulated people, and a voice and a face for the first 8.

    Too few of those have an age for voice and face to learn it, which would triple their time.
    """
    folder, rows = tmp_path_factory.mktemp("study"), []
    for number, (_, subject, walk) in enumerate(simulate_recordings(32, seconds=5.0)[::2]):
        file = write_walk(folder / f"{number}.csv", simulate_outing([walk], number))
        rows.append([subject.id, subject.gender, subject.age if number > 3 else "", file.name, "", ""])
        if number < 8:
            random, male = np.random.default_rng(number), subject.gender == "male"
            voice = voices.Voice((110.0 if male else 215.0) + number, 1.0 if male else 1.15, 0.05)
            soundfile.write(folder / f"{number}.wav", voices.speak(random, voice, 1.5), 16000)
            Image.fromarray(faces.photograph(random, faces.draw_looks(random, male))).save(
                folder / f"{number}.png"
            )
            rows[-1][-2:] = f"{number}.wav", f"{number}.png"
    write_table(folder / "people.csv", ["subject", "gender", "age", "gait", "audio", "image"], rows)
    return folder


@pytest.fixture(scope="session")
def small_gait():
    return joint.Joint(
        WalkSizes(64, (16,), (9,), (4,), 16),
        WalkRecipe(members=1, calibration_subjects=0, steps=200, learning_rate=0.02),
    )


@pytest.fixture(scope="session")
def model(study, small_gait):
    """Runs the manual's code in the study, with a smaller gait network. It saves the model there as `model`."""
    manual, names = (Path(__file__).parents[2] / "docs" / "own_recordings.md").read_text(), {}
    for name, copy in [("0.csv", "walk.csv"), ("1.wav", "voice.wav")]:
        shutil.copy(study / name, study / copy)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(study)
        patch.setitem(joint.PRESETS, "best", small_gait)
        exec("\n".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)), names)
    assert names["answer"][:3] == ("voice.wav", "ok", "male") and (study / "walk.png").exists()
    return names["model"]
