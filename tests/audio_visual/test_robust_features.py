"""The features of `robust`, against NumPy, SciPy and OpenCV, and the copies that it trains on."""

import re

import cv2
import jax
import numpy as np
import pytest
from scipy import fft, ndimage, signal

from gaitav.audio.augment import spoil_speech
from gaitav.audio.denoise import suppress_noise
from gaitav.audio.envelope import envelope_cepstra
from gaitav.audio.spectrum import filter_bank
from gaitav.audio.synthetic import Voice, speak
from gaitav.vision.augment import spoil_crop
from gaitav.vision.gradients import blur, oriented_gradients

SPEECH = speak(np.random.default_rng(0), Voice(140.0, 1.0, 0.05), 1.5)
NOISE = np.random.default_rng(1).normal(0, 0.05, len(SPEECH)).astype(np.float32)
PICTURE = ndimage.gaussian_filter(np.random.default_rng(2).random((48, 40), np.float32), 1.5) ** 4


def decibels(sound):
    return 10 * np.log10(np.var(sound))


def denoised(waveform, length=24000):
    return jax.tree.map(np.asarray, suppress_noise(waveform, 16000, length=length))


def test_a_burst_over_faint_noise_comes_back_as_scipy_resamples_it():
    time = np.arange(len(SPEECH)) / 16000
    burst = np.sin(2 * np.pi * 1000 * time) * np.exp(-(((time - 0.7) / 0.1) ** 2))
    found = denoised(np.float32(burst + 1e-3 * NOISE)).waveform
    np.testing.assert_allclose(found, signal.resample(burst, len(burst) // 2), atol=2e-3)


def test_steady_noise_falls_and_speech_rises_above_it():
    noise, noisy = denoised(NOISE), denoised(SPEECH + NOISE / 4)
    assert decibels(noise.waveform) < decibels(signal.resample_poly(NOISE, 1, 2)) - 6
    assert decibels(noisy.waveform) == pytest.approx(decibels(SPEECH), abs=2)
    assert abs(np.median(noise.rise_db)) < 2
    assert np.median(noisy.rise_db) > 10


def test_padding_and_digital_silence_are_not_taken_for_the_noise():
    first = np.arange(len(NOISE)) < 15000
    padded, silent = denoised(np.where(first, NOISE, np.nan), 15000), denoised(NOISE * first)
    np.testing.assert_allclose(padded.waveform, silent.waveform, atol=1e-6)
    assert abs(np.median(silent.rise_db[:90])) < 2


def test_envelope_cepstra_match_a_plain_computation():
    speech = signal.resample_poly(SPEECH + NOISE, 1, 2)
    frames = np.lib.stride_tricks.sliding_window_view(speech.astype(float), 200)[::80]
    power = np.abs(np.fft.rfft(signal.detrend(frames, type="constant") * np.hamming(200), 256)) ** 2
    bank = filter_bank("mel", 28, 256, 8000, 250, 3600).weights
    bands = ndimage.uniform_filter1d(power, 7, mode="mirror") @ (bank.T / bank.sum(axis=1))
    expected = fft.dct(np.log(bands + 1e-6 * bands.max(axis=1, keepdims=True)), norm="ortho")[:, 1:17]
    seven_bins = np.full(len(frames), 7 * 8000 / 256, np.float32)
    np.testing.assert_allclose(
        jax.jit(envelope_cepstra, static_argnums=1)(speech, 8000, seven_bins), expected, atol=1e-3
    )


def test_blur_is_opencvs_away_from_the_borders():
    expected = cv2.GaussianBlur(PICTURE, (15, 15), 1.4)
    np.testing.assert_allclose(
        blur(jax.device_put(PICTURE), 1.4)[7:-7, 7:-7], expected[7:-7, 7:-7], atol=1e-6
    )


@pytest.mark.parametrize("direction", [0, 1, 3, 8])
def test_a_ramp_fills_its_own_direction_with_the_contrast_that_the_formula_gives(direction):
    y, x = np.indices(PICTURE.shape) - np.array([19.5, 19.5])[:, None, None]
    ramp = np.exp(0.01 * (x * np.cos(direction * np.pi / 6) + y * np.sin(direction * np.pi / 6)))
    slope = 0.01 / (1 + 0.1 * ramp.mean())
    expected = np.eye(12)[direction] * slope / np.hypot(slope, 0.02)
    np.testing.assert_allclose(np.square(oriented_gradients(np.float32(ramp)))[:, 2, 2], expected, atol=0.01)


def test_gradients_ignore_exposure_and_survive_uneven_light():
    expected = np.asarray(oriented_gradients(PICTURE))
    np.testing.assert_allclose(oriented_gradients(PICTURE / 50), expected, atol=2e-3)
    shaded = oriented_gradients(PICTURE * np.geomspace(0.4, 1, 40, dtype=np.float32))
    assert np.corrcoef(np.ravel(shaded), expected.ravel())[0, 1] > 0.9
    assert np.isfinite(oriented_gradients(0 * PICTURE)).all()


@pytest.mark.parametrize(
    ("function", "shapes"),
    [
        (lambda x: suppress_noise(x, 16000), [(8000,)]),
        (lambda x, f0: envelope_cepstra(x, 8000, f0), [(8000,), (98,)]),
        (oriented_gradients, [PICTURE.shape]),
    ],
)
def test_lowers_for_tpu_and_cuda_in_full_float32(function, shapes):
    arguments = (jax.ShapeDtypeStruct(shape, np.float32) for shape in shapes)
    text = jax.export.export(jax.jit(function), platforms=("tpu", "cuda"))(*arguments).mlir_module()
    assert "f64" not in text
    assert "custom_call" not in text
    assert all("HIGHEST, HIGHEST" in line for line in re.findall(r"stablehlo\.(?:dot|convolution).*", text))


@pytest.mark.parametrize(
    ("spoil", "clean"), [(lambda rng, x: spoil_speech(rng, x, 16000), SPEECH), (spoil_crop, PICTURE)]
)
def test_spoiled_copies_follow_the_seed(spoil, clean):
    copies = [spoil(np.random.default_rng(seed), clean) for seed in [0, *range(12)]]
    assert all(copy.shape == clean.shape and np.isfinite(copy).all() for copy in copies)
    assert len({copy.tobytes() for copy in [clean, *copies]}) == len(copies)
