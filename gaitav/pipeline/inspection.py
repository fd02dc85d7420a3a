"""What was read from a file, and what of it a model would use."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure, SubFigure

from gaitav.errors import AmbiguousSubjectError, GaitavError, WeightsError
from gaitav.gait.bouts import find_walking
from gaitav.inputs.gait import chosen_walks
from gaitav.inputs.reading import Reading
from gaitav.inputs.sources import modalities_of, modality_module
from gaitav.io.audio_visual_files import SAMPLE_RATE
from gaitav.io.inertial import read_motion
from gaitav.io.limits import FilePath
from gaitav.io.media import audio_format
from gaitav.io.paths import printable
from gaitav.report import inspection_plots as plots

__all__ = ["Inspection", "inspect_file"]

_LISTED = 8


class Inspection(NamedTuple):
    facts: dict[str, str]  # by heading
    figure: Figure
    usable: bool  # whether a model would answer


class _Part(NamedTuple):
    facts: dict[str, str]
    draw: Callable[[SubFigure], None]
    refusal: GaitavError | None


def inspect_file(path: FilePath, reading: Reading | None = None) -> Inspection:
    """A file that holds nothing to judge is described too. One that cannot be read is a `GaitavError`."""
    path, inspectors = Path(path), {"gait": _gait, "voice": _voice, "face": _face}
    parts = [inspectors[modality](path, reading or Reading()) for modality in modalities_of(path)]
    facts = {heading: text for part in parts for heading, text in part.facts.items()}
    figure = plots.stacked(printable(path.name), [part.draw for part in parts])
    refusals = [part.refusal for part in parts]
    several = any(isinstance(refusal, AmbiguousSubjectError) for refusal in refusals)
    return Inspection(facts, figure, None in refusals and not several)


def _gait(path: Path, reading: Reading) -> _Part:
    motion = read_motion(path, reading)
    gaps = [(first.start + first.seconds, second.start) for first, second in pairwise(motion.stretches)]
    walks, refusal = _tried(lambda: chosen_walks(motion, reading.all_walking))
    used = [(walk.start, walk.start + walk.seconds) for walk in walks]
    others = find_walking(motion.stretches).others
    facts = {
        "Export": motion.export,
        **{f"Columns, {quantity}": ", ".join(titles) for quantity, titles in motion.columns.items()},
        "Units": ", ".join(f"{quantity} in {unit}" for quantity, unit in motion.units.items())
        + ("" if "rotation" in motion.units else "; no gyroscope"),
        "Rate": ", ".join(f"{quantity} {rate:.4g} Hz" for quantity, rate in motion.rates.items()),
        "Length": f"{sum(stretch.seconds for stretch in motion.stretches):.1f} s",
        **({"Notes": "; ".join(motion.notes)} if motion.notes else {}),
        "Gaps": _listed(gaps),
        "Walking used": str(refusal or _listed(used)),
        "Not walking": ", ".join(f"{seconds:.1f} s {reason}" for reason, seconds in others.items()) or "none",
    }
    return _Part(facts, lambda panel: plots.draw_motion(panel, motion.stretches, used), refusal)


def _voice(path: Path, reading: Reading) -> _Part:
    voice = modality_module("voice")
    waveform = voice.read(path, reading)
    f0 = voice.pitch_track(waveform)
    utterances, refusal = _tried(lambda: voice.chosen_utterances(waveform, f0))
    used = [(start / 100, stop / 100) for start, stop in utterances]
    codec, rate, channels = audio_format(path)
    facts = {
        "Sound": f"{codec}, {channels} channel{'s' * (channels > 1)}, at a rate of {rate} Hz",
        "Length": f"{len(waveform) / SAMPLE_RATE:.1f} s",
        "Speech used": str(refusal or _listed(used)),
    }
    if utterances:
        pitches = np.concatenate([f0[start:stop][f0[start:stop] > 0] for start, stop in utterances])
        facts["Voiced"] = (
            f"{len(pitches)} frames of 10 ms, with a median pitch of {np.median(pitches):.0f} Hz"
        )
    return _Part(facts, lambda panel: plots.draw_speech(panel, waveform, SAMPLE_RATE, f0, used), refusal)


def _face(path: Path, reading: Reading) -> _Part:
    face = modality_module("face")
    images = face.read(path, reading)
    heads, refusal = _tried(lambda: face.select(images, reading))
    facts = {
        "Pictures": f"{len(images)} of {images[0].shape[1]}x{images[0].shape[0]} pixels",
        "Faces used": str(refusal or len(heads)),
    }
    return _Part(facts, lambda panel: plots.draw_faces(panel, images, heads), refusal)


def _tried(select: Callable[[], Sequence]) -> tuple[Sequence, GaitavError | None]:
    try:
        return select(), None
    except WeightsError:
        raise
    except GaitavError as error:
        return [], error


def _listed(spans: Sequence[tuple[float, float]]) -> str:
    if not spans:
        return "none"
    shown = ", ".join(f"{start:.2f}-{stop:.2f} s" for start, stop in spans[:_LISTED])
    total = sum(stop - start for start, stop in spans)
    count = f"{len(spans)} stretch{'es' * (len(spans) > 1)}"
    return f"{total:.1f} s in {count}: {shown}{', ...' if len(spans) > _LISTED else ''}"
