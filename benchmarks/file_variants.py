"""Files as they really come: how far each moves the answer from its clean twin's, and what is refused.

  python -m benchmarks.file_variants

Walks are those of the OU-ISIR subjects whose id divides by 5, voices are RAVDESS's, and faces are the London
set's with an id that divides by 3. `benchmarks.train_command` trains the models, on other people.
"""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import av
import numpy as np
import soundfile
from absl import app
from PIL import ExifTags, Image
from scipy import signal
from scipy.interpolate import CubicSpline
from scipy.spatial.transform import Rotation

from benchmarks.measure import data_dir, show
from benchmarks.train_command import MODALITIES, MODELS_DIR
from gaitav.commands.startup import configure_jax
from gaitav.gait.simulator import simulate_outing
from gaitav.io.media import read_audio, read_image
from gaitav.io.ou_isir import read_signal
from gaitav.pipeline import Model, load_model, predict_files

RANDOM = np.random.default_rng(0)
Writer = Callable[[Path, Any], Path]


def table(path: Path, walk: np.ndarray, stamps: Any = None, scales: tuple = (1, 1)) -> Path:
    stamps = np.arange(len(walk)) / 100 if stamps is None else stamps
    rows = np.column_stack([stamps, scales[0] * walk[:, 3:], scales[1] * walk[:, :3]])
    header = "time,acc_x,acc_y,acc_z,gyr_x,gyr_y,gyr_z"
    np.savetxt(path := path.with_suffix(".csv"), rows, "%.6f", ",", header=header, comments="")
    return path


def at_rate(rate: int, digits: int = 6) -> Writer:
    def write(path: Path, walk: np.ndarray) -> Path:
        samples = signal.resample_poly(walk, rate, 100, padtype="line")
        return table(path, samples, (np.arange(len(samples)) / rate).round(digits))

    return write


def jittered(truly: bool) -> Writer:
    def write(path: Path, walk: np.ndarray) -> Path:
        times = np.arange(len(walk)) / 100
        stamps = times + RANDOM.uniform(-0.004, 0.004, len(walk))
        return table(path, CubicSpline(times, walk)(stamps) if truly else walk, stamps)

    return write


def standing_around(path: Path, walk: np.ndarray) -> Path:
    rest = np.append(np.zeros(3), walk[:, 3:].mean(axis=0)) + RANDOM.normal(0, 0.005, (500, 6))
    return table(path, np.concatenate([rest, walk, rest]))


def losing_samples(path: Path, walk: np.ndarray) -> Path:
    kept = RANDOM.random(len(walk)) > 0.03
    return table(path, walk[kept], np.flatnonzero(kept) / 100)


WALKS: dict[str, Writer] = {
    "m/s^2 and deg/s": lambda path, walk: table(path, walk, scales=(9.80665, 180 / np.pi)),
    "opposite sign (iOS)": lambda path, walk: table(path, walk, scales=(-1, 1)),
    "any mounting": lambda p, w: table(p, Rotation.random(rng=RANDOM).apply(w.reshape(-1, 3)).reshape(-1, 6)),
    **{f"{rate} Hz": at_rate(rate) for rate in (1000, 128, 50)},
    "80 Hz, times rounded to ms": at_rate(80, 3),
    "stamps jitter by 4 ms": jittered(False),
    "samples jitter by 4 ms": jittered(True),
    "one stamp for 4 samples": lambda path, walk: table(path, walk, np.arange(len(walk)) // 4 / 25),
    "3% of samples lost": losing_samples,
    "standing around it": standing_around,
    "standing and turning around it": lambda path, walk: table(path, simulate_outing([walk])),
    "25 Hz (loses information)": at_rate(25),
    "no gyroscope (loses information)": lambda path, walk: table(path, walk, scales=(1, 0)),
}


def sound(suffix: str = ".wav", rate: int = 16000, change: Callable = lambda x: x, **options: Any) -> Writer:
    def write(path: Path, waveform: np.ndarray) -> Path:
        samples = change(signal.resample_poly(0.5 * waveform / np.abs(waveform).max(), rate, 16000))
        soundfile.write(path := path.with_suffix(suffix), samples, rate, **options)
        return path

    return write


def m4a(path: Path, waveform: np.ndarray) -> Path:
    samples = signal.resample_poly(0.5 * waveform / np.abs(waveform).max(), 3, 1).astype(np.float32)
    with av.open(path := path.with_suffix(".m4a"), "w") as container:
        track = container.add_stream("aac", 48000, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None], "fltp", "mono")
        frame.rate = 48000
        container.mux([*track.encode(frame), *track.encode(None)])
    return path


