"""Stores runs and a model of synthetic data in the working folder, with the release that is on the path."""

import dataclasses
import json

import numpy as np
import soundfile
from PIL import Image

from gaitav.audio import synthetic as voices
from gaitav.commands.startup import configure_jax
from gaitav.gait import joint
from gaitav.gait.classifier import Recipe
from gaitav.gait.experiment import plan_experiment, run_experiment
from gaitav.gait.per_experiment import PerExperiment
from gaitav.gait.protocol import Protocol
from gaitav.gait.simulator import simulate_recordings
from gaitav.gait.sun import SunNetwork, SunSizes
from gaitav.gait.sweep import Trial, plan_sweep, run_sweep
from gaitav.gait.walk_learner import WalkRecipe
from gaitav.gait.walk_network import WalkSizes
from gaitav.gait.walker import predict_walks
from gaitav.io.recordings import Corpus
from gaitav.io.tables import write_table
from gaitav.vision import synthetic as faces

CORPUS = Corpus("SYNTHETIC walks", simulate_recordings(24), synthetic=True)
SUN = PerExperiment(SunNetwork(SunSizes((8,), (5,), (2,), (2,), (3,), 8)), Recipe(epochs=1))
JOINT = joint.Joint(
    WalkSizes(64, (8,), (9,), (4,), 8), WalkRecipe(members=2, calibration_subjects=0, steps=20)
)
EXPERIMENTS = ("gender_all", "gender_teen", "age_all")


def run(name, method, folder):
    if name != "sweep":
        return run_experiment(plan_experiment(CORPUS, [0], method, Protocol(EXPERIMENTS)), folder)
    recipes = [dataclasses.replace(method.recipe, learning_rate=rate) for rate in (0.003, 0.01)]
    trials = [
        Trial({"rate": each.learning_rate}, dataclasses.replace(method, recipe=each)) for each in recipes
    ]
    return run_sweep(plan_sweep(CORPUS, trials, [0], Protocol(EXPERIMENTS, validation_share=0.3)), folder)


def write_people(folder):
    rows = []
    for number, (_, subject, walk) in enumerate(CORPUS.recordings[:24:2]):
        table = np.column_stack([np.arange(len(walk)) / 100, walk[:, 3:], walk[:, :3]])
        header = "time,acc_x,acc_y,acc_z,gyr_x,gyr_y,gyr_z"
        np.savetxt(folder / f"{number}.csv", table, "%.5f", ",", header=header, comments="")
        rows.append([subject.id, subject.gender, subject.age, f"{number}.csv", "", ""])
        if number < 6:
            random, male = np.random.default_rng(number), subject.gender == "male"
            voice = voices.Voice((110.0 if male else 215.0) + number, 1.0 if male else 1.15, 0.05)
            soundfile.write(folder / f"{number}.wav", voices.speak(random, voice, 1.2), 16000)
            Image.fromarray(faces.photograph(random, faces.draw_looks(random, male))).save(
                folder / f"{number}.png"
            )
            rows[-1][-2:] = f"{number}.wav", f"{number}.png"
    write_table(folder / "people.csv", ["subject", "gender", "age", "gait", "audio", "image"], rows)


def answers(model, folder):
    from gaitav.pipeline import predict_files, predict_manifest, read_manifest

    rows = predict_manifest(model, read_manifest(folder / "people.csv", labelled=False))
    files = predict_files(model, [folder / name for name in ("1.wav", "2.png", "3.csv")])
    return [list(each[1:9]) for each in (*rows, *files)]


def walker_answers(folder, experiment=None):
    signals = [each.signal for each in CORPUS.recordings[:4]]
    return np.array(predict_walks(joint.load_walker(folder, 0, experiment), signals)).tolist()


if __name__ == "__main__":
    from pathlib import Path

    import gaitav
    from gaitav.pipeline import read_manifest, save_model, train_model

    configure_jax()
    for name, method in {"sun": SUN, "joint": JOINT, "sweep": JOINT}.items():
        run(name, method, name)
    write_people(Path())
    joint.PRESETS["best"] = JOINT
    save_model(model := train_model(read_manifest("people.csv")), "model")
    stored = {
        "model": answers(model, Path()),
        "joint": walker_answers("joint"),
        "version": gaitav.__version__,
    }
    Path("answers.json").write_text(json.dumps(stored | {"sweep": walker_answers("sweep", "years")}))
