"""Pitch tracking: the cheapest path through each frame's candidate periods and an unvoiced state."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from gaitav.audio.framing import (
    DEFAULT_FRAMING,
    Framing,
    Length,
    Rate,
    Waveform,
    compiled,
    matmul,
    valid_samples,
    windows,
)
from gaitav.audio.pitch_candidates import Candidates, find_candidates
from gaitav.errors import GaitavError

__all__ = ["Pitch", "pitch"]


class Pitch(NamedTuple):
    """One value a frame: its centre in seconds, F0 in Hz (0 where unvoiced), and the voicing decision."""

    times: Array
    f0: Array
    voiced: Array


class _Costs(NamedTuple):
    """In units of correlation, for frames 10 ms apart. docs/speech.md says what they were tuned on."""

    threshold: float = -0.03  # The least correlation that a frame needs to be voiced.
    quiet: float = 0.023  # More for each dB by which a frame lies below the nearby peak,
    faint: float = 0.028  # by which that exceeds `faint_db`,
    faint_db: float = 25.0
    background: float = 0.084  # by which it lies within `background_db` of the nearby pauses,
    background_db: float = 10.0
    noise: float = 0.062  # by which it lies within `noise_db` of the nearby aperiodic power,
    noise_db: float = 11.0
    dip: float = 0.033  # by which it lies below its neighbours,
    early: float = 0.023  # and below the later ones: a voice starts abruptly, and fades slowly.
    # Less where the nearby peak lies so many dB above the pauses, as noise lowers a voice's correlation.
    masked_db: tuple[float, ...] = (5.0, 10.0, 12.0, 22.0)  # Steady noise alone stays under the first.
    masked: tuple[float, ...] = (0.0, 0.4, 0.4, 0.0)
    subharmonic: float = 0.085  # For each octave below the frame's best candidate.
    stray: float = 0.21  # For each octave by which a candidate is over `stray_octaves` from the nearby pitch.
    stray_octaves: float = 0.53
    jump: float = 1.5  # For each octave between one frame and the next.
    # For a change of voicing, then for each dB of a rise and of a fall there: a ramp belongs to the voiced stretch.
    onset: tuple[float, float, float] = (0.72, 0.032, 0.075)
    offset: tuple[float, float, float] = (0.85, 0.053, 0.03)


_COSTS = _Costs()
_NEIGHBOUR_SECONDS = 0.03
_POOL_SECONDS = 0.1  # Wider context is gathered over pools of frames, which is far cheaper.
_NEARBY_POOLS = 20
_PITCH_MEMORY_POOLS = 4
_MAX_STEP_DB, _MAX_RISE_DB = 15.0, 25.0
_PURE, _PURE_RELIEF = 0.96, 0.7
_ABSENT_DB = -1e3


def _running_max(values: Array, before: int, after: int) -> Array:
    return jax.lax.reduce_window(
        values, -jnp.inf, jax.lax.max, (before + 1 + after,), (1,), [(before, after)]
    )


def _pools(values: Array, shift: float, fill: float) -> Array:
    size = max(1, round(_POOL_SECONDS / shift))
    return jnp.pad(values, (0, -len(values) % size), constant_values=fill).reshape(-1, size)


def _unvoiced_score(level: Array, correlation: Array, inside: Array, shift: float, costs: _Costs) -> Array:
    """The score that a candidate must beat. Only differences of levels enter, so the gain does not."""

    def nearby_max(values: Array) -> Array:
        pools = _pools(jnp.where(inside, values, _ABSENT_DB), shift, _ABSENT_DB)
        return _running_max(pools.max(axis=1), _NEARBY_POOLS, _NEARBY_POOLS).repeat(pools.shape[1])[
            : len(values)
        ]

    reach, heard = max(1, round(_NEIGHBOUR_SECONDS / shift)), jnp.where(inside, level, _ABSENT_DB)
    envelope, later = _running_max(heard, reach, reach), _running_max(heard, 0, reach)
    aperiodic = envelope + 10 * jnp.log10(jnp.clip(1 - correlation, 0.01, 1))
    peak, pauses = nearby_max(level), -nearby_max(-envelope)
    below_peak = peak - level
    # A held vowel has no pauses, and must not count as its own background as a hum between words does.
    background = jnp.minimum(below_peak, jax.nn.relu(costs.background_db - level + pauses))
    # Nor must the faint end of a glide or a decrescendo, which is far more periodic than speech near a noise.
    background *= 1 - _PURE_RELIEF * jnp.clip((correlation - _PURE) / 0.02, 0, 1)
    return (
        costs.threshold
        + costs.quiet * below_peak
        + costs.faint * jax.nn.relu(below_peak - costs.faint_db)
        + costs.background * background
        + costs.noise * jax.nn.relu(costs.noise_db - level - nearby_max(-aperiodic))
        + costs.dip * (envelope - level)
        + costs.early * jnp.minimum(later - level, _MAX_RISE_DB)
        - jnp.interp(peak - pauses, jnp.array(costs.masked_db), jnp.array(costs.masked))
    )


def _voiced_scores(candidates: Candidates, shift: float, costs: _Costs) -> Array:
    """Each candidate's correlation, less what makes its frequency unlikely."""
    octaves, heights, power = candidates
    weight = jnp.sqrt(power[:, 0]) * jax.nn.relu(heights[:, 0]) ** 4  # Zero in padding.
    memory = np.exp(-np.abs(np.arange(-_NEARBY_POOLS, _NEARBY_POOLS + 1)) / _PITCH_MEMORY_POOLS)

    def nearby_sum(values: Array) -> Array:
        pools = _pools(values, shift, 0.0)
        padded = jnp.pad(pools.sum(axis=1), _NEARBY_POOLS)
        sums = matmul(memory, windows(padded, jnp.arange(len(pools)), len(memory)).T)
        return sums.repeat(pools.shape[1])[: len(values), None]

    usual = nearby_sum(weight * octaves[:, 0]) / jnp.maximum(nearby_sum(weight), 1e-30)
    stray = jax.nn.relu(jnp.abs(octaves - usual) - costs.stray_octaves)
    scores = heights + costs.subharmonic * (octaves - octaves[:, :1]) - costs.stray * stray
    return jnp.where(heights > 0, scores, -1e3)


