"""Synthetic walks, as a sensor on the lower back would record them. They describe no real people.

A walk is a sum of harmonics of the stride. Stature sets the cadence, as for a pendulum; women's hips roll and
turn more, and men sway more, from puberty on; children's strides vary more; the old bounce less. Every effect
is about as large as the differences between people, so the classes overlap.
"""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from gaitav.errors import GaitavError
from gaitav.io.recordings import SAMPLE_RATE, Recording, Subject

__all__ = ["MAX_SUBJECTS", "simulate_outing", "simulate_recordings"]

MAX_SUBJECTS = 100_000
# The amplitudes of the stride's first six harmonics, in rad/s and g. What tells left from right repeats once
# a stride (odd harmonics), and the rest once a step (even harmonics).
_HARMONICS = np.array(
    [
        [0.00, 0.20, 0.00, 0.16, 0.00, 0.06],  # pitch
        [0.40, 0.00, 0.18, 0.00, 0.08, 0.00],  # yaw
        [0.18, 0.00, 0.22, 0.00, 0.07, 0.00],  # roll
        [0.07, 0.00, 0.08, 0.00, 0.07, 0.00],  # sideways
        [0.00, 0.27, 0.00, 0.08, 0.00, 0.07],  # vertical
        [0.00, 0.18, 0.00, 0.07, 0.00, 0.05],  # forward
    ]
)
_ORDERS = np.arange(1, 7)
_GRAVITY = np.array([0.0, -1.0, 0.0])


def simulate_recordings(subjects: int = 80, seed: int = 0, seconds: float = 3.5) -> list[Recording]:
    """Two walks each, of equally many girls, boys, women and men. More subjects leave the first ones alone."""
    if not 1 <= subjects <= MAX_SUBJECTS:
        raise GaitavError(f"the simulator makes 1 to {MAX_SUBJECTS:,} subjects, not {subjects:,}")
    return [
        recording
        for number in range(subjects)
        for recording in _walks_of(number, np.random.default_rng([seed, number]), seconds)
    ]


def simulate_outing(
    walks: Sequence[np.ndarray], seed: int = 0, standing_seconds: float = 3.0, turn_seconds: float = 2.0
) -> np.ndarray:
    """One recording of someone who stands, turns about, walks, and so on for each of `[samples, 6]` walks.

    A turn is half a circle on the spot, with shuffling steps. The walks, which may be real, stay as they are.
    """
    random = np.random.default_rng(seed)
    gravity = walks[0][:, 3:].mean(axis=0)
    up = gravity / np.linalg.norm(gravity)

    def standing(seconds: float) -> np.ndarray:
        time = np.arange(round(seconds * SAMPLE_RATE))[:, None] / SAMPLE_RATE
        sway = 0.01 * np.sin(2 * np.pi * (0.3 * time + random.random((1, 6))))
        return np.concatenate([np.zeros(3), up])[None] + sway + random.normal(0, 0.005, sway.shape)

    def turning() -> np.ndarray:
        signal = standing(turn_seconds)
        time = np.arange(len(signal)) / SAMPLE_RATE
        effort = np.sin(np.pi * time / turn_seconds)
        signal[:, :3] += np.outer(random.choice([-1, 1]) * np.pi**2 / (2 * turn_seconds) * effort, up)
        shuffle = np.sin(
            2 * np.pi * 0.8 * time[:, None, None] * _ORDERS[None, None] + random.random((1, 6, 6)) * 7
        )
        return signal + 0.5 * effort[:, None] * (shuffle * _HARMONICS[None]).sum(axis=-1)

    parts = [part for walk in walks for part in (standing(standing_seconds), turning(), walk)]
    return np.concatenate([*parts, turning(), standing(standing_seconds)]).astype(np.float32)


def _walks_of(number: int, random: np.random.Generator, seconds: float) -> list[Recording]:
    male, adult = number % 2, number // 2 % 2
    age = int(random.integers(20, 76) if adult else random.integers(4, 20))
    subject = Subject(f"synthetic-{number:05d}", "male" if male else "female", age, corpus="synthetic_gait")

    childhood = np.clip((17 - age) / 13, 0, 1)
    maleness = (2 * male - 1) * np.clip(age / 18, 0.3, 1)
    old_age = max(age - 50, 0) / 25
    stature = (1.66 - 0.6 * childhood + 0.06 * maleness) * random.lognormal(0, 0.04)
    stride_rate = 0.97 * np.sqrt(1.66 / stature) * random.lognormal(0, 0.04)
    gains = 0.45 * childhood - 0.15 * old_age + maleness * np.array([0.0, -0.16, -0.22, 0.12, 0.04, 0.0])
    amplitudes = (_HARMONICS + 0.01) * random.lognormal(gains[:, None], 0.2, _HARMONICS.shape)
    phases = np.outer(_ORDERS, _ORDERS) + 0.04 * (male + childhood) * _ORDERS[None]
    phases = random.normal(phases, 0.35)
    mounting = Rotation.from_rotvec(random.normal(0, 0.07, 3))

    walks = []
    for walk in (1, 2):
        time = np.arange(round(seconds * SAMPLE_RATE)) / SAMPLE_RATE
        drift = random.normal(0, 0.002 + 0.004 * childhood, len(time)).cumsum()
        stride = 2 * np.pi * (stride_rate * random.lognormal(0, 0.015) * time + random.random()) + drift
        waves = np.sin(stride[:, None, None] * _ORDERS + phases)
        motion = (waves * amplitudes * random.lognormal(0, 0.06, amplitudes.shape)).sum(axis=-1)
        signal = np.hstack([mounting.apply(motion[:, :3]), mounting.apply(motion[:, 3:] + _GRAVITY)])
        signal += random.normal(0, 0.02, signal.shape)
        walks.append(Recording(f"{subject.id}_walk{walk}", subject, signal.astype(np.float32)))
    return walks
