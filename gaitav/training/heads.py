"""A network's outputs for any targets: a logit for two classes, one for each of more, and bands for a number.

Age in years and the age group share one head, so each learns from the other's labels.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array, Float

from gaitav.evaluation.platt import fit_sigmoid, fit_width, softmax, widened
from gaitav.io.recordings import ADULT_AGE
from gaitav.methods.base import Answers
from gaitav.targets import AGE, AGE_GROUP, Target

__all__ = [
    "BANDS",
    "LIFE_EDGES",
    "calibrated",
    "fit_slopes",
    "head_hits",
    "head_losses",
    "head_settings",
    "head_width",
    "heads_of",
    "old_age_weights",
    "raw_answers",
    "split_logits",
]

BANDS = 24
_TEEN_BANDS = 13
_AGE_STEP = 0.148
# Bands of equal ratio from 3 to 100 years. Ages are stated in whole years, so the teens' last ends at 19.5.
_LOG_AGE_EDGES = (np.log(ADULT_AGE - 0.5) + _AGE_STEP * (np.arange(BANDS + 1) - _TEEN_BANDS)).astype(
    np.float32
)
# For faces and voices: from birth, with an edge wherever the corpora's bands of ages have one.
_YOUNG_EDGES = (0.5, 1.5, 2.5, 3.5, 5.5, 7.5, 9.5, 11, 12.5, 14, 15.5, 17, 18.25, 19.5)
LIFE_EDGES = np.log(
    [*_YOUNG_EDGES, 22, 24.5, 27, 29.5, 34.5, 39.5, 44.5, 49.5, 59.5, 69.5, 90], dtype=np.float32
)
_AGE_BLUR, _AGE_BAND_BLUR = 0.12, 0.03  # in log age
_OLD_AGE, _OLDEST = 50, 80
_BLUR_BANDS = 1.5
_MARGIN = 0.2  # of the training range, on either side of it


def heads_of(targets: Sequence[Target]) -> tuple[Target, ...]:
    return tuple(dict.fromkeys(AGE if target == AGE_GROUP else target for target in targets))


def head_width(head: Target) -> int:
    return {0: BANDS, 2: 1}.get(len(head.classes), len(head.classes))


def split_logits(heads: Sequence[Target], logits: Any) -> list[Any]:
    ends = np.cumsum([head_width(head) for head in heads]).tolist()
    return [logits[:, end - head_width(head) : end] for head, end in zip(heads, ends, strict=True)]


def head_settings(target: Target, values: np.ndarray, balanced: bool) -> np.ndarray:
    """From the training rows' `values`: each class's weight, or the edges of a number's bands."""
    known = values[~np.isnan(values)]
    if target.classes:
        counts = np.bincount(known.astype(int), minlength=target.width).clip(1)
        return (counts.mean() / counts if balanced else np.ones(target.width)).astype(np.float32)
    if target == AGE:
        return _LOG_AGE_EDGES
    low, high = (known.min(), known.max()) if len(known) else (0, 0)
    margin = _MARGIN * (high - low) or 1.0
    return np.linspace(low - margin, high + margin, BANDS + 1, dtype=np.float32)


def old_age_weights(ages: np.ndarray, most: float) -> np.ndarray:
    """Each band's factor. Where people from 50 to 80 are fewer than from 20 to 50, they count up to `most` times.

    Otherwise an old person's likeliest age would be that of the many younger ones who look alike.
    """
    younger, older = np.histogram(ages[~np.isnan(ages)], [ADULT_AGE, _OLD_AGE, _OLDEST])[0]
    weight = np.clip(younger / older if older else 1, 1, most)
    old_share = ((_LOG_AGE_EDGES[1:] - np.log(_OLD_AGE)) / _AGE_STEP).clip(0, 1)
    return (1 + (weight - 1) * old_share).astype(np.float32)


