import numpy as np
import pytest
import soundfile
from scipy import signal


def _vowel(f0, rate=16000, seconds=0.5, formants=(600, 1300, 2500, 3500), bandwidths=(80, 100, 130, 170)):
    """Equal harmonics of `f0` (a number, or a value a sample) through a glottal tilt and resonators."""
    f0 = np.broadcast_to(f0, round(rate * seconds))
    harmonics = np.arange(1, min(rate / 2, 8000) // f0.max())
    source = np.cos(np.outer(2 * np.pi * np.cumsum(f0) / rate, harmonics)).sum(axis=1)
    poles = np.exp((2j * np.array(formants) - bandwidths) * np.pi / rate)
    tilt = np.exp(-2 * np.pi * 50 / rate)
    waveform = signal.sosfilt(signal.zpk2sos([], [*poles, *poles.conj(), tilt], 1), source)
    return (0.1 * waveform / waveform.std()).astype(np.float32)


@pytest.fixture(scope="session")
def vowel():
    return _vowel


@pytest.fixture(scope="session")
def utterance():
    """1.5 s at 16 kHz: a falling vowel, a pause, a hiss and a higher vowel, over faint noise."""
    rng = np.random.default_rng(0)
    hiss = 0.01 * np.diff(rng.standard_normal(4001))
    parts = [_vowel(np.geomspace(140, 110, 8000)), np.zeros(4000), hiss, _vowel(170)]
    return (np.concatenate(parts) + 1e-3 * rng.standard_normal(24000)).astype(np.float32)


@pytest.fixture(params=["synthetic", "real"])
def speech(request, real_data, utterance):
    """Clips of 16-bit speech at 16 kHz."""
    if request.param == "synthetic":
        return [(utterance * 32768).astype(np.int16)]
    paths = sorted(real_data("librispeech").glob("*/*.flac"))[::25]
    return [soundfile.read(path, dtype="int16")[0] for path in paths]
