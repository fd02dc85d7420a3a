"""Random rooms, noises and channels to train with, all generated.

They share no generator with the conditions that experiments test in (`gaitav.audio.degrade`).
"""

import numpy as np
from jaxtyping import Float
from scipy import fft

from gaitav.audio.degrade import add_noise, reverberate

__all__ = ["spoil_speech"]

Waveform = Float[np.ndarray, " samples"]

_SNR_DB = (-5.0, 30.0)
_DECAY_SECONDS = (0.15, 1.2)
_DIRECT_DB = (-8.0, 10.0)  # the direct sound over the tail
_LOW_EDGE_HZ = (50.0, 450.0)
_HIGH_EDGE_HZ = (2800.0, 7000.0)
_KNOTS_HZ = np.geomspace(60, 8000, 8)
_TALKERS = (4, 12)


def _log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _coloured(
    rng: np.random.Generator,
    sound: np.ndarray,
    sample_rate: int,
    tilt_db: float,
    ripple_db: float,
    band: bool = False,
) -> np.ndarray:
    """Filters by a smooth random curve that falls by `tilt_db` an octave, and perhaps by a random band."""
    size = fft.next_fast_len(len(sound), real=True)
    hertz = np.maximum(fft.rfftfreq(size, 1 / sample_rate), 1.0)
    knots_db = rng.normal(-tilt_db * np.log2(_KNOTS_HZ / 1000), ripple_db)
    gain = 10 ** (np.interp(np.log(hertz), np.log(_KNOTS_HZ), knots_db) / 20)
    if band:
        low, high = rng.uniform(*_LOW_EDGE_HZ), _log_uniform(rng, *_HIGH_EDGE_HZ)
        gain /= np.sqrt(1 + (low / hertz) ** rng.uniform(2, 16) + (hertz / high) ** rng.uniform(4, 24))
    return fft.irfft(fft.rfft(sound, size) * gain.astype(np.float32), size)[: len(sound)]


def _room(rng: np.random.Generator, sample_rate: int) -> np.ndarray:
    """Echoes that grow denser as they fade, with duller walls than the direct sound."""
    decay = _log_uniform(rng, *_DECAY_SECONDS)
    times = np.arange(round(decay * sample_rate)) / sample_rate
    arrives = rng.random(len(times)) < 0.005 + (times / rng.uniform(0.03, 0.1)) ** 2
    echoes = arrives * rng.standard_normal(len(times)) * 10 ** (-3 * times / decay)
    response = _coloured(rng, echoes, sample_rate, rng.uniform(0, 3), 2.0)
    response *= 10 ** (-rng.uniform(*_DIRECT_DB) / 20) / np.linalg.norm(response)
    response[0] = 1
    return response


def _babble(rng: np.random.Generator, speech: np.ndarray) -> np.ndarray:
    """A crowd made of the clip itself, backwards and at other speeds, so that no other subject enters."""
    places = np.arange(len(speech))
    crowd = np.zeros(len(speech))
    for _ in range(rng.integers(*_TALKERS)):
        reading = (rng.integers(len(speech)) - _log_uniform(rng, 0.55, 1.8) * places) % len(speech)
        crowd += rng.uniform(0.5, 1) * np.interp(reading, places, speech)
    return crowd


def _noise(rng: np.random.Generator, speech: np.ndarray, sample_rate: int) -> np.ndarray:
    if rng.random() < 0.35:
        return _coloured(rng, _babble(rng, speech), sample_rate, 0.0, 4.0)
    hiss = rng.standard_normal(len(speech), np.float32)
    steps = 2 + int(len(speech) / sample_rate * _log_uniform(rng, 0.5, 16.0))
    level_db = rng.normal(0, rng.uniform(0, 6), steps)
    swell = 10 ** (np.interp(np.linspace(0, steps - 1, len(speech)), np.arange(steps), level_db) / 20)
    return _coloured(rng, hiss, sample_rate, rng.uniform(0, 7), 5.0) * swell


def spoil_speech(rng: np.random.Generator, waveform: Waveform, sample_rate: int) -> Waveform:
    """The speech in a random room (six times in ten), with a random noise, through a random microphone."""
    heard = reverberate(waveform, _room(rng, sample_rate)) if rng.random() < 0.6 else waveform
    noisy = add_noise(heard, _noise(rng, heard, sample_rate), rng.uniform(*_SNR_DB))
    return _coloured(rng, noisy, sample_rate, rng.uniform(-1.5, 1.5), 2.5, band=rng.random() < 0.5)
