"""Times `gender_all` beside the same network in PyTorch.

  python -m benchmarks.gait_speed

gaitav runs as the whole command, with empty caches. PyTorch's ways are timed on a few steps, and the fastest
again before and after the command; its training time is that rate times the command's number of steps.
"""

import json
import multiprocessing
import os
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import torch
from absl import app, flags

from benchmarks.measure import data_dir, measure, module_command
from benchmarks.sun_torch import training_seconds
from gaitav.io import ou_isir

SPLITS = flags.DEFINE_integer("split_seeds", 10, "Splits in the command.")
PEER_STEPS = flags.DEFINE_integer("peer_steps", 600, "Steps in each timing of PyTorch's fastest way.")


def peer_step_seconds(
    data: tuple, steps: int, processes: int, threads: int, compiled: bool, device: str, autocast: bool = False
) -> float:
    """Seconds for a step of one split, with `processes` splits training at once."""
    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, ProcessPoolExecutor(processes, context) as pool:
        arguments = (*data, steps, threads, compiled, device, manager.Barrier(processes), autocast)
        jobs = [pool.submit(training_seconds, *arguments) for _ in range(processes)]
        return float(np.mean([job.result() for job in jobs])) / steps / processes


def run_command(splits: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        settings = ["--experiments=gender_all", f"--split_seeds={splits}", f"--data_dir={data_dir()}/ou_isir"]
        took = measure(
            module_command("experiments.gait", *settings, f"--out_dir={folder}/run"), GAITAV_CACHE=folder
        )
        training = json.loads(Path(folder, "run", "results.json").read_text())["training"]
    return {"whole": took.seconds, "peak_gb": took.peak_gb, **training}


def main(_: list[str]) -> None:
    recordings, _excluded = ou_isir.read_part(data_dir() / "ou_isir", ou_isir.PARTS["manual_center"])
    windows = np.stack(
        [recording.signal[start:][:100] for recording in recordings for start in (0, 25, 50, 75)]
    )
    labels = np.repeat([recording.subject.gender == "male" for recording in recordings], 4)
    data = ((windows - windows.mean(axis=(0, 1))) / windows.std(axis=(0, 1)), labels)

    cores, gpu = len(os.sched_getaffinity(0)), torch.cuda.is_available()
    layouts = [(1, 1)] if gpu else [(1, cores), (cores, 1)]
    ways = [(*layout, compiled, "cuda" if gpu else "cpu") for layout in layouts for compiled in (False, True)]
    trials = {way: peer_step_seconds(data, 100, *way) for way in ways}
    for (processes, threads, compiled, device), seconds in trials.items():
        mode = "compiled" if compiled else "eager"
        print(
            f"PyTorch, {device}, {processes} processes of {threads} threads, {mode}: {seconds * 1e3:.1f} ms a step"
        )
    fastest = min(trials, key=trials.__getitem__)

    rounded = peer_step_seconds(data, 100, *fastest, autocast=True)
    print(f"PyTorch's fastest way under bfloat16 autocast: {rounded * 1e3:.1f} ms a step")

    before = peer_step_seconds(data, PEER_STEPS.value, *fastest)
    ours = run_command(SPLITS.value)
    after = peer_step_seconds(data, PEER_STEPS.value, *fastest)
    peer = min(before, after) * ours["steps"]
    print(f"PyTorch's fastest: {before * 1e3:.1f} ms a step before the command, {after * 1e3:.1f} after")
    print(f"PyTorch, {ours['steps']} steps at the better rate: {peer:.0f} s")
    print(
        f"gaitav, training with compilation, scoring and saving: {ours['seconds']:.0f} s, {peer / ours['seconds']:.2f}x"
    )
    print(
        f"gaitav, whole command: {ours['whole']:.0f} s, {peer / ours['whole']:.2f}x; {ours['peak_gb']:.2f} GB at most"
    )
    if gpu:
        print(f"{SPLITS.value} splits cost {ours['whole'] / run_command(1)['whole']:.2f}x one split")


if __name__ == "__main__":
    app.run(main)
