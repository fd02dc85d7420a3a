"""PLP against Kaldi and pitch against pysptk's RAPT, on an hour of clips of mixed length; and peak memory.

Both peers use one core, so pin the run to one. Kaldi's programs must be on PATH.

    taskset -c 0 python -m benchmarks.speech_speed
    python -m benchmarks.speech_speed --memory
"""

import functools
import itertools
import multiprocessing
import resource
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import jax
import kaldiio
import numpy as np
import soundfile
from absl import app, flags

from benchmarks.measure import data_dir, measure, show, timed
from gaitav import audio
from gaitav.cores import usable_cores

MEMORY = flags.DEFINE_bool("memory", False, "Measure peak memory (on Linux) instead of speed.")
REPEATS = flags.DEFINE_integer("repeats", 3, "Each side's best of this many alternating runs counts.")

RATE = 16_000
HOUR = 3600 * RATE
# A user's whole script, with Python's start, the imports and the compilation.
SCRIPT = "import numpy as np; clips = np.split(np.load({0!r}, mmap_mode='r'), {1}); {2}"


def an_hour(data: Path) -> np.ndarray:
    """LibriSpeech, looped, as 16-bit samples."""
    paths = sorted(data.glob("librispeech/*/*.flac"))
    if not paths:
        raise app.UsageError(f"no LibriSpeech clips in {data}: set --data_dir")
    return np.resize(np.concatenate([soundfile.read(path, dtype="int16")[0] for path in paths]), HOUR)


def cut(speech: np.ndarray) -> list[np.ndarray]:
    """Clips of 1 to 30 s, evenly spread in the logarithm of their length."""
    ends = np.cumsum(RATE * 30 ** np.random.default_rng(0).random(1000)).astype(int)
    return np.split(speech, ends[ends < len(speech) - RATE])


def kaldi_job(name: str, clips: list[np.ndarray], folder: Path) -> Callable[[], object]:
    """One process for all clips, reading one archive from the page cache and discarding its output."""
    archive = folder / f"{len(clips)}.ark"
    kaldiio.save_ark(str(archive), {f"clip{index}": (RATE, clip) for index, clip in enumerate(clips)})
    command = [f"compute-{name}-feats", "--dither=0", f"ark:{archive}", "ark:/dev/null"]
    return functools.partial(subprocess.run, command, check=True, capture_output=True)


def rapt_job(clips: list[np.ndarray]) -> Callable[[], object]:
    from benchmarks.speech_peers import rapt  # Here, to keep the peers out of the memory figures.

    floats = [clip / np.float32(32768) for clip in clips]
    return lambda: [rapt(clip, RATE) for clip in floats]


def best_times(jobs: list[Callable[[], object]], repeats: int) -> np.ndarray:
    return np.min([[timed(job)[1] for job in jobs] for _ in range(repeats)], axis=0)


def cold_seconds(call: str, speech: np.ndarray, clips: list[np.ndarray], folder: Path) -> float:
    np.save(path := str(folder / "hour.npy"), speech)
    command = [
        sys.executable,
        "-c",
        SCRIPT.format(path, np.cumsum(list(map(len, clips)))[:-1].tolist(), call),
    ]
    return min(measure(command).seconds for _ in range(REPEATS.value))


def speed(folder: Path) -> None:
    if not shutil.which("compute-plp-feats"):
        raise app.UsageError("Kaldi's compute-plp-feats is not on PATH")
    speech = an_hour(data_dir())
    clips, single = cut(speech), [speech[: 3 * RATE]]
    jax.devices()
    rows = []
    for name, function, settings, peer in [
        ("PLP, Kaldi's settings", audio.plp, audio.KALDI_PLP, lambda x: kaldi_job("plp", x, folder)),
        ("MFCC, Kaldi's settings", audio.mfcc, audio.KALDI_MFCC, lambda x: kaldi_job("mfcc", x, folder)),
        ("Pitch", audio.pitch, {}, rapt_job),
    ]:
        ours = functools.partial(audio.extract, function, sample_rate=RATE, **settings)
        first_clip = timed(ours, single)[1]
        call = (
            f"from gaitav import audio; audio.extract(audio.{function.__name__}, clips, {RATE}, **{settings})"
        )
        cold = cold_seconds(call, speech, clips, folder)
        ours(clips)
        hour, peer_hour = best_times([functools.partial(ours, clips), peer(clips)], REPEATS.value)
        clip, peer_clip = best_times([functools.partial(ours, single), peer(single)], 10)
        rows.append(
            [
                name,
                f"{3600 / hour:,.0f} / {3600 / peer_hour:,.0f}",
                f"{peer_hour / hour:.1f}",
                f"{cold:.2f} / {peer_hour:.2f}",
                f"{1000 * clip:.1f} / {1000 * peer_clip:.1f}",
                f"{first_clip:.2f}",
            ]
        )
    print(f"gaitav / peer; {len(clips)} clips; {usable_cores()} core(s)\n")
    headers = ["", "Seconds of audio a second", "Ratio", "The hour from a cold process, s", "A 3 s clip, ms"]
    show(rows, [*headers, "First call, s"], disable_numparse=True)


def peak_megabytes(name: str, way: str, data: Path) -> float:
    speech = np.divide(an_hour(data), 32768, dtype=np.float32)
    function = getattr(audio, name)
    if way == "Direct call":
        jax.block_until_ready(function(speech, RATE))
    else:
        audio.extract(function, cut(speech) if way == "Many clips" else [speech], RATE)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6


def memory() -> None:
    names, ways = ["plp", "mfcc", "lpcc", "formants", "pitch"], ["Many clips", "One clip", "Direct call"]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        jobs = [pool.submit(peak_megabytes, *case, data_dir()) for case in itertools.product(names, ways)]
        peaks = np.reshape([job.result() for job in jobs], (len(names), len(ways)))
    print("Peak MB of a fresh process, its 230 MB of float32 audio included\n")
    show(peaks, ways, showindex=names, floatfmt=".0f")


def main(_: list[str]) -> None:
    if MEMORY.value:
        memory()
    else:
        with tempfile.TemporaryDirectory() as folder:
            speed(Path(folder))


if __name__ == "__main__":
    app.run(main)