def _best_path(scores: Array, octaves: Array, count: Any, jump: Any, switch: Array) -> Array:
    """Viterbi's algorithm over the first `count` frames of (frames, states). State 0 is unvoiced.

    `switch` has each frame's cost of an onset and of an offset.
    """
    voiced = jnp.arange(scores.shape[1]) > 0

    def transitions(frame: Array) -> Array:
        """The cost from each state of `frame - 1` (rows) to each state of `frame`."""
        distance = jnp.abs(octaves[frame - 1][:, None] - octaves[frame][None])
        onset, offset = switch[frame]
        return jnp.where(
            voiced[:, None] == voiced[None], jump * distance, jnp.where(voiced[None], onset, offset)
        )

    def forward(frame: Array, totals: Array) -> Array:
        total = (totals[frame - 1][:, None] + transitions(frame)).min(axis=0) + totals[frame]
        return totals.at[frame].set(total - total.min())  # Sums stay small, and so precise, for hours.

    def backward(step: Array, path: Array) -> Array:
        frame = count - step
        return path.at[frame - 1].set(jnp.argmin(totals[frame - 1] + transitions(frame)[:, path[frame]]))

    totals = jax.lax.fori_loop(1, count, forward, -scores)
    path = jnp.zeros(len(scores), int).at[count - 1].set(jnp.argmin(totals[count - 1]))
    return jax.lax.fori_loop(1, count, backward, path)


def _track(candidates: Candidates, count: Any, shift: float, costs: _Costs) -> tuple[Array, Array]:
    inside = jnp.arange(len(candidates.heights)) < count
    fixed = jax.lax.stop_gradient(candidates)
    level = 10 * jnp.log10(jnp.maximum(fixed.power[:, 0], 1e-30))
    unvoiced = _unvoiced_score(level, fixed.heights[:, 0], inside, shift, costs)
    scores = jnp.column_stack([unvoiced, _voiced_scores(fixed, shift, costs)])
    octaves = jnp.pad(candidates.octaves, ((0, 0), (1, 0)))
    # Scores add up once a frame and transitions once an event, so closer frames need dearer transitions.
    rate = 0.01 / shift
    step = (jnp.diff(level, prepend=level[:1]) * rate).clip(-_MAX_STEP_DB, _MAX_STEP_DB)[:, None]
    fixed_cost, rise, fall = np.array([costs.onset, costs.offset], np.float32).T[:, None]
    switch = fixed_cost + jnp.maximum(rise * step, -fall * step)
    path = _best_path(scores, jax.lax.stop_gradient(octaves), count, costs.jump * rate, switch * rate)
    voiced = inside & (path > 0)
    return jnp.where(voiced, jnp.exp2(jnp.take_along_axis(octaves, path[:, None], axis=1)[:, 0]), 0), voiced


@compiled
def pitch(
    waveform: Waveform,
    sample_rate: Rate,
    *,
    min_f0: float | int = 60.0,
    max_f0: float | int = 500.0,
    framing: Framing = DEFAULT_FRAMING,
    length: Length = None,
) -> Pitch:
    """F0 and voicing on the frames of the cepstra, in the manner of ESPS's RAPT (Talkin, 1995).

    Peaks of a normalised cross-correlation are each frame's candidates. Dynamic programming then
    finds the path that best trades their heights against jumps in log F0 and changes of voicing.
    Unlike RAPT, it takes one pass, and judges a frame's power against the loudest frame and the
    noise floor nearby, so the recording's level does not matter. `f0` is differentiable along
    the chosen path.

    >>> track = pitch(jnp.sin(2 * jnp.pi * 220 * jnp.arange(16000) / 16000), 16000)
    >>> round(float(track.f0[50]))
    220

    Args:
        min_f0: The lowest F0 to look for, in Hz.
        max_f0: The highest.

    The other arguments are those of `plp`. Frames past `length` are unvoiced.
    """
    count = framing.count(valid_samples(waveform, length), sample_rate)
    if not 20 <= min_f0 < max_f0 <= min(2000, sample_rate / 4):
        raise GaitavError(
            f"min_f0 {min_f0} and max_f0 {max_f0} must rise within 20 to {min(2000, sample_rate / 4):g} Hz"
        )
    candidates = find_candidates(waveform, sample_rate, float(min_f0), float(max_f0), framing, length)
    times = framing.times(len(candidates.heights), sample_rate)
    if not len(times):
        return Pitch(times, times, times.astype(bool))
    # One NaN would spread along the whole path, so such frames are tracked as silence.
    known = jnp.isfinite(candidates.power)
    candidates = Candidates(*(jnp.where(known, part, 0) for part in candidates))
    f0, voiced = _track(candidates, count, framing.shift, _COSTS)
    return Pitch(times, jnp.where(known[:, 0], f0, jnp.nan), voiced)
