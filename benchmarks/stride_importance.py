"""What a trained `fast` relies on in SYNTHETIC walks, whose effects are known.

python -m benchmarks.stride_importance [--out_dir=DIR]

`gender` is the simulator's own: it changes the gain of yaw, roll and sideways, hardly that of vertical, and the
timing of all channels a little. `planted` is unrelated to it, and adds a bump to pitch at 35% of the stride.
"""

import dataclasses

import numpy as np
from absl import app, flags

import gaitav
from benchmarks.measure import show
from gaitav.commands.startup import configure_jax
from gaitav.gait.simulator import simulate_recordings
from gaitav.gait.strides import CHANNELS, PHASES, aligned, find_stride, shifted_walks

_OUT_DIR = flags.DEFINE_string("out_dir", None, "Keeps the run and its report.")
_PLACE, _WIDTH, _HEIGHT = 0.35, 0.04, 0.4  # in strides, and rad/s


def planted_corpus(subjects: int) -> gaitav.Corpus:
    recordings = simulate_recordings(subjects)
    bump = np.outer(_HEIGHT * np.exp(-0.5 * ((PHASES - _PLACE) / _WIDTH) ** 2), np.equal(CHANNELS, "pitch"))
    strides = aligned([find_stride(each.signal) for each in recordings])
    for number, (recording, stride) in enumerate(zip(recordings, strides, strict=True)):
        planted, old = number // 8 % 2, recording.subject
        recordings[number] = dataclasses.replace(
            recording,
            subject=gaitav.Subject(
                old.id, old.gender, old.age, {"planted": ["no", "yes"][planted]}, old.corpus
            ),
            signal=shifted_walks(stride, planted * bump[None], len(recording.signal))[0],
        )
    return gaitav.Corpus("SYNTHETIC walks with a planted bump", recordings, synthetic=True)


def main(_: list[str]) -> None:
    configure_jax()
    results = gaitav.evaluate("fast", planted_corpus(240), "gender,planted", _OUT_DIR.value, seeds=[0, 1])
    for kind, names in {"channels": CHANNELS, "parts": [f"{n}-{n + 10}%" for n in range(0, 100, 10)]}.items():
        rows = []
        for target, each in results["strides"]["targets"].items():
            accuracy = results["experiments"][target]["test"]["recording"]["balanced_accuracy"]["mean"]
            figures = zip(*each["reliance"][kind].values(), strict=True)
            rows.append(
                [target, f"{accuracy:.3f}", *(f"{mean:.2f} ± {error:.2f}" for mean, error in figures)]
            )
        show(rows, ["Target", "Balanced accuracy", *names], f"Fall in the true class's log-odds, by {kind}")


if __name__ == "__main__":
    app.run(main)
