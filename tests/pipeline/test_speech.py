import numpy as np
import pytest
from scipy import signal

from gaitav.audio import synthetic
from gaitav.audio.degrade import add_noise
from gaitav.audio.speaker_changes import two_pitches
from gaitav.errors import GaitavError
from gaitav.inputs import voice
from gaitav.io.media import read_audio
from gaitav.pipeline import Reading

SPEECH = synthetic.speak(np.random.default_rng(0), synthetic.Voice(120.0, 1.0, 0.05), 2.0)
TIME = np.arange(48000) / 16000
HISS = np.random.default_rng(0).normal(size=len(TIME))
HUM = signal.sawtooth(2 * np.pi * 100 * TIME)
OTHERS = {
    "silence": 0 * TIME,
    "silence, empty": np.zeros(0),
    "noise": HISS,
    "a tone": np.sin(2 * np.pi * 220 * TIME),
    "a tone, gliding": signal.chirp(TIME, 100, 3, 300),
    "a hum": HUM + 0.01 * HISS,
    "a hum, pulsed": HUM * (np.sin(2 * np.pi * 3 * TIME) > 0) + 0.01 * HISS,
}


def selected(waveform):
    return voice.select(waveform.astype(np.float32), Reading())


@pytest.mark.parametrize("name", OTHERS)
def test_what_is_no_speech_is_named(name):
    with pytest.raises(GaitavError, match=f"no speech: .* s of {name.partition(',')[0]}"):
        selected(OTHERS[name])


@pytest.mark.parametrize(("samples", "gain"), [(32000, 1), (32000, 1e-5), (11000, 1)])
def test_speech_is_kept_however_quiet_or_short(samples, gain):
    assert len(selected(gain * SPEECH[:samples])) > samples - 500


def test_long_pauses_and_a_hum_in_them_are_cut_away():
    pause = np.zeros(20 * 16000)
    kept = selected(np.concatenate([pause, SPEECH, pause, 0.1 * HUM, pause]))
    assert len(kept) < len(SPEECH) + 17000
    assert np.sum(kept**2) == pytest.approx(np.sum(SPEECH**2))


def spoken(hertz, seconds, seed=0):
    return synthetic.speak(np.random.default_rng(seed), synthetic.Voice(hertz, 1.0, 0.05), seconds)


def melody(semitones, vibrato=0.0):
    """Notes of 0.4 s that die away."""
    octaves = np.repeat(semitones, 6400) / 12
    time = np.arange(len(octaves)) / 16000
    phase = 2 * np.pi * np.cumsum(196 * 2 ** (octaves + vibrato * np.sin(2 * np.pi * 5.5 * time))) / 16000
    return sum(np.sin(n * phase) / n for n in range(1, 12)) * np.exp(-4 * (time % 0.4))


TUNE = np.array([0, 2, 4, 7, 5, 4, 9, 7, 2, 0])


@pytest.mark.parametrize("music", [melody(TUNE), melody(TUNE, 0.02), melody(TUNE) + melody(TUNE + 4)])
def test_music_is_refused(music):
    with pytest.raises(GaitavError, match=r"no speech: 4\.0 s of music"):
        selected(music)


def test_speech_is_kept_over_quiet_music_and_after_loud_music():
    assert len(selected(SPEECH + 0.02 * melody(TUNE)[: len(SPEECH)])) > len(SPEECH) - 500
    kept = selected(np.concatenate([0.1 * melody(TUNE), np.zeros(32000), SPEECH]))
    assert np.sum(kept**2) == pytest.approx(np.sum(SPEECH**2), rel=0.03)


@pytest.mark.parametrize("pause", [0, 24000])
def test_two_speakers_in_turn_are_refused_with_their_pitches(pause):
    with pytest.raises(GaitavError, match=r"two speakers .* about 1[12]\d and 2[12]\d Hz; cut"):
        selected(np.concatenate([SPEECH, np.zeros(pause), spoken(220.0, 6.0)]))


def test_one_speaker_may_raise_his_voice():
    both = np.concatenate([SPEECH, spoken(150.0, 2.0), SPEECH])
    assert len(selected(both)) > len(both) - 500


def test_a_hum_in_the_pauses_is_no_second_speaker():
    sound = np.tile(np.concatenate([spoken(220.0, 2.0), np.zeros(16000)]), 2) + 0.04 * np.tile(HUM, 2)
    assert len(selected(sound)) > 4 * 16000


def test_frames_tracked_an_octave_low_are_no_second_speaker():
    sound = spoken(220.0, 8.0)
    f0 = voice.pitch_track(sound)
    f0[400:] /= 2
    assert two_pitches(sound, f0) is None


def test_a_long_file_is_sampled_evenly(monkeypatch):
    tracked, track = [], voice.pitch_track
    monkeypatch.setattr(voice, "pitch_track", lambda *given: tracked.append(given[1]) or track(*given))
    with pytest.raises(GaitavError, match="two speakers"):
        selected(np.concatenate([np.tile(SPEECH, 150), np.tile(spoken(220.0, 2.0), 50)]))
    assert [within.sum() for within in tracked] == [16000]


def test_speech_between_a_long_file_s_sampled_pieces_is_found():
    sound = np.zeros(400 * 16000, np.float32)
    sound[8 * 16000 : 10 * 16000] = SPEECH
    kept = selected(sound)
    assert np.sum(kept**2) == pytest.approx(np.sum(SPEECH**2))
    assert len(kept) == 160 * len(kept.f0)


def test_no_piece_of_a_crowds_babble_is_speech(real_data):
    babble = read_audio(real_data("noise") / "coffee-shop.ogg")
    for start in range(0, len(babble) - 48000, 12000):
        with pytest.raises(GaitavError, match="no speech"):
            selected(babble[start : start + 48000])


def test_a_voice_in_louder_noise_keeps_many_voiced_frames(real_data):
    rng = np.random.default_rng(0)
    for path in sorted(real_data("librispeech").glob("*/*.flac"))[::30]:
        clip = read_audio(path)
        noisy = add_noise(clip, rng.standard_normal(len(clip), np.float32), snr_db=-5.2)
        assert np.sum(voice.pitch_track(noisy) > 0) > 0.4 * np.sum(voice.pitch_track(clip) > 0)


def test_real_noise_is_refused_and_real_speech_is_not(real_data):
    for path in real_data("noise").glob("*.[of]*"):
        with pytest.raises(GaitavError, match="no speech"):
            selected(read_audio(path)[: 30 * 16000])
    for path in sorted(real_data("ravdess_audio").glob("*/*.flac"))[::48]:
        assert len(selected(read_audio(path))) > 16000
