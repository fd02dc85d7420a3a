"""A network for 2.56 s of speech, as log-mel spectra and pitch, and the random changes that it trains with.

Two experts vote. One learns from statistics of the whole window, which a few hundred speakers suffice for. The other
learns its own features of each 40 ms, and pools them.
"""

from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int16

from gaitav import audio
from gaitav.audio.spectrum import dct_matrix
from gaitav.inputs import voice
from gaitav.io.audio_visual_files import SAMPLE_RATE
from gaitav.networks.config import NetSizes
from gaitav.networks.layers import Normalised, batch_norm
from gaitav.spans import spread

__all__ = ["Trunk", "augmented", "noisy_views", "prepared", "profile", "views"]

_BANDS, _FRAMES, _MOST_WINDOWS = 64, 256, 24
# Codecs and resamplers differ above 7 kHz, and 48 dB under the speech, which would tell the corpus.
_SPECTRUM: dict[str, Any] = {
    "num_bands": _BANDS,
    "min_frequency": 50,
    "max_frequency": 7000,
    "window": "hann",
    "preemphasis": 0,
}
_FLOOR = -11.0
_STEP = 1 / 64  # of a stored window, in 16 bits. A CPU gathers half floats slowly.
_NEAR_VOICE = 5  # frames
_NOISY_SAMPLES = 6 * SAMPLE_RATE
_DCT = dct_matrix(40, _BANDS).T.astype(np.float32)
_USUAL_PITCH = 170.0
_STACKED = 4  # frames
_STATISTICS_NOISE = 0.8  # in their standard deviations
_LOG_COLOUR, _LOG_LEVEL = 0.2, 0.5
_NARROW_SHARE, _NARROWEST = 0.2, 46  # the band at 3.4 kHz

Windows = Float[Array, "*batch 256 65"]  # each band's log power, then F0 in Hz or 0


