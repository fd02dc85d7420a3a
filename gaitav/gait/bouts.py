"""Finds straight walking in a recording, so that nothing else is judged.

Standing, turning and dead channels are cut away sample by sample. What is left is tested in windows, for what
every walk has and a vehicle, a machine or a fidget lacks. No test depends on how the sensor is mounted. The
thresholds were set on generated noise, and on the OU-ISIR walks of subjects whose id does not divide by 5.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gaitav.errors import GaitavError
from gaitav.io.inertial.motion import Stretch
from gaitav.io.recordings import SAMPLE_RATE
from gaitav.spans import moving_mean, spans

__all__ = ["SHORTEST_BOUT", "Walking", "find_walking", "walking_bouts"]

# In samples.
SHORTEST_BOUT = 150
_STILL_WINDOW, _TURN_WINDOW, _WINDOW, _HOP, _FFT = 40, 100, 300, 100, 512
_PERIOD_SLACK = 11
_STEP_LAGS = (28, 180)  # from a toddler's step to a slow stride
_CHUNK = 2**18  # bounds the memory; a bout that crosses a chunk's end is cut there

_STILL = 0.04  # g, root mean square
_STILL_SHARE = 0.1  # of the variance nearby
_TURN = np.radians(35)  # a second
_NEIGHBOURS = 5  # windows
# Without and with a gyroscope: the regularity that noise rarely reaches, times the root of its seconds.
_CHANCE = (0.85, 0.7)
_DEAD = "with a dead channel"
# Noise repeats itself by chance for a few seconds. So a bout that is neither very regular nor long counts only
# where there is more walking than of these:
_IRREGULAR, _SWAYING = "irregular movement", "swaying like a machine"
_VERY_REGULAR = 0.7
_CLEAR_SECONDS, _LONG_SECONDS = 3.0, 10.0


class Walking(NamedTuple):
    bouts: list[Stretch]
    others: dict[str, float]  # the seconds spent otherwise, by what they look like, the most first


def find_walking(stretches: Sequence[Stretch]) -> Walking:
    """The bouts of a recording. None crosses a gap. Turns are seen only with a gyroscope."""
    found: list[tuple[Stretch, float]] = []
    others: Counter[str] = Counter()
    for start, whole in stretches:
        for offset in range(0, len(whole), _CHUNK):
            signal = whole[offset : offset + _CHUNK]
            for first, last, regularity in _candidates(signal, others):
                found.append(
                    (Stretch(start + (offset + first) / SAMPLE_RATE, signal[first:last]), regularity)
                )
    bouts = [bout for bout, _ in found]
    if (samples := sum(len(bout.signal) for bout in bouts)) < others[_IRREGULAR] + others[_SWAYING]:
        bouts = [
            bout
            for bout, regularity in found
            if bout.seconds >= (_CLEAR_SECONDS if regularity >= _VERY_REGULAR else _LONG_SECONDS)
        ]
        others[_IRREGULAR] += samples - sum(len(bout.signal) for bout in bouts)
    return Walking(bouts, {reason: count / SAMPLE_RATE for reason, count in others.most_common() if count})


def walking_bouts(stretches: Sequence[Stretch]) -> list[Stretch]:
    """`find_walking`'s bouts, or a `GaitavError` that says what the recording holds instead."""
    bouts, others = find_walking(stretches)
    if not bouts:
        held = ", ".join(f"{seconds:.1f} s {reason}" for reason, seconds in list(others.items())[:3])
        raise GaitavError(f"no walking: {held}")
    return bouts


