"""Simulated recording conditions for speech: a poor microphone, and a noisy room."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Float
from scipy import signal

__all__ = [
    "add_noise",
    "band_limit",
    "generated_noise",
    "generated_room",
    "noisy_room",
    "poor_microphone",
    "reverberate",
]

Waveform = Float[np.ndarray, " samples"]
Sound = Float[np.ndarray, " _"]

MICROPHONE_BAND_HZ = (300.0, 3400.0)
MICROPHONE_SNR_DB = 20.0
ROOM_SNR_DB = 5.0


def _power(waveform: np.ndarray) -> float:
    return float(np.var(waveform, dtype=np.float64))


def _excerpt(rng: np.random.Generator, noises: Sequence[np.ndarray], length: int) -> np.ndarray:
    """A stretch of one of the noises, from a random start, looped if it is too short."""
    noise = noises[int(rng.integers(len(noises)))]
    return noise[(rng.integers(len(noise)) + np.arange(length)) % len(noise)]


def add_noise(waveform: Waveform, noise: Waveform, snr_db: float) -> Waveform:
    """Adds `noise`, scaled to `snr_db` below the waveform's mean power, pauses included."""
    gain = np.sqrt(_power(waveform) / max(_power(noise), 1e-30) * 10 ** (-snr_db / 10))
    return (waveform + gain * noise).astype(np.float32)


def band_limit(waveform: Waveform, sample_rate: int, band_hz: tuple[float, float]) -> Waveform:
    """A Butterworth band-pass that falls by 24 dB an octave on either side."""
    sections = signal.butter(4, band_hz, btype="bandpass", fs=sample_rate, output="sos")
    return signal.sosfilt(sections, waveform).astype(np.float32)


def reverberate(waveform: Waveform, response: Sound) -> Waveform:
    """Convolves with a room's impulse response, keeping the waveform's timing, length and power."""
    peak = np.argmax(np.abs(response))
    heard = signal.fftconvolve(waveform, response)[peak : peak + len(waveform)]
    return (heard * np.sqrt(_power(waveform) / max(_power(heard), 1e-30))).astype(np.float32)


def poor_microphone(
    rng: np.random.Generator, waveform: Waveform, sample_rate: int, noises: Sequence[Sound]
) -> Waveform:
    """The degraded condition: 300 to 3,400 Hz, with noise 20 dB below the speech inside that band."""
    speech, noise = (
        band_limit(sound, sample_rate, MICROPHONE_BAND_HZ)
        for sound in (waveform, _excerpt(rng, noises, len(waveform)))
    )
    return add_noise(speech, noise, MICROPHONE_SNR_DB)


def noisy_room(
    rng: np.random.Generator,
    waveform: Waveform,
    noises: Sequence[Sound],
    rooms: Sequence[Sound],
    snr_db: float = ROOM_SNR_DB,
) -> Waveform:
    """The adverse condition: one of the rooms, with one of the noises 5 dB below the reverberant speech."""
    speech = reverberate(waveform, rooms[int(rng.integers(len(rooms)))])
    return add_noise(speech, _excerpt(rng, noises, len(waveform)), snr_db)


def generated_noise(rng: np.random.Generator, sample_rate: int, seconds: float = 20.0) -> Sound:
    """Pink noise above 50 Hz, whose level drifts by a few decibels twice a second."""
    length = round(seconds * sample_rate)
    frequencies = np.fft.rfftfreq(length, 1 / sample_rate)
    shape = (frequencies >= 50) / np.sqrt(np.maximum(frequencies, 50))
    pink = np.fft.irfft(np.fft.rfft(rng.standard_normal(length)) * shape, length)
    level_db = signal.resample(rng.normal(0, 3, max(2, round(2 * seconds))), length)
    return (pink * 10 ** (level_db / 20)).astype(np.float32)


def generated_room(rng: np.random.Generator, sample_rate: int, decay_seconds: float = 0.5) -> Sound:
    """A direct sound and, with the same energy, a tail that falls by 60 dB in `decay_seconds`."""
    times = np.arange(round(decay_seconds * sample_rate)) / sample_rate
    response = rng.standard_normal(len(times)) * 10 ** (-3 * times / decay_seconds) * (times > 0.003)
    response /= np.linalg.norm(response)
    response[0] = 1
    return response.astype(np.float32)
