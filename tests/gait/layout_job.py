"""A short run in a process of its own: `python layout_job.py FOLDER DEVICES [PORT PROCESS_ID]`.

In a cluster it then starts a second run, in which process 1 is killed.
"""

import os
import signal
import sys

import jax

from gaitav.cluster import Cluster, join_cluster, process_number
from gaitav.gait import experiment
from gaitav.gait.classifier import Recipe
from gaitav.gait.per_experiment import PerExperiment
from gaitav.gait.protocol import Protocol
from gaitav.gait.simulator import simulate_recordings
from gaitav.gait.sun import SunNetwork, SunSizes
from gaitav.io.recordings import Corpus
from gaitav.study import run
from gaitav.training.waves import Execution


def plan():
    corpus = Corpus("SYNTHETIC walks", simulate_recordings(16, seconds=1.5), synthetic=True)
    method = PerExperiment(
        SunNetwork(SunSizes((4,), (5,), (4,), (2,), (3,), 4)), Recipe(epochs=2, dropout_rate=0.3)
    )
    return experiment.plan_experiment(corpus, range(3), method, Protocol(("gender_all",)))


def kill_process_1(done, total):
    if process_number() and done:
        os.kill(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    folder, devices, *cluster = sys.argv[1:]
    jax.config.update("jax_num_cpu_devices", int(devices))
    if cluster:
        join_cluster(Cluster(f"127.0.0.1:{cluster[0]}", 2, int(cluster[1]), heartbeat_seconds=5))
    run.write_report = lambda *arguments: print("report", flush=True)  # plots take seconds
    print(experiment.run_experiment(plan(), folder)["training"], flush=True)
    if cluster:
        experiment.run_experiment(plan(), f"{folder}_cut", None, Execution(0, 0.0), kill_process_1)
