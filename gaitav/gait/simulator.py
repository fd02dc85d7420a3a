"""Synthetic walks, as a sensor on the lower back would record them. They describe no real people.

A walk is a sum of harmonics of the stride. Stature sets the cadence, as for a pendulum; women's hips roll and
turn more, and men sway more, from puberty on; children's strides vary more; the old bounce less. Every effect
is about as large as the differences between people, so the classes overlap.
"""

import numpy as np
from scipy.spatial.transform import Rotation

from gaitav.errors import GaitavError
from gaitav.io.recordings import SAMPLE_RATE, Recording, Subject

__all__ = ["MAX_SUBJECTS", "simulate_recordings"]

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


def _walks_of(number: int, random: np.random.Generator, seconds: float) -> list[Recording]:
    male, adult = number % 2, number // 2 % 2
    age = int(random.integers(20, 76) if adult else random.integers(4, 20))
    subject = Subject(f"synthetic-{number:05d}", "male" if male else "female", float(age))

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