def _candidates(signal: np.ndarray, others: Counter[str]) -> list[tuple[int, int, float]]:
    """The first sample, end and regularity of each bout. Adds the other samples to `others`."""
    too_short = f"in stretches under {SHORTEST_BOUT / SAMPLE_RATE:g} s"
    if len(signal) < SHORTEST_BOUT:
        others[too_short] += len(signal)
        return []
    still = _still(signal[:, -3:])
    masks = {"still": still, _DEAD: _stuck(signal), "turning": _turning(signal, still)}
    cut = np.zeros(len(signal), bool)
    for reason, mask in masks.items():
        others[reason] += int((mask & ~cut).sum())
        cut |= mask
    candidates = []
    for first, last in spans(~cut):
        if last - first < SHORTEST_BOUT:
            others[too_short] += last - first
            continue
        size = min(last - first, _WINDOW)
        starts = np.linspace(0, last - first - size, -(-(last - first - size) // _HOP) + 1).astype(int)
        windows = sliding_window_view(signal[first:last], size, axis=0)[starts]
        faults, regularity = _examine(windows, (last - first) / SAMPLE_RATE)
        covered = np.zeros(last - first, bool)
        for start in starts[faults == ""]:
            covered[start : start + size] = True
        nearest = np.searchsorted(starts, np.flatnonzero(~covered) - size + 1)
        reasons, counts = np.unique(faults[nearest], return_counts=True)
        others.update(dict(zip(reasons.tolist(), counts.tolist(), strict=True)))
        for start, stop in spans(covered):
            inside = (starts >= start) & (starts + size <= stop)
            candidates.append((first + start, first + stop, float(np.median(regularity[inside]))))
    return candidates


def _still(acceleration: np.ndarray) -> np.ndarray:
    """True for every sample of every quiet window, which puts the ends of a walk on the very sample."""
    smooth = moving_mean(acceleration, 5)
    variance = (moving_mean(smooth**2, _STILL_WINDOW) - moving_mean(smooth, _STILL_WINDOW) ** 2).sum(axis=1)
    # Restless standing is quiet too, beside a walk. The limit rises no further than it must, to spare the walk.
    least = np.pad(np.minimum.reduceat(variance, np.arange(0, len(variance), _HOP)), 1, "edge")
    floor = sliding_window_view(least, 3).min(axis=1).repeat(_HOP)[: len(variance)]
    limit = np.minimum(3 * floor, _STILL_SHARE * moving_mean(variance, _WINDOW)).clip(_STILL**2)
    return moving_mean(variance < limit, _STILL_WINDOW) > 0


def _stuck(signal: np.ndarray) -> np.ndarray:
    changes = moving_mean(np.diff(signal, axis=0, prepend=signal[:1]) != 0, _STILL_WINDOW)
    return moving_mean((changes == 0).any(axis=1), _STILL_WINDOW) > 0


def _turning(signal: np.ndarray, still: np.ndarray) -> np.ndarray:
    """The hips swing about the vertical with every stride, which a second's mean cancels."""
    if signal.shape[1] < 6:
        return np.zeros(len(signal), bool)
    up = moving_mean(signal[:, 3:], _TURN_WINDOW)
    yaw = (signal[:, :3] * up).sum(axis=1) / np.maximum(np.linalg.norm(up, axis=1), 1e-6)
    yaw[still] = 0  # a turn on the spot is cut already, and must not blur into the walk
    return np.abs(moving_mean(moving_mean(yaw, _TURN_WINDOW), _TURN_WINDOW // 2)) > _TURN


def _examine(windows: np.ndarray, seconds: float) -> tuple[np.ndarray, np.ndarray]:
    """Why each of a stretch's `[windows, channels, samples]` is no walk, or "", and how regular it is."""
    size, has_gyroscope = windows.shape[-1], windows.shape[1] == 6
    gravity = windows[:, -3:].mean(axis=-1)
    strength = np.linalg.norm(gravity, axis=1)
    up = gravity / np.maximum(strength, 1e-6)[:, None]
    lean = windows[:, -3:, : size // 2].mean(axis=-1) - windows[:, -3:, size // 2 :].mean(axis=-1)

    centred = windows - windows.mean(axis=-1, keepdims=True)
    body = np.fft.irfft(np.fft.rfft(centred, _FFT) * _band(0.7, 8)[None, None])[..., :size]
    motion = body[:, -3:]
    bounce = np.einsum("wc,wct->wt", up, motion)[:, None]
    power, vigour = _spectrum(centred[:, -3:]), bounce.std(axis=(1, 2))
    axes = np.linalg.eigvalsh(motion @ motion.swapaxes(1, 2))
    spreads = centred.std(axis=-1).reshape(len(windows), -1, 3)  # by sensor, then axis
    rotation = np.linalg.norm(spreads[:, 0], axis=1)

    parts = [bounce, motion, body[:, :3]] if has_gyroscope else [bounce, motion]
    similarity = np.mean([_self_similarity(part) for part in parts], axis=0)
    # A walk nearly keeps its period from window to window. Drift resembles itself at any lag, and is discounted.
    nearby = sliding_window_view(similarity, _PERIOD_SLACK, axis=1).max(axis=-1)
    drift = _share(_spectrum(np.einsum("wc,wct->wt", up, centred[:, -3:])[:, None]), 0, 1, within=10)
    regularity = moving_mean(nearby, _NEIGHBOURS).max(axis=1) - drift
    chance = _CHANCE[has_gyroscope] / np.sqrt(min(seconds, _LONG_SECONDS / 2))

    faults = {
        "changing posture": (np.abs(strength - 1) > 0.25) | (np.linalg.norm(lean, axis=1) > 0.35),
        "vibration or noise": (_share(power, 0.7, 8) < 0.35) | (_share(_spectrum(bounce), 1, 3.3) < 0.12),
        _DEAD: (spreads.min(axis=-1) < 0.02 * spreads.max(axis=-1)).any(axis=1),  # it may still show noise
        "too gentle for steps": vigour < 0.04,
        "too violent, like running": vigour > 0.7,
        # A heel's strike gives overtones, and a body moves along all three axes.
        _SWAYING: (_share(power, 3.3, 10, within=10) < 0.06) | (axes[:, 0] < 0.05**2 * axes[:, 2]),
        _IRREGULAR: (regularity < chance) | (similarity.max(axis=1) < chance),
        "with a gyroscope that does not follow (see --gyro_unit and --ignore_gyroscope)": has_gyroscope
        & ((rotation < 0.08) | (rotation > 5)),
    }
    return np.select(list(faults.values()), list(faults), ""), regularity


def _band(low: float | int, high: float | int) -> np.ndarray:
    frequencies = np.fft.rfftfreq(_FFT, 1 / SAMPLE_RATE)
    return (low <= frequencies) & (frequencies < high)


def _share(power: np.ndarray, low: float | int, high: float | int, within: int = SAMPLE_RATE) -> np.ndarray:
    """The power from `low` to `high` Hz, as a share of that below `within`."""
    return power[:, _band(low, high)].sum(axis=1) / (power[:, _band(0, within)].sum(axis=1) + 1e-12)


def _spectrum(windows: np.ndarray) -> np.ndarray:
    tapered = windows * np.hanning(windows.shape[-1]).astype(np.float32)[None, None]
    return (np.abs(np.fft.rfft(tapered, _FFT)) ** 2).sum(axis=1)


def _self_similarity(windows: np.ndarray) -> np.ndarray:
    """The correlation of each window's channels with themselves a step or a stride later, by lag."""
    size = windows.shape[-1]
    lags = np.arange(_STEP_LAGS[0], min(_STEP_LAGS[1], size * 5 // 8))
    products = np.fft.irfft((np.abs(np.fft.rfft(windows, _FFT)) ** 2).sum(axis=1))[:, lags]
    energy = (windows**2).sum(axis=1).cumsum(axis=1)
    return products / np.sqrt(energy[:, size - 1 - lags] * (energy[:, -1:] - energy[:, lags - 1]) + 1e-12)
