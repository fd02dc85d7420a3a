"""What every feature function promises: padding, vmap, grad, other devices and hard input."""

import functools
import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from gaitav import audio
from gaitav.errors import GaitavError

SIZE = 12000


def plp_and_deltas(waveform, sample_rate, length=None):
    frames = None if length is None else audio.Framing().count(length, sample_rate)
    cepstra = audio.plp(waveform, sample_rate, length=length)
    return cepstra, audio.deltas(cepstra, length=frames)


def f0(waveform, sample_rate, length=None):
    return audio.pitch(waveform, sample_rate, length=length).f0


FUNCTIONS = [plp_and_deltas, audio.mfcc, audio.lpcc, audio.formants, f0]
every_function = pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__name__)


@pytest.fixture(scope="module", autouse=True)
def quick_compilation():
    """These tests compile much and compute little."""
    before = jax.config.read("jax_disable_most_optimizations")
    jax.config.update("jax_disable_most_optimizations", True)
    yield
    jax.config.update("jax_disable_most_optimizations", before)


@functools.cache
def padded(function):
    """One compilation a function, for all tests: (waveform, length) to a matrix with a row a frame."""
    return jax.jit(lambda x, length: jnp.column_stack(jax.tree.leaves(function(x, 16000, length=length))))


def hard_clips():
    time = np.arange(SIZE)
    tone = np.sin(2 * np.pi * 200 * time / 16000)
    clips = [
        0 * time,
        0 * time + 0.3,
        tone,
        np.sign(tone),
        1e-25 * tone,
        32768 * tone,
        time == 5000,
        (-1) ** time,
    ]
    return np.float32([*clips, 0.9 + 1e-4 * tone, np.clip(30 * tone, -1, 1) * (time > 6000)])


@every_function
def test_padding_changes_no_valid_frame_also_under_vmap(function, utterance):
    clip = utterance[:7001]
    expected = np.column_stack(jax.tree.leaves(function(clip, 16000)))
    rows = np.float32([np.pad(clip, (0, SIZE - len(clip)), constant_values=fill) for fill in (0, 7, np.nan)])
    batch = jax.vmap(padded(function))(rows, np.full(3, len(clip)))
    for found in [*np.asarray(batch), *(np.asarray(padded(function)(row, len(clip))) for row in rows)]:
        np.testing.assert_allclose(found[: len(expected)], expected, rtol=2e-3, atol=1e-4)
        assert not found[len(expected) :].any()


@every_function
def test_hard_input_gives_finite_values(function):
    for clip in hard_clips():
        for length in (0, 399, 400, SIZE):
            assert np.isfinite(padded(function)(clip, length)).all()


@every_function
@pytest.mark.parametrize("sample", [np.nan, np.inf])
def test_one_bad_sample_is_refused_or_under_jit_marks_its_frames(function, sample, utterance):
    clip = utterance[:SIZE].copy()
    expected = padded(function)(clip, SIZE)
    clip[4000] = sample
    with pytest.raises(GaitavError, match="waveform holds NaN or infinite"):
        function(clip, 16000)
    found = np.asarray(padded(function)(clip, SIZE))
    marked = ~np.isfinite(found).all(axis=1)
    assert marked[23:26].all() and marked.sum() < 10
    np.testing.assert_allclose(found[~marked], expected[~marked], rtol=1e-4)


def test_padding_may_hold_nan_in_a_direct_call(utterance):
    found = f0(np.append(utterance[:7000], np.float32("nan")), 16000, length=7000)
    assert found[20] == pytest.approx(126, abs=2)


@every_function
def test_a_clip_shorter_than_a_frame_has_no_frames(function):
    for size in (0, 399):
        assert all(len(leaf) == 0 for leaf in jax.tree.leaves(function(np.zeros(size), 16000)))


@every_function
def test_gradients_match_differences_and_stay_finite(function, utterance):
    def loss(waveform):
        return padded(function)(waveform, SIZE)[20].sum()

    gradient = jax.jit(jax.grad(loss))
    slope = np.asarray(gradient(utterance[:SIZE]))
    step = 2e-4 * slope / np.linalg.norm(slope)
    change = (loss(utterance[:SIZE] + step) - loss(utterance[:SIZE] - step)) / 2
    np.testing.assert_allclose(change, slope @ step, rtol=0.05)
    assert all(np.isfinite(gradient(clip)).all() for clip in hard_clips())


@pytest.mark.parametrize("function", [*FUNCTIONS, audio.lpc])
def test_lowers_for_tpu_and_cuda_in_full_float32(function):
    arguments = jax.ShapeDtypeStruct((SIZE,), np.float32), jax.ShapeDtypeStruct((), np.int32)
    text = jax.export.export(padded(function), platforms=("tpu", "cuda"))(*arguments).mlir_module()
    assert "f64" not in text
    assert "custom_call" not in text  # Host callbacks and LAPACK both lower to one.
    assert all("HIGHEST, HIGHEST" in line for line in re.findall(r"stablehlo\.(?:dot|convolution).*", text))


@pytest.mark.parametrize("function", [plp_and_deltas, audio.mfcc, audio.lpcc])
def test_only_c0_depends_on_level_and_nothing_on_offset(function, utterance):
    clip = utterance[:SIZE]
    expected = padded(function)(clip, SIZE)
    np.testing.assert_allclose(padded(function)(clip * 1e-3, SIZE)[:, 1:], expected[:, 1:], atol=1e-3)
    np.testing.assert_allclose(padded(function)(clip + 0.2, SIZE), expected, atol=2e-3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: audio.plp(np.stack([x, x], axis=1), 16000), r"shape \(800, 2\)"),
        (lambda x: audio.pitch(x.astype(np.uint8), 16000), "uint8"),
        (lambda x: audio.pitch(x, 16), "sample_rate"),
        (lambda x: audio.pitch(x, 16000, min_f0=500, max_f0=60), "min_f0"),
        (lambda x: audio.plp(x, 16000, 0), "num_coefficients"),
        (lambda x: audio.plp(x, 16000, framing=audio.Framing(25.0, 10.0)), "seconds"),
        (lambda x: audio.plp(x, 16000, scale="erb"), "scale"),
        (lambda x: audio.plp(x, 16000, window="kaiser"), "window"),
        (lambda x: audio.plp(x, 16000, order=30, num_bands=10), "order"),
        (lambda x: audio.mfcc(x, 16000, num_bands=300), "num_bands"),
        (lambda x: audio.mfcc(x, 16000, max_frequency=9000), "max_frequency"),
        (lambda x: audio.lpc(x, 16000, 0), "order"),
        (lambda x: audio.formants(x, 16000, 9), "num_formants"),
        (lambda x: audio.deltas(x, 0), "width"),
        (lambda x: audio.extract(audio.plp, [x * np.nan], 16000), "clip 0 holds NaN"),
        (lambda x: audio.extract(audio.plp, x, 16000), "clip 0"),
        (lambda x: audio.extract(lambda w, rate, length: w, [x], 16000), "a row for each frame"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(GaitavError, match=message):
        call(np.ones(800, np.float32))
