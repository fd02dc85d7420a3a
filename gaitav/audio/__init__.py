"""Speech features in JAX: cepstra, formants and pitch, all on the same frames.

Each function takes one clip, and works under `jit`, `vmap` and `grad`. `extract` runs any of them,
or a composition, over many clips without a compilation for each length:

>>> import numpy as np
>>> def voice(waveform, sample_rate, length):
...     cepstra = plp(waveform, sample_rate, 20, length=length)[:, 1:]
...     slopes = deltas(cepstra, length=Framing().count(length, sample_rate))
...     return {"plp": cepstra, "deltas": slopes, "pitch": pitch(waveform, sample_rate, length=length)}
>>> [clip["deltas"].shape for clip in extract(voice, [np.zeros(8000), np.zeros(16000)], 16000)]
[(48, 19), (98, 19)]
"""

from gaitav.audio.batching import extract
from gaitav.audio.cepstra import KALDI_MFCC, KALDI_PLP, log_mel, lpcc, mfcc, plp
from gaitav.audio.delta_features import deltas
from gaitav.audio.formant_analysis import Formants, formants
from gaitav.audio.framing import Framing
from gaitav.audio.linear_prediction import AllPole, levinson, lpc
from gaitav.audio.pitch_tracking import Pitch, pitch

__all__ = [
    "KALDI_MFCC",
    "KALDI_PLP",
    "AllPole",
    "Formants",
    "Framing",
    "Pitch",
    "deltas",
    "extract",
    "formants",
    "levinson",
    "log_mel",
    "lpc",
    "lpcc",
    "mfcc",
    "pitch",
    "plp",
]
