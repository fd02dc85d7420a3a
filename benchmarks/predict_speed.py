"""The time and peak memory of whole `gaitav predict` and `gaitav inspect` commands, with warm caches.

  python -m benchmarks.predict_speed

`benchmarks.train_command` trains the model for many walks; the others are ready-made.
Beside it, this keeps 0.8 GB of made-up long recordings.
"""

import multiprocessing
import subprocess
import sys
from pathlib import Path

import av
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


def write_hour(path: Path, minute: np.ndarray, codec: str, rate: int, layout: str) -> None:
    """The minute is encoded once, and its packets are repeated."""
    short = path.with_stem("minute")
    with av.open(short, "w") as file:
        track = file.add_stream(codec, rate, layout=layout)
        frame = av.AudioFrame.from_ndarray(minute[None], "flt", "mono")
        frame.rate, frame.pts = 16000, 0
        file.mux(track.encode(frame) + track.encode(None))
    with av.open(short) as source, av.open(path, "w") as file:
        track, ticks = file.add_stream_from_template(source.streams[0]), 0
        for _ in range(60):
            with av.open(short) as again:
                for packet in filter(lambda packet: packet.size, again.demux()):
                    packet.pts = packet.dts = ticks
                    packet.stream, ticks = track, ticks + packet.duration
                    file.mux(packet)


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
    # One clip is repeated, as several speakers would be refused.
    clip = read_audio(min(data.glob("librispeech/*/*.flac")))
    soundfile.write(work / "hour.flac", np.resize(clip, 3600 * 16000), 16000)
    for name, codec in [("hour.m4a", "aac"), ("hour.mp3", "libmp3lame")]:
        write_hour(work / name, np.resize(clip, 60 * 16000), codec, 44100, "stereo")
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
        ("One walk", None, [data / "exports/one_walk/reference.csv"], 2),
        ("One 8 s clip", None, sorted(data.glob("librispeech/*/*.flac"))[:1], 2),
        ("One 12-megapixel photo", None, [work / "large.jpg"], 2),
        ("One 3 s video", None, [data / "grid_samples/bbaf2n.mpg"], 2),
        ("1,000 real walks of 1.8 to 12 s", "gait", walks, 20),
        ("1,000 synthetic walks of 2 to 30 s", "gait", sorted(work.glob("walk*.csv")), 20),
        *(
            (f"An hour of speech, {kind}", None, [work / f"hour.{kind}"], 10)
            for kind in ("flac", "m4a", "mp3")
        ),
        ("A day at 100 Hz", "gait", [work / "day.csv"], 60),
    ]
    rows = []
    for name, model, files, target in cases:
        named = models / model if model else "gaitav:all"
        forced = ["--answer_all"] * (files[0].parent == work and model == "gait")  # synthetic, so refused
        seconds, memory, answered = usual(["predict", f"--model={named}", *forced, *files], target == 2)
        if not answered:
            sys.exit(f"{name}: gaitav predict gave no answer. Does {named} hold a model?")
        rows.append([name, seconds, target, memory, f"{answered:.0f} of {len(files)}"])
        if len(files) == 1 and files[0].suffix not in (".m4a", ".mp3"):
            rows[-1].append(usual(["inspect", *files, f"--out={work / 'plot.png'}"], short=False)[0])
    show(rows, ["Files", "Seconds", "Target", "Peak GB", "Answered", "Inspecting it, s"], floatfmt=".2f")


if __name__ == "__main__":
    app.run(main)
