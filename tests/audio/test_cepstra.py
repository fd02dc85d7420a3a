import shutil
import subprocess

import jax
import kaldiio
import numpy as np
import pytest
from scipy import fft, linalg, signal

from gaitav import audio


def run_kaldi(tool, inputs, folder, *options):
    if not shutil.which(tool):
        pytest.skip(f"Kaldi's {tool} is not on PATH")
    kaldiio.save_ark(str(folder / "in.ark"), {f"clip{i}": value for i, value in enumerate(inputs)})
    subprocess.run([tool, *options, "ark:in.ark", "ark:out.ark"], cwd=folder, check=True, capture_output=True)
    return np.concatenate([matrix for _, matrix in kaldiio.load_ark(str(folder / "out.ark"))])


def hamming_frames(waveform, preemphasis):
    frames = np.lib.stride_tricks.sliding_window_view(np.float64(waveform), 400)[::160]
    frames = frames - frames.mean(axis=1, keepdims=True)
    return (frames - preemphasis * np.hstack([frames[:, :1], frames[:, :-1]])) * np.hamming(400)


def scipy_predictor(autocorrelation):
    predictor = np.r_[1, linalg.solve_toeplitz(autocorrelation[:-1], -autocorrelation[1:])]
    return predictor, predictor @ autocorrelation


def cepstrum_by_fft(predictor, error):
    return fft.irfft(np.log(error / np.abs(fft.rfft(predictor, 1 << 14)) ** 2))


def test_plp_is_kaldis(speech, tmp_path):
    expected = run_kaldi("compute-plp-feats", [(16000, clip) for clip in speech], tmp_path, "--dither=0")
    found = np.concatenate(audio.extract(audio.plp, speech, 16000, **audio.KALDI_PLP))
    defined = np.isfinite(expected).all(axis=1)  # Kaldi gives NaN for digital silence.
    assert defined.mean() > 0.95
    np.testing.assert_allclose(found[defined], expected[defined], atol=1e-3)


def test_mfcc_is_kaldis(speech, tmp_path):
    expected = run_kaldi("compute-mfcc-feats", [(16000, clip) for clip in speech], tmp_path, "--dither=0")
    found = np.concatenate(audio.extract(audio.mfcc, speech, 16000, **audio.KALDI_MFCC))
    # The lifter multiplies Kaldi's own float32 rounding by up to 12, which takes it past 1e-3 in rare frames.
    lifter = 1 + 11 * np.sin(np.pi * np.arange(13) / 22)
    np.testing.assert_allclose(found / lifter, expected / lifter, atol=1e-3)
    assert np.mean(np.abs(found - expected) < 1e-3) > 0.999


@pytest.mark.parametrize(
    ("name", "rate", "settings"),
    [
        ("plp", 22050, {**audio.KALDI_PLP, "num_bands": 30}),
        ("mfcc", 8000, {**audio.KALDI_MFCC, "num_bands": 30}),
    ],
)
def test_other_settings_are_kaldis(name, rate, settings, utterance, tmp_path):
    pcm = (utterance * 32768).astype(np.int16)
    options = f"--dither=0 --sample-frequency={rate} --num-ceps=20 --num-mel-bins=30 --use-energy=false"
    options += " --cepstral-lifter=0 --window-type=hanning --high-freq=3800 --frame-length=32 --frame-shift=8"
    options += " --lpc-order=19" * (name == "plp")
    expected = run_kaldi(f"compute-{name}-feats", [(rate, pcm)], tmp_path, *options.split())
    settings = settings | {"use_energy": False, "lifter": 0, "window": "hann", "max_frequency": 3800}
    found = getattr(audio, name)(pcm, rate, 20, framing=audio.Framing(0.032, 0.008), **settings)
    np.testing.assert_allclose(found, expected, atol=1e-3)


def test_deltas_are_kaldis(tmp_path):
    features = np.random.default_rng(0).standard_normal((9, 3), np.float32)
    expected = run_kaldi("add-deltas", [features], tmp_path, "--delta-order=1")
    np.testing.assert_allclose(audio.deltas(features), expected[:, 3:], atol=1e-6)


def test_default_plp_follows_hermanskys_equations(utterance):
    def masking(distance):
        return np.select(
            [distance < -1.3, distance < -0.5, distance < 0.5, distance <= 2.5],
            [0, 10 ** (2.5 * (distance + 0.5)), 1, 10 ** (0.5 - distance)],
        )

    omega = 2 * np.pi * fft.rfftfreq(512, 1 / 16000)
    barks = 6 * np.log(omega / (1200 * np.pi) + np.hypot(omega / (1200 * np.pi), 1))
    centres = np.linspace(0, barks[-1], 21)
    square = (1200 * np.pi * np.sinh(centres / 6)) ** 2
    sensitivity = (square + 56.8e6) * square**2 / ((square + 6.3e6) ** 2 * (square + 0.38e9))
    expected = []
    for frame in hamming_frames(utterance, 0)[::10]:
        loudness = np.cbrt(
            sensitivity * (masking(centres[:, None] - barks) @ np.abs(fft.rfft(frame, 512)) ** 2)
        )
        loudness[[0, -1]] = loudness[[1, -2]]
        expected.append(cepstrum_by_fft(*scipy_predictor(fft.irfft(loudness)[:13]))[:30])
    np.testing.assert_allclose(audio.plp(utterance, 16000, 30, order=12)[::10], expected, atol=1e-3)


def test_lpc_is_scipys(speech):
    for clip, model in zip(speech, audio.extract(audio.lpc, speech, 16000, order=18), strict=True):
        frames = hamming_frames(clip / 32768, 0.97)
        for index in np.flatnonzero(frames.any(axis=1))[::7]:
            predictor, error = scipy_predictor(signal.correlate(frames[index], frames[index])[399:418])
            np.testing.assert_allclose(model.coefficients[index], predictor, atol=1e-4)
            np.testing.assert_allclose(model.error[index], error, rtol=1e-3)


def test_levinson_is_scipys():
    noise = signal.lfilter([1], [1, -0.8, 0.4], np.random.default_rng(0).standard_normal(500))
    autocorrelation = signal.correlate(noise, noise)[499:510]
    for found, expected in zip(
        audio.levinson(autocorrelation), scipy_predictor(autocorrelation), strict=True
    ):
        np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-5)


def test_lpcc_is_the_cepstrum_of_scipys_predictor(utterance):
    frames = hamming_frames(utterance, 0.97)[::10]
    expected = [cepstrum_by_fft(*scipy_predictor(signal.correlate(f, f)[399:412]))[:20] for f in frames]
    np.testing.assert_allclose(audio.lpcc(utterance, 16000, 20, order=12)[::10], expected, atol=1e-3)


def test_plp_takes_any_number_of_coefficients(utterance):
    assert jax.eval_shape(lambda x: audio.plp(x, 16000, 1), utterance).shape == (148, 1)
    assert np.abs(audio.plp(utterance, 16000, 60)[:, 1:]).max() < 2
