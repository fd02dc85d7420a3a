import jax
import numpy as np
import pytest
from scipy import signal

from gaitav import audio
from gaitav.audio.formant_analysis import polynomial_roots

VOWELS = [
    (100, (730, 1090, 2440, 3400, 4500)),
    (110, (300, 2290, 3010, 3700, 4600)),
    (90, (320, 870, 2240, 3300, 4400)),
    (125, (530, 1840, 2480, 3500, 4500)),
    (200, (860, 2050, 2850, 4100, 5000)),
]
BANDWIDTHS = (90, 110, 140, 180, 250)


@pytest.mark.parametrize("rate", [16000, 44100])
def test_formants_of_synthetic_vowels(vowel, rate):
    for f0, resonances in VOWELS:
        waveform = signal.resample_poly(vowel(f0, 11000, 0.2, resonances, BANDWIDTHS), rate, 11000)
        found = audio.formants(waveform, rate)
        np.testing.assert_allclose(
            np.median(found.frequencies, axis=0), resonances[:4], rtol=0.02, atol=f0 / 4
        )
        if f0 < 150:  # Sparser harmonics do not outline a resonance.
            np.testing.assert_allclose(np.median(found.bandwidths, axis=0), BANDWIDTHS[:4], rtol=0.5)


def test_roots_are_numpys():
    rng = np.random.default_rng(0)
    pairs = rng.uniform(0.3, 0.999, (200, 5)) * np.exp(
        1j * np.pi * (np.arange(5) + rng.uniform(0.2, 0.8, (200, 5))) / 5
    )
    reals = rng.uniform(0.1, 0.95, (200, 2)) * [-1, 1]
    polynomials = np.array([np.poly(row) for row in np.hstack([pairs, pairs.conj(), reals])], np.float32)
    for found, polynomial in zip(
        np.asarray(jax.jit(polynomial_roots)(polynomials.T)).T, polynomials, strict=True
    ):
        assert np.abs(found[:, None] - np.roots(polynomial)).min(axis=0).max() < 1e-4
