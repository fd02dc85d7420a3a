"""The library's functions on a small and a large input: the first call, with compilation, and a later one.

    python -m benchmarks.calls

The inputs are synthetic. Training and whole experiments are timed by the benchmarks of their commands.
"""

import functools
import tempfile
from collections.abc import Iterator
from pathlib import Path

import jax
import numpy as np
import soundfile
from absl import app
from PIL import Image

from benchmarks.measure import show, timed
from gaitav import audio, fusion, subspace, svm, vision
from gaitav.audio import synthetic as voices
from gaitav.audio_visual.robust_voice import voice_evidence
from gaitav.evaluation import calibration, intervals, metrics
from gaitav.gait.body_frame import Walk
from gaitav.gait.bouts import walking_bouts
from gaitav.gait.classifier import Recipe
from gaitav.gait.experiment import plan_experiment
from gaitav.gait.joint import BEST
from gaitav.gait.per_experiment import PerExperiment
from gaitav.gait.search import Range, random_search
from gaitav.gait.simulator import simulate_recordings
from gaitav.gait.sweep import Trial, plan_sweep
from gaitav.gait.walk_network import WalkNetwork
from gaitav.gait.walker import Walker, predict_walks
from gaitav.io.checkpoints import FINAL, load_checkpoint, save_checkpoint
from gaitav.io.inertial import Stretch, read_motion
from gaitav.io.manifest import read_manifest
from gaitav.io.media import read_audio, read_image
from gaitav.io.recordings import Corpus
from gaitav.targets import DEFAULT_TARGETS
from gaitav.training.heads import head_settings, heads_of
from gaitav.vision import synthetic as faces

RANDOM = np.random.default_rng(0)
Calls = Iterator[tuple]  # the input's size in words, a function, and its arguments


@functools.cache
def untrained_walker() -> Walker:
    example = Walk(np.ones((1, BEST.sizes.crop, 6), np.float32), np.ones((1, 6, 6), np.float32))
    init = jax.jit(
        jax.vmap(lambda key: WalkNetwork(BEST.sizes, heads_of(DEFAULT_TARGETS)).init(key, example))
    )
    variables = jax.device_get(init(jax.random.split(jax.random.key(0), BEST.recipe.members)))
    settings = {
        f"target_{n}": head_settings(each, np.zeros(1), False) for n, each in enumerate(DEFAULT_TARGETS)
    }
    return Walker(BEST.sizes, variables, np.ones(3), settings)


def speech_calls(scale: int, folder: Path) -> Calls:
    speech, size = np.tile(voices.speak(RANDOM, voices.Voice(120.0, 1.0, 0.05), 3.0), scale), f"{3 * scale} s"
    soundfile.write(folder / "speech.flac", speech, 16000)
    yield size, read_audio, folder / "speech.flac"
    for function in (audio.plp, audio.mfcc, audio.lpc, audio.lpcc, audio.formants, audio.pitch):
        yield size, function, speech, 16000
    yield size, audio.deltas, RANDOM.random((300 * scale, 19), np.float32)
    yield f"PLP of {3 * scale} clips", audio.extract, audio.plp, np.split(speech, 3 * scale), 16000
    yield size, voice_evidence, speech


def face_calls(scale: int, folder: Path) -> Calls:
    zoom, count = (1, 50) if scale == 1 else (8, 1000)
    photo = faces.photograph(RANDOM, faces.draw_looks(RANDOM, True)).repeat(zoom, 0).repeat(zoom, 1)
    Image.fromarray(photo).save(folder / "photo.jpg")
    size = f"{photo.shape[1]}x{photo.shape[0]}"
    yield size, read_image, folder / "photo.jpg"
    yield size, vision.detect_face, photo
    yield size, vision.crop_face, photo, vision.detect_face(photo).eyes
    yield size, vision.read_faces, folder / "photo.jpg"
    crops, size = RANDOM.random((count, *vision.CROP_SHAPE), np.float32), f"{count} crops"
    labels = np.arange(count) % 2
    yield size, vision.fit_eigenfaces, crops
    yield size, subspace.fit_lda, crops.reshape(count, -1), labels
    yield size, vision.fit_fisherfaces, crops, labels
    yield size, vision.project_faces, vision.fit_eigenfaces(crops), crops


