"""Stops a tiny gait run at random moments, resumes it, and compares every weight with an undisturbed run's.

  python -m benchmarks.kills --small_disk=DIR

DIR is an empty folder on a small file system of its own, which gets filled up. Without root, for example:

  unshare -rm sh -c 'mount -t tmpfs -o size=16m none DIR && python -m benchmarks.kills --small_disk=DIR'
"""

import contextlib
import os
import random
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import jax
import numpy as np
from absl import app, flags

from benchmarks.tiny_gait import tiny_command
from gaitav.io.checkpoints import load_checkpoint

SMALL_DISK = flags.DEFINE_string("small_disk", None, "A folder on a file system with under 100 MB free.")
SEED = flags.DEFINE_integer("seed", 0, "Seeds the moments.")
NETWORKS, STOPS_OF_A_KIND = 14, 5
Job = list[subprocess.Popen]


def start(folder: Path, processes: int = 1) -> Job:
    settings = [f"--split_seeds={NETWORKS}", "--epochs=8", "--checkpoint_seconds=0", f"--out_dir={folder}"]
    with socket.create_server(("127.0.0.1", 0)) as probe:
        cluster = [
            f"--cluster=127.0.0.1:{probe.getsockname()[1]}",
            "--num_processes=2",
            "--heartbeat_seconds=10",
        ]
    direct = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()}
    return [
        subprocess.Popen(
            tiny_command("gait", *settings, *[*cluster, f"--process_id={number}"] * (processes > 1)),
            env={**direct, "JAX_NUM_CPU_DEVICES": str(2 // processes)},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )
        for number in range(processes)
    ]


def wait_for(job: Job, condition: Callable[[], object]) -> None:
    while job[0].poll() is None:
        with contextlib.suppress(FileNotFoundError):  # a checkpoint went away under the search
            if condition():
                return
        time.sleep(0.005)


def last_words(job: Job) -> list[str]:
    return [process.communicate()[1].strip().rpartition("\n")[2] for process in job]


def finish(folder: Path, processes: int = 1) -> None:
    words = last_words(job := start(folder, processes))
    if any(process.returncode for process in job):
        sys.exit(f"The run in {folder} failed: {words}")


def finished_networks(folder: Path) -> list[Path]:
    return sorted(folder.glob("networks/*/*/final"))


def half_saved(folder: Path) -> list[Path]:
    return [*folder.glob("networks/wave_*/*-tmp*"), *folder.glob("networks/*/*/*-tmp*")]


def stop_once(kind: str, folder: Path, after_networks: int, moments: random.Random) -> bool:
    """Whether the run was still going when it was hit."""
    job, started = start(folder, 2 if kind == "a lost process" else 1), time.time()
    wait_for(job, lambda: any(path.stat().st_mtime > started for path in folder.glob("networks/*/*")))
    wait_for(job, lambda: len(finished_networks(folder)) >= after_networks)
    time.sleep(moments.uniform(0, 0.3))
    if kind == "while saving":
        wait_for(job, lambda: any(p.stat().st_mtime > started for p in half_saved(folder)))
    ballast, victim = folder.with_name("ballast"), moments.randrange(len(job))
    if kind == "a full disk":
        with contextlib.suppress(OSError), ballast.open("wb", buffering=0) as file:
            while True:
                file.write(bytes(4096))
    else:
        job[victim].kill()
    words = last_words(job)
    ballast.unlink(missing_ok=True)
    torn = len(half_saved(folder))
    statuses = [process.returncode for process in job]
    print(f"  {len(finished_networks(folder))} networks done, {torn} half saved, exit {statuses}", flush=True)
    if kind == "a full disk":
        print(f"    {words[0]}")
    return all(statuses)


def identical(folder: Path, reference: Path) -> bool:
    weights = [jax.tree.leaves(list(map(load_checkpoint, finished_networks(f)))) for f in (folder, reference)]
    tables = ("splits.csv", "predictions.csv", "window_predictions.csv", "report.html")
    return (
        len(weights[0]) == len(weights[1])
        and all(map(np.array_equal, *weights))
        and all((folder / name).read_bytes() == (reference / name).read_bytes() for name in tables)
    )


def main(_: list[str]) -> None:
    if SMALL_DISK.value and shutil.disk_usage(SMALL_DISK.value).free > 10**8:
        sys.exit("--small_disk must name a folder with under 100 MB free, since it gets filled up.")
    moments, verdicts = random.Random(SEED.value), []
    with (
        tempfile.TemporaryDirectory() as scratch,
        tempfile.TemporaryDirectory(dir=SMALL_DISK.value or None) as small,
    ):
        finish(reference := Path(scratch, "reference"))
        for number, kind in enumerate(["anywhere", "while saving", "a lost process", "a full disk"]):
            if kind == "a full disk" and not SMALL_DISK.value:
                print("SKIPPED: a full disk, which needs --small_disk.")
                continue
            folder = Path(small if kind == "a full disk" else scratch, f"run_{number}")
            print(f"Stopped by {kind}:" if kind.startswith("a ") else f"Killed {kind}:")
            counts = sorted(moments.sample(range(NETWORKS - 4), STOPS_OF_A_KIND))
            if kind == "anywhere":
                counts[-1] = NETWORKS  # while it writes its outputs
            hits = sum(stop_once(kind, folder, count, moments) for count in counts)
            finish(folder, 2 if kind == "a lost process" else 1)
            verdicts.append(identical(folder, reference))
            print(f"  {hits} stops hit a running job; identical after resuming: {verdicts[-1]}", flush=True)
        folder = Path(scratch, "contested")
        refused = sum("is in use" in words for words in last_words([*start(folder), *start(folder)]))
        verdicts.append(identical(folder, reference))
        print(f"Two commands at once: {refused} refused; identical: {verdicts[-1]}")
    sys.exit(not all(verdicts))


if __name__ == "__main__":
    app.run(main)
