import numpy as np
import pytest
import soundfile
from scipy import signal

from gaitav import audio
from gaitav.audio.degrade import generated_room, noisy_room, poor_microphone, reverberate
from gaitav.audio.synthetic import Voice, speak
from gaitav.audio_visual.conditions import load_simulation, simulate
from gaitav.errors import GaitavError
from gaitav.io.audio_visual_files import MarkedImages
from gaitav.vision.degrade import poor_camera, poor_light

RATE = 16000


def tone(hertz, seconds=2):
    return np.sin(2 * np.pi * hertz * np.arange(seconds * RATE) / RATE).astype(np.float32)


def level_db(waveform, hertz):
    frequencies, power = signal.periodogram(waveform[RATE:], RATE, scaling="spectrum")
    return 10 * np.log10(power[frequencies == hertz][0])


def test_the_microphone_passes_its_band_with_noise_20_db_down():
    heard = poor_microphone(np.random.default_rng(0), tone(1000), RATE, [7 * tone(2000, 1)])
    assert level_db(heard, 1000) - level_db(heard, 2000) == pytest.approx(20, abs=0.1)
    chord = sum(map(tone, [100, 300, 1000, 3400, 7000]))
    heard = poor_microphone(np.random.default_rng(0), chord, RATE, [tone(2000)])
    gains = np.array(
        [level_db(heard, hertz) - level_db(chord, hertz) for hertz in [100, 7000, 300, 3400, 1000]]
    )
    assert (gains[:2] < -35).all()
    np.testing.assert_allclose(gains[2:], [-3, -3, 0], atol=0.1)


def test_the_room_has_noise_5_db_below_the_reverberant_speech():
    rng = np.random.default_rng(0)
    room, speech = generated_room(rng, RATE), rng.normal(size=RATE)
    reverberant = reverberate(speech, room)
    noise = noisy_room(rng, speech, [rng.normal(size=500)], [room]) - reverberant
    assert 10 * np.log10(reverberant.var() / noise.var()) == pytest.approx(5, abs=0.01)
    assert np.corrcoef(speech, reverberant)[0, 1] < 0.8


def test_a_rooms_delay_and_gain_are_removed():
    speech = np.random.default_rng(0).normal(size=1000)
    np.testing.assert_allclose(reverberate(speech, np.r_[np.zeros(300), 0.01]), speech, atol=1e-5)


def test_the_camera_loses_detail_and_the_light_is_dim_and_uneven():
    rng = np.random.default_rng(0)
    stripes = np.broadcast_to((np.arange(640) // 4 % 2 * 255).astype(np.uint8)[:, None], (480, 640, 3))
    blurred = poor_camera(rng, stripes.copy())
    assert blurred.shape == (240, 320, 3)
    assert blurred.std() < 0.3 * stripes.std()
    dim = poor_light(rng, np.full((200, 200, 3), 200, np.uint8))
    np.testing.assert_allclose(np.percentile(dim, [10, 90]), [20, 140], atol=3)


@pytest.mark.parametrize("condition", ["degraded", "adverse"])
def test_seed_and_name_alone_decide_a_simulation(condition):
    media = {"voice": tone(500), "face": [np.full((40, 40, 3), 99, np.uint8)]}
    first, again, other_seed, other_name = (
        simulate(load_simulation([], [], seed), name, media, condition)
        for seed, name in [(0, "a"), (0, "a"), (1, "a"), (0, "b")]
    )
    for other, same in [(again, True), (other_seed, False), (other_name, False)]:
        assert [np.array_equal(first[modality], other[modality]) for modality in media] == [same, same]
    for length in (0, 1, 1000):
        silence = simulate(load_simulation([], []), "a", {"voice": np.zeros(length, np.float32)}, condition)
        assert silence["voice"].tolist() == [0] * length


@pytest.mark.parametrize("condition", ["degraded", "adverse"])
def test_marked_eyes_move_with_the_picture(condition):
    eyes, image = np.array([[80.0, 60], [320, 70]]), np.zeros((300, 400, 3), np.uint8)
    for channel, (x, y) in enumerate(eyes.astype(int)):
        image[y - 10 : y + 11, x - 10 : x + 11, channel] = 255
    spoiled = simulate(load_simulation([], []), "a", {"face": MarkedImages([image], [eyes])}, condition)[
        "face"
    ]
    for channel, eye in enumerate(spoiled.eyes[0]):
        lead = spoiled[0][..., channel] - spoiled[0][..., 1 - channel].astype(float)
        np.testing.assert_allclose(np.argwhere(lead > 0.6 * lead.max()).mean(0)[::-1], eye, atol=1.5)


def test_noise_files_are_fingerprinted_and_checked(tmp_path):
    path, fingerprints = tmp_path / "hum.wav", set()
    for hertz in (50, 60):
        soundfile.write(path, tone(hertz), RATE)
        fingerprints.add(load_simulation([path], []).files["noises"][0]["fingerprint"])
    assert len(fingerprints) == 2
    soundfile.write(path, np.zeros(100), RATE)
    with pytest.raises(GaitavError, match=r"hum\.wav: it is silent"):
        load_simulation([], [path])


@pytest.mark.parametrize("f0", [100.0, 220.0])
def test_a_synthetic_voice_has_its_pitch(f0):
    track = audio.pitch(speak(np.random.default_rng(0), Voice(f0, 1.1, 0.05), 2.5), RATE)
    assert 130 < track.voiced.sum() < 220
    assert np.median(np.asarray(track.f0)[track.voiced]) == pytest.approx(f0, rel=0.08)
