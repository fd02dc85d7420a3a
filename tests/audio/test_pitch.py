import itertools

import jax
import numpy as np
import pytest
import soundfile
from scipy import signal

from gaitav import audio
from gaitav.audio.pitch_tracking import _best_path


def track(clips, rate=16000, **settings):
    return audio.extract(audio.pitch, clips, rate, **settings)


def test_f0_from_60_to_500_hz_also_through_a_telephone(vowel):
    pitches = np.geomspace(60, 500, 25)
    clips = [vowel(f0) for f0 in pitches]
    telephone = signal.butter(4, [300, 3400], "band", fs=16000, output="sos")
    for f0, found in zip(
        [*pitches, *pitches], track([*clips, *signal.sosfilt(telephone, clips)]), strict=True
    ):
        np.testing.assert_allclose(found.f0[2:-2], f0, rtol=0.01)


@pytest.mark.parametrize(("rate", "low", "high"), [(8000, 30, 120), (22050, 300, 1100)])
def test_a_glide_is_followed_on_time_at_any_rate_and_range(vowel, rate, low, high):
    f0 = np.geomspace(low * 1.05, high / 1.05, 2 * rate)
    found = audio.pitch(vowel(f0, rate, 2), rate, min_f0=low, max_f0=high)
    np.testing.assert_allclose(found.f0[5:-5], f0[np.int32(found.times[5:-5] * rate)], rtol=0.01)


def test_voicing_and_frames(utterance):
    (found,) = track([utterance])
    np.testing.assert_allclose(found.times, 0.0125 + 0.01 * np.arange(148), atol=1e-6)
    assert (found.voiced == (found.f0 > 0)).all()
    assert found.voiced[(found.times < 0.49) | (found.times > 1.01)].all()
    assert not found.voiced[(found.times > 0.52) & (found.times < 0.98)].any()


def test_level_polarity_and_offset_do_not_matter(utterance):
    expected, *others = track([utterance, utterance * 1e-6, utterance * 32768, -utterance, utterance + 0.5])
    for found in others:
        np.testing.assert_allclose(found.f0, expected.f0, rtol=1e-4)


def test_noise_silence_and_constants_are_unvoiced():
    white = np.random.default_rng(1).standard_normal(32000)
    clips = [white, signal.lfilter([1], [1, -0.95], white), np.zeros(8000), np.full(8000, 0.3)]
    assert not any(found.voiced.any() for found in track(clips))


def test_a_loud_bang_does_not_silence_distant_speech(utterance):
    bang = 10 * np.random.default_rng(0).standard_normal(1600)
    alone, after = track([utterance, np.concatenate([bang, np.zeros(48000), utterance])])
    np.testing.assert_allclose(after.f0[-140:], alone.f0[-140:], rtol=1e-4)


def test_the_path_is_the_cheapest_of_all():
    def cost(path):
        total = -scores[np.arange(5), path].sum()
        for frame, (a, b) in enumerate(itertools.pairwise(path), 1):
            same = (a > 0) == (b > 0)
            total += (
                0.7 * abs(octaves[frame - 1, a] - octaves[frame, b]) if same else switch[frame, int(b == 0)]
            )
        return total

    rng = np.random.default_rng(0)
    for _ in range(3):
        scores, octaves, switch = rng.random((7, 3)), rng.random((7, 3)) * [0, 1, 1], rng.random((7, 2)) / 3
        found = jax.jit(_best_path)(scores, octaves, 5, 0.7, switch)
        assert tuple(found[:5].tolist()) == min(itertools.product(range(3), repeat=5), key=cost)


def test_errors_against_the_laryngograph_on_the_tuning_sentences(real_data):
    paths = sorted(real_data("fda_pitch").glob("*[13579].flac"))
    references = [np.loadtxt(path.with_suffix(".f0ref")) for path in paths]
    tracks = track([signal.resample_poly(soundfile.read(path)[0], 4, 5) for path in paths])
    found = np.concatenate(
        [
            t.f0[np.abs(t.times - 0.015 * np.arange(len(reference))[:, None]).argmin(axis=1)]
            for t, reference in zip(tracks, references, strict=True)
        ]
    )
    expected = np.concatenate(references)
    both = (found > 0) & (expected > 0)
    assert np.mean(np.abs(found[both] / expected[both] - 1) > 0.2) < 0.007
    assert np.mean((found > 0) != (expected > 0)) < 0.038
