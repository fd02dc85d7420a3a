"""Pitch tracking: the cheapest path through each frame's candidate periods and an unvoiced state."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array

from gaitav.audio.framing import DEFAULT_FRAMING, Framing, Length, Rate, Waveform, compiled, valid_samples
from gaitav.audio.periodicity import Candidates, find_candidates
from gaitav.errors import GaitavError

__all__ = ["Pitch", "pitch"]


class Pitch(NamedTuple):
    """One value a frame: its centre in seconds, F0 in Hz (0 where unvoiced), and the voicing decision."""

    times: Array
    f0: Array
    voiced: Array


class _Costs(NamedTuple):
    """In units of correlation, for frames 10 ms apart."""

    threshold: float = 0.45
    quiet: float = 0.03
    quiet_db: float = 20.0
    buried: float = 0.03
    buried_db: float = 15.0
    jump: float = 0.8
    switch: float = 0.3


_COSTS = _Costs()
_POOL_SECONDS = 0.16
_NEARBY_POOLS = 12


def _nearby_max(values: Array, pool: int) -> Array:
    """The maximum over about two seconds on either side of each frame."""
    pools = jnp.pad(values, (0, -len(values) % pool), constant_values=-jnp.inf).reshape(-1, pool).max(axis=1)
    nearby = jax.lax.reduce_window(pools, -jnp.inf, jax.lax.max, (2 * _NEARBY_POOLS + 1,), (1,), "SAME")
    return nearby.repeat(pool)[: len(values)]


def _unvoiced_score(candidates: Candidates, inside: Array, shift: float, costs: _Costs) -> Array:
    """The correlation that a candidate must beat. Only ratios of powers enter, so the level does not."""
    pool = max(1, round(_POOL_SECONDS / shift))
    level = 10 * jnp.log10(jnp.maximum(candidates.power[:, 0], 1e-30))
    # The floor comes from the aperiodic share of the power, so a held vowel is not its own background.
    aperiodic = level + 10 * jnp.log10(jnp.clip(1 - candidates.scores[:, 0], 0.01, 1))
    below_peak = _nearby_max(jnp.where(inside, level, -1e3), pool) - level
    above_floor = level + _nearby_max(jnp.where(inside, -aperiodic, -1e3), pool)
    quiet = costs.quiet * jax.nn.relu(below_peak - costs.quiet_db)
    return costs.threshold + quiet + costs.buried * jax.nn.relu(costs.buried_db - above_floor)


def _best_path(scores: Array, octaves: Array, count: Any, jump: Any, switch: Any) -> Array:
    """Viterbi's algorithm over the first `count` frames of (frames, states). State 0 is unvoiced."""
    voiced = jnp.arange(scores.shape[1]) > 0

    def transitions(frame: Array) -> Array:
        """The cost from each state of `frame - 1` (rows) to each state of `frame`."""
        distance = jnp.abs(octaves[frame - 1][:, None] - octaves[frame][None])
        return jnp.where(voiced[:, None] == voiced[None], jump * distance, switch)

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
    inside = jnp.arange(len(candidates.scores)) < count
    fixed = jax.lax.stop_gradient(candidates)
    scores = jnp.column_stack([_unvoiced_score(fixed, inside, shift, costs), fixed.scores])
    octaves = jnp.pad(candidates.octaves, ((0, 0), (1, 0)))
    # Scores add up once a frame and transitions once an event, so closer frames need dearer transitions.
    rate = 0.01 / shift
    path = _best_path(scores, jax.lax.stop_gradient(octaves), count, costs.jump * rate, costs.switch * rate)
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
    times = framing.times(len(candidates.scores), sample_rate)
    if not len(times):
        return Pitch(times, times, times.astype(bool))
    return Pitch(times, *_track(candidates, count, framing.shift, _COSTS))
