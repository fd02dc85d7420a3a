"""The speech in a sound file, or in a video's sound."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from gaitav import audio
from gaitav.audio.harmonics import HOP
from gaitav.audio.speaker_changes import two_pitches
from gaitav.audio.speech_detection import Speech, find_speech
from gaitav.audio.traits import voice_profile
from gaitav.errors import GaitavError
from gaitav.inputs.reading import Reading
from gaitav.io.audio_visual_files import SAMPLE_RATE
from gaitav.io.fingerprint import digest
from gaitav.io.media import read_audio
from gaitav.profiles import Profile
from gaitav.spans import spans, spread

__all__ = [
    "chosen_utterances",
    "digests",
    "frame_by_frame",
    "pitch_of",
    "pitch_track",
    "profile",
    "read",
    "select",
]

_PIECE_FRAMES = 1500  # with their overlap, under the 16 s that one compilation serves
_MOST_FRAMES = 12_000
# A long file is first searched in many short pieces, so that each speaker's turns are among them.
_LONG_FRAMES, _SAMPLED_PIECES, _SAMPLED_FRAMES, _ENOUGH_FRAMES = 30_000, 32, 500, 3000

Utterances = list[tuple[int, int]]


class _Tracked(np.ndarray):
    """A waveform that brings its pitch track to `profile`. A slice, a copy or a product of it has none."""

    f0: np.ndarray | None = None

    def __array_wrap__(self, result: np.ndarray, context: Any = None, scalar: bool = False, /) -> Any:
        """Arithmetic gives plain arrays and numbers."""
        return result[()] if scalar else result.view(np.ndarray)


def read(path: Path, reading: Reading) -> np.ndarray:
    return read_audio(path, SAMPLE_RATE)


def frame_by_frame(
    function: Callable[..., Any], waveform: np.ndarray, stretches: Utterances, **settings: Any
) -> Iterator[tuple[slice, Any]]:
    """A feature function on the stretches' frames, in pieces that one compilation serves, each at full scale."""
    places = [
        slice(start, min(start + _PIECE_FRAMES, stop))
        for first, stop in stretches
        for start in range(first, stop, _PIECE_FRAMES)
    ]
    pieces = (waveform[each.start * HOP : (each.stop + 2) * HOP] for each in places)
    scaled = (piece / (np.abs(piece).max() or 1) for piece in pieces)
    return zip(places, audio.extract(function, scaled, SAMPLE_RATE, batch_size=1, **settings), strict=True)


def pitch_track(waveform: np.ndarray, within: np.ndarray | None = None) -> np.ndarray:
    """F0 every 10 ms, and 0 where unvoiced or outside the frames that `within` marks."""
    f0 = np.zeros(_frame_count(waveform), np.float32)
    stretches = [(0, len(f0))] if within is None else spans(within)
    for frames, track in frame_by_frame(audio.pitch, waveform, stretches):
        f0[frames] = track.f0[: frames.stop - frames.start]
    return f0


def pitch_of(speech: np.ndarray) -> np.ndarray:
    """The track that `select`'s speech brings along, or else a new one."""
    f0 = speech.f0 if isinstance(speech, _Tracked) else None
    return pitch_track(speech) if f0 is None else f0


def chosen_utterances(waveform: np.ndarray, f0: np.ndarray) -> Utterances:
    """The first frame and end of each stretch that `select` takes, for one who has the whole pitch track."""
    return _choose(waveform, lambda within: f0)[0]


def select(waveform: np.ndarray, reading: Reading) -> np.ndarray:
    """One person's speech, without long pauses and other sounds; of more than two minutes, an even sample."""
    return _choose(waveform, lambda within: pitch_track(waveform, within))[1]


def _frame_count(waveform: np.ndarray) -> int:
    return int(audio.Framing().count(len(waveform), SAMPLE_RATE))


def _search(waveform: np.ndarray, track: Callable[[np.ndarray], np.ndarray]) -> tuple[Speech, np.ndarray]:
    """The speech in a sample of a long file if that holds enough, or else in all of it; and the pitch track."""
    count = _frame_count(waveform)
    if count > _LONG_FRAMES:
        sample = np.zeros(count, bool)
        for start in spread(count - _SAMPLED_FRAMES, _SAMPLED_PIECES):
            sample[start : start + _SAMPLED_FRAMES] = True
        found = find_speech(waveform, f0 := track(sample), sample)
        if _length(found.utterances) >= _ENOUGH_FRAMES:
            return found, f0
    return find_speech(waveform, f0 := track(np.ones(count, bool))), f0


def _length(utterances: Utterances) -> int:
    return sum(stop - start for start, stop in utterances)


def _choose(waveform: np.ndarray, track: Callable[[np.ndarray], np.ndarray]) -> tuple[Utterances, _Tracked]:
    (found, instead), f0 = _search(waveform, track)
    if not found:
        raise GaitavError(f"no speech: {len(waveform) / SAMPLE_RATE:.1f} s of {instead}")
    chosen = [found[number] for number in spread(len(found), len(found) * _MOST_FRAMES // _length(found))]
    speech = np.concatenate([waveform[start * HOP : stop * HOP] for start, stop in chosen]).view(_Tracked)
    speech.f0 = np.concatenate([f0[start:stop] for start, stop in chosen])
    if pitches := two_pitches(np.asarray(speech), speech.f0):
        raise GaitavError(
            f"two speakers seem to take turns, at pitches of about {pitches[0]:.0f} and {pitches[1]:.0f} Hz; "
            "cut the recording to one person's speech"
        )
    return chosen, speech


def profile(waveform: np.ndarray) -> Profile:
    return voice_profile(np.asarray(waveform), pitch_of(waveform))


def digests(waveform: np.ndarray) -> list[int]:
    return [digest(np.asarray(waveform, np.float32))] if np.any(waveform) else []  # any video may be mute