def head_losses(
    head: Target,
    logits: Float[Array, "batch width"],
    values: Float[Array, " batch"],
    settings: Array,
    reach: Float[Array, " batch"] | None = None,
) -> Float[Array, " batch"]:
    """A number is spread over the bands near it, so that a near miss costs less than a far one.

    With a `reach`, a label is any whole number up to so far from its value, and the bands may differ in width.
    """
    values = jnp.nan_to_num(values)
    if head.classes and logits.shape[1] == 1:
        return settings[values.astype(int)] * optax.sigmoid_binary_cross_entropy(logits[:, 0], values)
    if head.classes:
        labels = values.astype(int)
        return settings[labels] * optax.softmax_cross_entropy_with_integer_labels(logits, labels)
    blur = _AGE_BLUR if head == AGE else _BLUR_BANDS * (settings[1] - settings[0])
    centres = ((settings[:-1] + settings[1:]) / 2)[None]
    if reach is None:
        scores = -0.5 * ((_on_bands(head, values)[:, None] - centres) / blur) ** 2
        return optax.softmax_cross_entropy(logits, jax.nn.softmax(scores))
    is_band = reach[:, None] > 0
    low, high = (
        _on_bands(head, values + side * (jnp.nan_to_num(reach) + 0.5 * (reach > 0))) for side in (-1, 1)
    )
    distances = jnp.maximum(low[:, None] - centres, centres - high[:, None]).clip(0)
    blur = jnp.where(is_band, _AGE_BAND_BLUR, blur) if head == AGE else blur
    scores = jnp.log(jnp.diff(settings))[None] - 0.5 * (distances / blur) ** 2
    return optax.softmax_cross_entropy(logits, jax.nn.softmax(scores))


def head_hits(
    head: Target,
    logits: Float[Array, "batch width"],
    values: Array,
    settings: Array,
    reach: Array | None = None,
) -> Array:
    """For learning curves: whether the likeliest class is right, or the likeliest band within two of the number."""
    if head.classes:
        return (logits[:, 0] > 0 if logits.shape[1] == 1 else logits.argmax(axis=1)) == values
    band = (_on_bands(head, values)[:, None] >= settings[None]).sum(axis=1) - 1
    return jnp.abs(logits.argmax(axis=1) - band) <= 2


def raw_answers(targets: Sequence[Target], settings: Mapping[str, Any], logits: np.ndarray) -> Answers:
    """Each class's logit; or a number's median, which has the least expected error, and its 5th and 95th centiles.

    `settings` has the `head_settings` of the target at place N as "target_N", and may have `old_age_weights`.
    """
    heads = heads_of(targets)
    parts, answers = dict(zip(heads, split_logits(heads, logits), strict=True)), {}
    for place, target in enumerate(targets):
        own = settings[f"target_{place}"]
        if target == AGE_GROUP:  # the bands learn the ages as they come, so the classes are weighed here
            teen, adult = (
                np.logaddexp.reduce(each, axis=1) for each in np.split(parts[AGE], [_TEEN_BANDS], axis=1)
            )
            answers[target.name] = np.column_stack([adult, teen]) + np.log(own)[None]
        elif target.classes:
            answers[target.name] = np.pad(parts[target], [(0, 0), (target.width - head_width(target), 0)])
        else:
            weights = settings.get("old_age_weights", np.ones(BANDS)) if target == AGE else np.ones(BANDS)
            below = np.pad(softmax(parts[target] + np.log(weights)[None]).cumsum(axis=1), [(0, 0), (1, 0)])
            numbers = np.array([np.interp([0.5, 0.05, 0.95], mass, own) for mass in below]).reshape(-1, 3)
            if target == AGE:  # no adult is given 19.7
                numbers = np.where(
                    np.exp(numbers) < ADULT_AGE - 0.5, np.exp(numbers), np.exp(numbers).clip(ADULT_AGE)
                )
            answers[target.name] = numbers
    return answers


def fit_slopes(
    targets: Sequence[Target],
    raw: Answers,
    values: Sequence[np.ndarray],
    subjects: np.ndarray,
    balanced: bool,
) -> np.ndarray:
    """From held-out `raw_answers`: each target's factor on its logits, or on its interval. NaN without labels."""

    def slope(target: Target, truth: np.ndarray) -> float:
        if not (known := ~np.isnan(truth)).any():
            return np.nan
        if not target.classes:
            return fit_width(raw[target.name][known], truth[known], subjects[known])
        count = int(known.sum())
        return fit_sigmoid(
            raw[target.name][known], truth[known], offset=False, balanced=balanced, independent=count
        )[0]

    return np.array(list(map(slope, targets, values)))


def calibrated(targets: Sequence[Target], raw: Answers, slopes: np.ndarray) -> Answers:
    """A slope of NaN gives no answer, and an infinite one a number without an interval."""
    answers = {}
    for target, slope in zip(targets, slopes.tolist(), strict=True):
        scores = raw[target.name] + (np.nan if np.isnan(slope) else 0)
        factor = slope if np.isfinite(slope) else np.nan
        answers[target.name] = softmax(slope * scores) if target.classes else widened(scores, factor)
    return answers


def _on_bands(head: Target, values: Array) -> Array:
    return jnp.log(jnp.maximum(values, 0.5)) if head == AGE else values
