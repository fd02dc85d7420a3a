"""The time and peak memory of whole `gaitav predict` and `gaitav inspect` commands, with warm caches.

  python -m benchmarks.predict_speed

`benchmarks.train_command` trains the models. Beside them, this keeps 0.8 GB of made-up long recordings.
"""

import multiprocessing
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import soundfile
from absl import app
from PIL import Image

from benchmarks.measure import data_dir, measure, module_command, show
from benchmarks.train_command import MODELS_DIR
from gaitav.gait.simulator import simulate_outing, simulate_recordings
from gaitav.io.media import read_audio


def write_day(path: Path) -> None:
    """24 hours of walks, turns and rests, at 100.3 Hz with jittered stamps, so that all of it is resampled."""
    walks = [each.signal for each in simulate_recordings(1, seconds=300.0)]
    hour = np.resize(simulate_outing(walks, standing_seconds=600.0), (361_080, 6))[:, [3, 4, 5, 0, 1, 2]]
    schema = pa.schema(
        [(name, pa.float64()) for name in ["time", "acc_x", "acc_y", "acc_z", "gyr_x", "gyr_y", "gyr_z"]]
    )
    with pyarrow.csv.CSVWriter(path, schema) as writer:
        for number in range(24):
            stamps = (
                3600 * number
                + (np.arange(len(hour)) + np.random.default_rng(number).random(len(hour)) / 2) / 100.3
            )
            writer.write_table(pa.table([*np.column_stack([stamps, hour]).round(6).T], schema=schema))


def write_files(data: Path, work: Path) -> None:
    work.mkdir(parents=True)
    write_day(work / "day.csv")
    for number, (_, _, walk) in enumerate(simulate_recordings(500, seconds=30.0)):
        header = "rows: 0\ncols: 6"
        np.savetxt(
            work / f"walk{number}.csv",
            walk[: 200 + number * 28 // 10],
            "%.6f",
            ",",
            header=header,
            comments="",
        )
    clips = [read_audio(path) for path in sorted(data.glob("librispeech/*/*.flac"))[:20]]
    soundfile.write(work / "hour.flac", np.resize(np.concatenate(clips), 3600 * 16000), 16000)
    Image.open(data / "london_faces/smiling_front/001_08.jpg").resize((3464, 3464)).save(work / "large.jpg")


def usual(arguments: list, short: bool) -> tuple[float, float, int]:
    """Seconds, gigabytes, and the number of files answered. A first run warms the caches."""
    command = module_command("gaitav", *arguments)
    check = arguments[0] == "inspect"  # a batch may hold files without an answer, which are counted
    _, *runs = (measure(command, check, subprocess.DEVNULL) for _ in range(4 if short else 2))
    return np.median([(run.seconds, run.peak_gb, run.output.count(",ok,")) for run in runs], axis=0)


def main(_: list[str]) -> None:
    data, models = data_dir(), Path(MODELS_DIR.value)
    work = models / "long_files"
    if not work.exists():  # in another process, whose memory the commands' peaks then cannot inherit
        with multiprocessing.Pool(1) as pool:
            pool.apply(write_files, (data, work))
    walks = sorted(data.glob("ou_isir/ManualExtractionData/IMUZ*/*Walk*.csv"))[:1000]
    cases = [
        ("One walk", "gait", walks[:1], 3),
        ("One 8 s clip", "voice", sorted(data.glob("librispeech/*/*.flac"))[:1], 3),
        ("One 12-megapixel photo", "face", [work / "large.jpg"], 3),
        ("One 3 s video's face", "face", [data / "grid_samples/bbaf2n.mpg"], 3),
        ("1,000 real walks of 1.8 to 12 s", "gait", walks, 20),
        ("1,000 synthetic walks of 2 to 30 s", "gait", sorted(work.glob("walk*.csv")), 20),
        ("An hour of speech, FLAC", "voice", [work / "hour.flac"], 60),
        ("A day at 100 Hz", "gait", [work / "day.csv"], 60),
    ]
    rows = []
    for name, model, files, target in cases:
        seconds, memory, answered = usual(["predict", f"--model={models / model}", *files], target == 3)
        if not answered:
            sys.exit(f"{name}: gaitav predict gave no answer. Does {models / model} hold a model?")
        rows.append([name, seconds, target, memory, f"{answered:.0f} of {len(files)}"])
        if len(files) == 1:
            rows[-1].append(usual(["inspect", *files, f"--out={work / 'plot.png'}"], short=False)[0])
    show(rows, ["Files", "Seconds", "Target", "Peak GB", "Answered", "Inspecting it, s"], floatfmt=".2f")


if __name__ == "__main__":
    app.run(main)