def in_a_quiet_room(waveform: np.ndarray) -> np.ndarray:
    padded = np.pad(waveform, 30 * 16000)
    return padded + RANDOM.normal(0, 1e-4, len(padded))


VOICES: dict[str, Writer] = {
    "flac, 96 kHz": sound(".flac", 96000),
    "8 kHz": sound(rate=8000),
    "mp3, 44.1 kHz": sound(".mp3", 44100),
    "ogg, 44.1 kHz": sound(".ogg", 44100),
    "m4a, 48 kHz": m4a,
    "stereo, one channel silent": sound(change=lambda x: np.column_stack([0 * x, x])),
    "peak at -46 dB, 16 bits": sound(change=lambda x: x / 100),
    "30 s of digital silence on each side": sound(change=lambda x: np.pad(x, 30 * 16000)),
    "30 s of faint noise on each side": sound(change=in_a_quiet_room),
    "0.8 s around the peak (loses information)": sound(
        change=lambda x: x[max(x.argmax() - 6400, 0) :][:12800]
    ),
}


def photo(suffix: str, change: Callable[[Image.Image], Image.Image], **options: Any) -> Writer:
    def write(path: Path, pixels: np.ndarray) -> Path:
        change(Image.fromarray(pixels)).save(path := path.with_suffix(suffix), **options)
        return path

    return write


def phone_video(path: Path, pixels: np.ndarray) -> Path:
    with av.open(path := path.with_suffix(".mp4"), "w") as container:
        track = container.add_stream("libx264", 25, {"crf": "18"}, width=674, height=674)
        track.set_display_rotation(-90)
        frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(np.rot90(pixels[:674, :674])))
        container.mux([packet for each in (frame, frame, None) for packet in track.encode(each)])
    return path


SIDEWAYS = Image.Exif()
SIDEWAYS[ExifTags.Base.Orientation] = 6
FACES: dict[str, Writer] = {
    "EXIF rotation": photo(".jpg", lambda image: image.rotate(90), exif=SIDEWAYS, quality=95),
    "grey": photo(".bmp", lambda image: image.convert("L")),
    "16-bit grey": photo(
        ".tif", lambda image: Image.fromarray(np.asarray(image.convert("L"), np.uint16) * 257)
    ),
    "with alpha": photo(".tif", lambda image: image.convert("RGBA")),
    "12 megapixels": photo(".jpg", lambda image: image.resize((3464, 3464)), quality=90),
    "rotated video without sound": phone_video,
}


def twin_rows(model: Model, originals: dict[Path, Any], writers: dict[str, Writer]) -> Iterator[list]:
    def answers(files: list[Path]) -> np.ndarray:
        return np.array(
            [[each.p_male, each.p_teen] for each in predict_files(model, files, answer_all=True)], float
        )

    clean = answers(list(originals))
    judged = ~np.isnan(clean[:, 0])
    for name, write in writers.items():
        with tempfile.TemporaryDirectory() as folder:
            files = [write(Path(folder) / str(n), content) for n, content in enumerate(originals.values())]
            shifts = np.fmax.reduce(np.abs(answers(files) - clean), axis=1)[judged]
        answered = shifts[~np.isnan(shifts)]
        yield [
            name,
            len(shifts),
            len(answered),
            np.sum(answered <= 0.05),
            np.median(answered),
            answered.max(),
        ]


def main(_: list[str]) -> None:
    data, models, modalities = data_dir(), Path(MODELS_DIR.value), MODALITIES.value
    configure_jax()
    walks = sorted((data / "ou_isir/ManualExtractionData/IMUZCenter").glob("T0_ID?????[05]_Walk1.csv"))
    voices = sorted((data / "ravdess_audio").glob("*/03-01-01-01-01-01-*.flac"))
    faces = [
        path for path in sorted(data.glob("london_faces/smiling_front/*.jpg")) if int(path.name[:3]) % 3 == 0
    ]
    for modality, files, read, writers in [
        ("gait", walks, read_signal, WALKS),
        ("voice", voices, read_audio, VOICES),
        ("face", faces, read_image, FACES),
    ]:
        if modality in modalities:
            rows = twin_rows(load_model(models / modality), {path: read(path) for path in files}, writers)
            columns = [modality, "Files", "Answered", "Within .05", "Median shift", "Largest"]
            show(rows, columns, floatfmt=".3f")


if __name__ == "__main__":
    app.run(main)
