"""What `robust` hears in a recording: pitch and vocal tract in every voiced frame, and how clear they are."""

import math
from collections.abc import Iterator
from typing import Any

import jax.numpy as jnp
import numpy as np
from jaxtyping import Shaped

from gaitav import audio
from gaitav.audio.denoise import suppress_noise
from gaitav.audio.envelope import NUM_CEPSTRA, envelope_cepstra
from gaitav.audio.framing import check_finite, check_waveform
from gaitav.audio_visual.robust import Evidence
from gaitav.spans import spans

__all__ = ["VOICE_QUALITY", "VOICE_RATE", "voice_evidence"]

VOICE_RATE = 16000
VOICE_QUALITY = ("rise_db", "log_voiced_seconds")
"""How far the voiced frames rise above the steady noise, on average; and the logarithm of their duration."""

_PIECE_SECONDS = 16  # One compilation serves any length, in bounded memory.
_RISE_DB = (3.0, 40.0)  # A hum or a test tone has a pitch too, but rises no higher than itself.
_MIN_FRAMES = 10
_GAP_SECONDS = 2  # Neither the noise estimate nor the pitch tracker looks further.


def _analyse(waveform: Any, sample_rate: int, length: Any) -> tuple[Any, Any, Any]:
    cleaned, rise_db = suppress_noise(waveform, sample_rate, length=length)
    track = audio.pitch(cleaned, sample_rate // 2, length=length // 2)
    cepstra = envelope_cepstra(cleaned, sample_rate // 2, track.f0, length=length // 2)
    features = jnp.column_stack([jnp.log(jnp.maximum(track.f0, 1)), cepstra])
    return track.voiced & (rise_db > _RISE_DB[0]), features, jnp.minimum(rise_db, _RISE_DB[1])


def _stretches(waveform: np.ndarray) -> list[np.ndarray]:
    """What lies between long digital silences, whose length would otherwise move the frames and the noise's pools."""
    gaps = [gap for gap in spans(waveform == 0) if gap[1] - gap[0] >= _GAP_SECONDS * VOICE_RATE]
    return np.split(waveform, [edge for gap in gaps for edge in gap])[::2]


def _pieces(waveform: np.ndarray) -> Iterator[np.ndarray]:
    """Equal parts of each stretch, each at full scale, so that the recording's level does not matter."""
    for stretch in _stretches(waveform):
        for piece in np.array_split(stretch, math.ceil(len(stretch) / (_PIECE_SECONDS * VOICE_RATE)) or 1):
            check_finite(samples := np.asarray(piece, np.float32))
            yield samples / (np.abs(samples).max(initial=0) or 1)


def voice_evidence(waveform: Shaped[np.ndarray, "*samples"]) -> Evidence:
    """Log F0 and 16 cepstra for each voiced frame of one channel at `VOICE_RATE`, as `read_audio` gives it.

    Nothing above 4 kHz is used. Under a tenth of a second of voiced speech is no evidence.
    """
    check_waveform(waveform)
    pieces = audio.extract(_analyse, _pieces(waveform), VOICE_RATE, batch_size=1)
    voiced, features, rise_db = map(np.concatenate, zip(*pieces, strict=True))
    if voiced.sum() < _MIN_FRAMES:
        return Evidence(np.zeros((0, 1 + NUM_CEPSTRA), np.float32), np.full(len(VOICE_QUALITY), np.nan))
    seconds = voiced.sum() * audio.Framing().shift
    return Evidence(features[voiced], np.array([rise_db[voiced].mean(), np.log(seconds)]))