class Trunk(nn.Module):
    sizes: NetSizes

    @nn.compact
    def __call__(self, windows: Windows, train: bool) -> list[Array]:
        cepstra, voiced = jnp.logaddexp(windows[..., :-1], _FLOOR) @ _DCT, windows[..., -1] > 0
        pitch = jnp.log(jnp.where(voiced, windows[..., -1] / _USUAL_PITCH, 1))
        # A large group would drown the small ones.
        groups = [
            batch_norm(train, None)(each) * (32 / each.shape[1]) ** 0.25
            for each in (_pitch_statistics(pitch, voiced), *_cepstral_statistics(cepstra, voiced))
        ]
        statistics = jnp.concatenate(groups, 1)
        if train:
            statistics += _STATISTICS_NOISE * jax.random.normal(self.make_rng("dropout"), statistics.shape)
        frames = jnp.dstack([batch_norm(train)(cepstra[..., :32]), 8 * pitch, voiced])
        frames = frames.reshape(len(frames), _FRAMES // _STACKED, -1)
        for filters in self.sizes.filters:
            frames = nn.relu(Normalised(filters)(frames, train))
        pooled = jnp.concatenate([frames.mean(1), jnp.sqrt(frames.var(1) + 1e-3)], 1)
        return [nn.gelu(nn.Dense(self.sizes.hidden)(statistics)), batch_norm(train)(pooled)]


def views(speech: np.ndarray) -> Int16[np.ndarray, "windows 256 65"]:
    """Half-overlapping windows of the frames in or near voiced sound. Fewer frames than one holds are repeated."""
    f0, samples = voice.pitch_of(speech), np.asarray(speech)
    count = int(audio.Framing().count(len(samples), SAMPLE_RATE))
    frames = np.column_stack([np.zeros((count, _BANDS), np.float32), f0[:count]])
    for piece, spectra in voice.frame_by_frame(audio.log_mel, samples, [(0, count)], **_SPECTRUM):
        voiced = f0[piece] > 0
        level = np.log(np.exp(spectra[voiced] if voiced.any() else spectra).mean())
        frames[piece, :-1] = spectra - level
    voiced = frames[:, -1] > 0 if frames[:, -1].any() else np.ones(count, bool)
    frames = frames[np.convolve(voiced, np.ones(2 * _NEAR_VOICE + 1))[_NEAR_VOICE:-_NEAR_VOICE] > 0]
    spare = max(len(frames) - _FRAMES, 0)
    starts = np.array(spread(spare + 1, min(1 - -spare // (_FRAMES // 2), _MOST_WINDOWS)))
    steps = (frames / _STEP).round().clip(-(2**15), 2**15 - 1).astype(np.int16)
    return steps.take(np.add.outer(starts, np.arange(_FRAMES)), axis=0, mode="wrap")


def noisy_views(speech: np.ndarray, rng: np.random.Generator) -> Int16[np.ndarray, "1 256 65"]:
    """Of a copy in a simulated room, with noise and another microphone, where the pitch tracker errs as it would."""
    from gaitav.audio.augment import spoil_speech  # loads SciPy, which predicting does without

    start = rng.integers(max(len(speech) - _NOISY_SAMPLES, 0) + 1)
    return views(spoil_speech(rng, np.asarray(speech[start : start + _NOISY_SAMPLES]), SAMPLE_RATE))[:1]


profile = voice.profile


def prepared(windows: Int16[Array, "batch 256 65"]) -> list[Windows]:
    return [windows * _STEP]


def augmented(key: Array, window: Int16[Array, "256 65"], strength: Array) -> Windows:
    """Through another microphone, and at times a narrow band, as of a telephone or a lower sample rate."""
    colour_key, band_key, start_key = jax.random.split(key, 3)
    level, *colour = strength * jax.random.normal(colour_key, (7,))
    ripples = _DCT[:, 1:7] / np.abs(_DCT[:, 1:7]).max() / np.sqrt(np.arange(1, 7, dtype=np.float32))[None]
    top = _NARROWEST + (_BANDS - _NARROWEST) * jax.random.uniform(band_key) / (
        strength * _NARROW_SHARE + 1e-6
    )
    gains = (
        _LOG_LEVEL * level + _LOG_COLOUR * ripples @ jnp.stack(colour) - 3 * nn.relu(np.arange(_BANDS) - top)
    )
    start = jax.random.randint(start_key, (), 0, _STACKED)
    shifted = sum((start == each) * jnp.roll(window, each, axis=0) for each in range(_STACKED))  # no gather
    return shifted * _STEP + jnp.append(gains, 0)[None]


def _pitch_statistics(pitch: Array, voiced: Array) -> Array:
    """The distributions of log F0, of its departure from its mean, of its slope and of its jitter."""
    centred = pitch - pitch.sum(1, keepdims=True) / jnp.maximum(voiced.sum(1, keepdims=True), 1)
    before, now, after = pitch[:, :-2], pitch[:, 1:-1], pitch[:, 2:]
    steady = voiced[:, :-2] & voiced[:, 1:-1] & voiced[:, 2:]
    changes = [jnp.log(jnp.abs(each) + 1e-3) for each in (after - before, after + before - 2 * now)]
    return jnp.column_stack(
        [
            _shares_above(pitch, voiced, -0.8, 0.8, 12),
            _shares_above(centred, voiced, -0.3, 0.3, 6),
            *(_shares_above(each, steady, -6, -2, 6) for each in changes),
            voiced.mean(1),
            (voiced[:, 1:] != voiced[:, :-1]).mean(1),
        ]
    )


def _cepstral_statistics(cepstra: Array, voiced: Array) -> list[Array]:
    weights = (voiced / (voiced.sum(1, keepdims=True) + 1e-3))[..., None]
    mean, changes = (weights * cepstra).sum(1), cepstra[:, 3:] - cepstra[:, :-3]
    variances = (weights * (cepstra - mean[:, None]) ** 2).sum(1), changes.var(1)
    return [
        mean[:, 1:],
        *(jnp.log(each + 1e-2) for each in variances),
        _correlations(cepstra[..., :20]),
        _correlations(changes[..., :14]),
    ]


def _shares_above(values: Array, counted: Array, low: float | int, high: float | int, steps: int) -> Array:
    """A smooth survival function of the `counted` values, which costs no sort."""
    above = jnp.clip((values[..., None] - low) * (steps / (high - low)) - np.arange(steps)[None, None], 0, 1)
    return (above * counted[..., None]).sum(1) / (counted.sum(1, keepdims=True) + 1)


def _correlations(series: Array) -> Array:
    centred = series - series.mean(1, keepdims=True)
    standard = centred * jax.lax.rsqrt((centred**2).mean(1, keepdims=True) + 1e-4)
    rows, columns = np.triu_indices(series.shape[-1], 1)
    return jnp.einsum("btc,btd->bcd", standard, standard)[:, rows, columns] / series.shape[1]