def gait_calls(scale: int, folder: Path) -> Calls:
    walk = simulate_recordings(1, seconds=10.0 * scale)[0].signal
    table, header = np.column_stack([np.arange(len(walk)) / 100, walk]), "time,gx,gy,gz,ax,ay,az"
    np.savetxt(folder / "walk.csv", table, "%.5f", ",", header=header, comments="")
    yield f"{10 * scale} s", read_motion, folder / "walk.csv"
    yield f"{10 * scale} s", walking_bouts, [Stretch(0.0, walk)]
    yield f"`best`, {2 * scale} walks", predict_walks, untrained_walker(), np.split(walk, 2 * scale)
    corpus = Corpus("SYNTHETIC", simulate_recordings(50 * scale), synthetic=True)
    yield f"{50 * scale} subjects", plan_experiment, corpus
    points = random_search({"learning_rate": Range(1e-5, 1e-1, log=True)}, 10 * scale)
    trials = [Trial(point, PerExperiment(recipe=Recipe(**point))) for point in points]
    yield f"{len(trials)} trials", plan_sweep, corpus._replace(recordings=corpus.recordings[:1000]), trials
    save_checkpoint(folder, {f"w{n}": RANDOM.random(10_000 * scale, np.float32) for n in range(25)})
    yield f"{scale} MB", load_checkpoint, folder / FINAL


def table_calls(scale: int, folder: Path) -> Calls:
    rows, size = 1000 * scale, f"{1000 * scale} rows"
    lines = "".join(f"{n},F,30,{n}.csv\n" for n in range(rows))
    (folder / "people.csv").write_text(f"subject,gender,age,gait\n{lines}")
    yield size, read_manifest, folder / "people.csv"
    first, second = RANDOM.random((2, rows))
    labels, numbers = RANDOM.random(rows) < first, np.arange(rows)
    yield size, metrics.binary_metrics, labels, first
    yield size, calibration.trust_summary, [labels], [metrics.two_classes(first)]
    yield size, intervals.mean_interval, first, numbers % 10, numbers // 6, 0.4
    for rule in (fusion.sum_rule, fusion.product_rule, fusion.bayes_rule):
        yield size, rule, np.column_stack([first, second])
    yield size, fusion.tune_weight, first, second, labels, fusion.sum_rule
    examples = svm.Examples(RANDOM.normal(0.3 * labels[:, None], 1, (rows, 38)), labels, numbers % 50)
    train = examples.take(numbers[: 500 if scale == 1 else 5000])
    search = train, {"": examples.take(numbers[-500:])}, svm.Grid((0.1, 1.0, 10.0), (0.25, 1.0, 4.0))
    yield f"{len(train.labels)} rows", svm.fit, *search
    yield size, svm.probability, svm.fit(*search)[""], examples.features


def main(_: list[str]) -> None:
    rows: dict[str, list[str]] = {}
    for scale in (1, 100):
        for calls in (speech_calls, face_calls, gait_calls, table_calls):
            with tempfile.TemporaryDirectory() as folder:
                for size, function, *arguments in calls(scale, Path(folder)):
                    jax.clear_caches()
                    first, later = (1000 * timed(function, *arguments)[1] for _ in range(2))
                    name = f"`{'svm.' * (function.__module__ == svm.__name__)}{function.__name__}`"
                    rows.setdefault(name, [name]).extend([size, f"{first:,.0f} / {later:,.1f}"])
    times = "First / later call, ms"
    show(rows.values(), ["", "Small", times, "Large", times])


if __name__ == "__main__":
    app.run(main)
