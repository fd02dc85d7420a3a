"""The tools that gaitav's speech features are measured against, behind one calling convention."""

import sys
import types

import numpy as np
import parselmouth

# pysptk imports pkg_resources, which setuptools no longer ships, only to find its example file.
sys.modules.setdefault("pkg_resources", types.ModuleType("pkg_resources"))
import pysptk  # noqa: E402

__all__ = ["MAX_F0", "MIN_F0", "praat", "rapt"]

MIN_F0, MAX_F0 = 60, 500
_SHIFT = 0.01


def rapt(waveform: np.ndarray, sample_rate: int) -> tuple[np.ndarray, np.ndarray]:
    """Times and F0 from SPTK's RAPT, which expects samples on the int16 scale."""
    hop = round(_SHIFT * sample_rate)
    f0 = pysptk.rapt(np.asarray(waveform * 32768, np.float32), sample_rate, hop, min=MIN_F0, max=MAX_F0)
    return np.arange(len(f0)) * hop / sample_rate, f0


def praat(waveform: np.ndarray, sample_rate: int) -> tuple[np.ndarray, np.ndarray]:
    """Times and F0 from Praat's autocorrelation method."""
    track = parselmouth.Sound(waveform, sample_rate).to_pitch_ac(_SHIFT, MIN_F0, pitch_ceiling=MAX_F0)
    return track.xs(), track.selected_array["frequency"]
