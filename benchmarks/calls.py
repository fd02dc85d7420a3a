"""The library's main functions on a small and a large input: the first call, with compilation, and a later one.

    python -m benchmarks.calls

The inputs are synthetic. `benchmarks.speech_speed`, `faces`, `svm_speed` and `own_speed` time the rest.
"""

import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import jax
import numpy as np
from tabulate import tabulate

from gaitav import audio, fusion, subspace, vision
from gaitav.audio import synthetic as voices
from gaitav.audio_visual.robust_voice import voice_evidence
from gaitav.evaluation import calibration, intervals, metrics
from gaitav.gait.body_frame import Walk
from gaitav.gait.bouts import walking_bouts
from gaitav.gait.joint import BEST
from gaitav.gait.simulator import simulate_recordings
from gaitav.gait.walk_network import WalkNetwork
from gaitav.gait.walker import Walker, predict_walks
from gaitav.io.inertial import Stretch, read_motion
from gaitav.io.manifest import read_manifest
from gaitav.vision import synthetic as faces


def untrained_walker() -> Walker:
    example = Walk(np.ones((1, BEST.sizes.crop, 6), np.float32), np.ones((1, 6, 6), np.float32))
    init = jax.jit(jax.vmap(lambda key: WalkNetwork(BEST.sizes).init(key, example)))
    return Walker(
        BEST.sizes, jax.device_get(init(jax.random.split(jax.random.key(0), BEST.recipe.members))), np.ones(2)
    )


def calls(scale: int, folder: Path, walker: Walker) -> Iterator[tuple[str, str, Callable]]:
    random = np.random.default_rng(0)
    speech = np.tile(voices.speak(random, voices.Voice(120.0, 1.0, 0.05), 3.0), scale)
    for function in (audio.plp, audio.mfcc, audio.lpcc, audio.formants, audio.pitch):
        yield function.__name__, f"{3 * scale} s", partial(function, speech, 16000)
    yield "voice_evidence", f"{3 * scale} s", partial(voice_evidence, speech)

    zoom = 1 if scale == 1 else 8
    photo = faces.photograph(random, faces.draw_looks(random, True)).repeat(zoom, 0).repeat(zoom, 1)
    yield "find_face", f"{photo.shape[1]}x{photo.shape[0]}", partial(vision.find_face, photo)
    crops = random.random((50 if scale == 1 else 1000, *vision.CROP_SHAPE), np.float32)
    yield "fit_pca", f"{len(crops)} crops", partial(subspace.fit_pca, crops.reshape(len(crops), -1))
    yield (
        "fit_fisherfaces",
        f"{len(crops)} crops",
        partial(vision.fit_fisherfaces, crops, np.arange(len(crops)) % 2),
    )

    walk = simulate_recordings(1, seconds=10.0 * scale)[0].signal
    table = np.column_stack([np.arange(len(walk)) / 100, walk])
    np.savetxt(
        folder / "walk.csv",
        table,
        "%.5f",
        ",",
        header="time,gyr_x,gyr_y,gyr_z,acc_x,acc_y,acc_z",
        comments="",
    )
    yield "read_motion", f"{10 * scale} s", partial(read_motion, folder / "walk.csv")
    yield "walking_bouts", f"{10 * scale} s", partial(walking_bouts, [Stretch(0.0, walk)])
    yield (
        "predict_walks, best",
        f"{2 * scale} walks",
        partial(predict_walks, walker, np.split(walk, 2 * scale)),
    )

    rows = 1000 * scale
    (folder / "people.csv").write_text(
        "subject,gender,age,gait\n" + "".join(f"{n},F,30,{n}.csv\n" for n in range(rows))
    )
    yield "read_manifest", f"{rows} rows", partial(read_manifest, folder / "people.csv")
    first, second = random.random((2, rows))
    labels, numbers = random.random(rows) < first, np.arange(rows)
    yield "binary_metrics", f"{rows} rows", partial(metrics.binary_metrics, labels, first)
    yield "trust_summary", f"{rows} rows", partial(calibration.trust_summary, [labels], [first])
    yield (
        "mean_interval",
        f"{rows} rows",
        partial(intervals.mean_interval, first, numbers % 10, numbers // 6, 0.4),
    )
    yield "tune_weight", f"{rows} rows", partial(fusion.tune_weight, first, second, labels, fusion.sum_rule)


def milliseconds(call: Callable) -> float:
    started = time.perf_counter()
    jax.block_until_ready(call())
    return 1000 * (time.perf_counter() - started)


def main() -> None:
    rows: dict[str, list[str]] = {}
    walker = untrained_walker()
    with tempfile.TemporaryDirectory() as folder:
        for scale in (1, 100):
            for name, size, call in calls(scale, Path(folder), walker):
                jax.clear_caches()
                rows.setdefault(name, [f"`{name}`"]).extend(
                    [size, f"{milliseconds(call):,.0f} / {milliseconds(call):,.1f}"]
                )
    times = "First / later call, ms"
    print(tabulate(rows.values(), ["", "Small", times, "Large", times], tablefmt="github"))


if __name__ == "__main__":
    main()
