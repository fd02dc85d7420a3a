import numpy as np
import pytest
from scipy import signal

from gaitav.audio import synthetic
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


def test_real_noise_is_refused_and_real_speech_is_not(real_data):
    for path in real_data("noise").glob("*.[of]*"):
        with pytest.raises(GaitavError, match="no speech"):
            selected(read_audio(path)[: 30 * 16000])
    for path in sorted(real_data("ravdess_audio").glob("*/*.flac"))[::48]:
        assert len(selected(read_audio(path))) > 16000
