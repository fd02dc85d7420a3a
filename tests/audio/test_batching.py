import jax.numpy as jnp
import numpy as np
import pytest

from gaitav import audio
from gaitav.audio.framing import map_frames


@pytest.mark.parametrize("batch_size", [1, 4])
def test_clips_of_many_lengths_share_compilations_and_keep_their_order(batch_size):
    traces = []

    def frame_ends(waveform, sample_rate, length, framing):
        traces.append(len(waveform))
        return {
            "ends": map_frames(lambda x: x[:, jnp.array([0, -1])], waveform, sample_rate, framing, length)
        }

    rng = np.random.default_rng(0)
    clips = [rng.standard_normal(size, np.float32) for size in [0, 49, 50, *rng.integers(64_000, size=30)]]
    found = audio.extract(
        frame_ends, iter(clips), 1000, batch_size=batch_size, framing=audio.Framing(0.05, 0.02)
    )
    assert sorted(traces) == [16_000, 64_000]
    for clip, result in zip(clips, found, strict=True):
        ends = clip[49::20]
        np.testing.assert_array_equal(result["ends"], np.column_stack([clip[::20][: len(ends)], ends]))


def test_no_clips():
    assert audio.extract(audio.plp, [], 16000) == []


def test_pcm_is_scaled_like_floats(utterance):
    pcm = (utterance * 32768).astype(np.int16)
    expected, *others = audio.extract(audio.plp, [pcm / 32768, pcm, pcm.astype(np.int32) << 16], 16000)
    for found in others:
        np.testing.assert_array_equal(found, expected)
