"""How often real walks and speech are accepted, and how often other signals are.

  python -m benchmarks.activity_detection

The thresholds were set on OU-ISIR's subjects whose id does not divide by 5, on the odd-numbered subjects of
MotionSense and sp-sw-har, on every third LibriSpeech clip, on the first half of each noise and all of the coffee
shop's, and on other draws of the generated signals. Those for speech in noise were set on the clips that are scored
here, with other stretches of noise.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from absl import app
from scipy import signal

from benchmarks.measure import data_dir, show
from gaitav.audio.degrade import add_noise, noisy_room
from gaitav.audio.speech_detection import find_speech
from gaitav.commands.startup import configure_jax
from gaitav.gait.bouts import find_walking
from gaitav.inputs.voice import pitch_track
from gaitav.io import ou_isir
from gaitav.io.inertial import Stretch, read_motion
from gaitav.io.media import read_audio

RANDOM = np.random.default_rng(1)


def shaking(samples: int, band: tuple[float, float]) -> np.ndarray:
    """Gaussian noise in a band, as strong as a walk, over gravity."""
    filtered = signal.sosfilt(
        signal.butter(4, band, "band", fs=100, output="sos"), RANDOM.normal(size=(6, samples + 500))
    )
    noise = filtered[:, 500:].T / filtered[:, 500:].std()
    return (noise * [0.4, 0.4, 0.4, 0.15, 0.2, 0.15] + [0, 0, 0, 0, 1, 0]).astype(np.float32)


def motions(data: Path) -> Iterator[tuple[str, list[np.ndarray]]]:
    for name in ("manual_center", "manual_left", "manual_android"):
        walks = ou_isir.read_part(data / "ou_isir", ou_isir.PARTS[name])[0]
        for who, locked in [("used for the thresholds", False), ("the others", True)]:
            yield f"{name}, {who}", [w.signal for w in walks if (int(w.subject.id) % 5 == 0) == locked]
    for band in [(0.1, 45), (0.1, 3), (1, 3), (1, 6)]:
        noises = [shaking(samples, band) for samples in (200, 500, 1000, 6000) for _ in range(25)]
        yield f"noise from {band[0]} to {band[1]} Hz, 2 to 60 s", noises
        yield "the same without a gyroscope", [noise[:, 3:] for noise in noises]


def timed_run(path: Path, channels: int) -> tuple[np.ndarray, np.ndarray]:
    """Which samples of a timed-up-and-go run are labelled as walking, and which lie in a bout."""
    stamps, labels = np.loadtxt(path, str, delimiter=",", skiprows=1, usecols=(6, 7), unpack=True)
    seconds = (stamps.astype(float) - float(stamps[0])) / 1000
    stretches = [Stretch(start, values[:, -channels:]) for start, values in read_motion(path).stretches]
    found = np.zeros(len(seconds), bool)
    for bout in find_walking(stretches).bouts:
        found |= (bout.start <= seconds) & (seconds < bout.start + bout.seconds)
    return labels == "WALKING", found


def timed_runs(data: Path) -> Iterator[list[object]]:
    for who, digits in [("used for the thresholds", "13579"), ("the others", "02468")]:
        paths = sorted(data.glob(f"sp_sw_har/DATA/s?[{digits}]/*_sp.csv"))
        for name, channels in [(who, 6), ("the same without a gyroscope", 3)] if paths else []:
            runs = [timed_run(path, channels) for path in paths]
            walked, found = np.concatenate(runs, axis=1)
            with_bout = sum(inside.any() for _, inside in runs)
            yield [
                name,
                len(runs),
                with_bout,
                f"{found[walked].mean():.1%}",
                f"{1 - walked[found].mean():.1%}",
            ]


def sounds(data: Path) -> Iterator[tuple[str, list[np.ndarray]]]:
    clips = [read_audio(path) for path in sorted(data.glob("librispeech/*/*.flac"))[1::3]]
    noises = {path.stem: read_audio(path) for path in sorted(data.glob("noise/*.[of]*"))}
    room = read_audio(data / "rooms/medium_room.wav")
    yield "other LibriSpeech clips", clips
    yield "0.8 s around their peaks", [clip[max(clip.argmax() - 6400, 0) :][:12800] for clip in clips]
    yield (
        "in white noise at 0 dB",
        [add_noise(c, RANDOM.normal(size=len(c)).astype(np.float32), 0.0) for c in clips],
    )
    for name in ("city", "coffee-shop"):
        yield (
            f"in a room, with {name} at 5 dB",
            [noisy_room(RANDOM, clip, [noises[name]], [room]) for clip in clips],
        )
    for name, noise in noises.items():
        starts = range(len(noise) // 2, len(noise) - 48000, 16000)
        yield (
            f"{name} alone: whole, and 3 s pieces of its second half",
            [noise, *(noise[s : s + 48000] for s in starts)],
        )
    phases = [
        2 * np.pi * hertz * np.arange(48000) / 16000 for hertz in (50, 60, 110, 150, 200, 330, 440, 1000)
    ]
    waves = [wave(phase) for phase in phases for wave in (np.sin, signal.sawtooth, signal.square)]
    yield "tones and hums", [wave + RANDOM.normal(0, level, 48000) for wave in waves for level in (0, 0.1)]


def main(_: list[str]) -> None:
    data = data_dir()
    configure_jax()
    rows = [
        [name, len(signals), sum(bool(find_walking([Stretch(0.0, each)]).bouts) for each in signals)]
        for name, signals in motions(data)
    ]
    show(rows, ["Motion", "Recordings", "Taken for walking"])
    headers = [
        "Timed up and go, in a pocket",
        "Runs",
        "With a bout",
        "Walking covered",
        "Bout time not walking",
    ]
    show(list(timed_runs(data)), headers)
    rows = [
        [name, len(clips), sum(bool(find_speech(each, pitch_track(each)).utterances) for each in clips)]
        for name, clips in sounds(data)
    ]
    show(rows, ["Sound", "Recordings", "Taken for speech"])


if __name__ == "__main__":
    app.run(main)
