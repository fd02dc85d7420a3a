"""How often one speaker, two speakers in turn and music are refused.

  python -m benchmarks.voice_edges --whole_dir=DIR [--music_dir=DIR] [--tuning_half]

The limits were set on the speakers that `--tuning_half` takes, and on other draws of the generated music. Those for
rough and for droning voices were set on both halves. The test speakers of Common Voice and speechocean762 are in
neither half.
"""

import csv
import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from absl import app, flags

from benchmarks.generated_music import KINDS, RATE, piece
from benchmarks.measure import data_dir, show, whole_dir
from gaitav.audio.degrade import add_noise
from gaitav.audio.harmonics import HOP
from gaitav.commands.startup import configure_jax
from gaitav.errors import GaitavError
from gaitav.inputs import voice
from gaitav.inputs.reading import Reading
from gaitav.io.media import read_audio

MUSIC = flags.DEFINE_string("music_dir", "", "Real music, with a folder for each kind.")
TUNING_HALF = flags.DEFINE_bool("tuning_half", False, "Score the speakers that the limits were set on.")

RANDOM = np.random.default_rng(1)
OUTCOMES = ("Answered", "Two speakers", "Music", "Other refusal")
PAIRS = (("male", "female"), ("male", "child"), ("female", "child"))


class Speaker(NamedTuple):
    group: str
    paths: list[Path]


def common_voice(root: Path) -> Iterator[Speaker]:
    clips = defaultdict(list)
    for table in sorted(root.glob("*/validated.tsv")):
        for row in csv.DictReader(table.read_text().splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE):
            if row["gender"] in PAIRS[0] and (path := table.parent / "clips" / row["path"]).exists():
                clips[row["client_id"], row["gender"]].append(path)
    for (name, gender), paths in sorted(clips.items()):
        if name[0] not in "0123" and (int(name[1], 16) % 2 == 0) == TUNING_HALF.value:
            yield Speaker(gender, paths[:4])


def speechocean(root: Path) -> Iterator[Speaker]:
    ages, genders, clips = (
        {name: values for name, *values in map(str.split, (root / "train" / table).read_text().splitlines())}
        for table in ("spk2age", "spk2gender", "spk2utt")
    )
    for name in list(clips)[not TUNING_HALF.value :: 2]:
        age, gender = int(ages[name][0]), {"m": "male", "f": "female"}[genders[name][0]]
        group = "child" if age < 13 else "teenager" if age < 18 else gender
        yield Speaker(group, [root / f"WAVE/SPEAKER{name}/{clip}.WAV" for clip in clips[name][:12]])


def indexed(root: Path, emotions: str = "0") -> Iterator[Speaker]:
    rows = list(csv.DictReader((root / "index.csv").read_text().splitlines()))
    for number, name in enumerate(sorted({row["subject"] for row in rows})):
        own = [row for row in rows if row["subject"] == name and row.get("emotion", "0")[-1] in emotions]
        if own and (number % 4 < 2) == TUNING_HALF.value:
            yield Speaker(own[0]["gender"], [root / row["file"] for row in own])


def corpora() -> Iterator[tuple[str, Iterator[Speaker]]]:
    yield "Common Voice", common_voice(whole_dir() / "common_voice")
    yield "speechocean762", speechocean(whole_dir() / "speechocean762")
    yield "LibriSpeech", indexed(data_dir() / "librispeech")
    yield "RAVDESS, neutral and calm", indexed(data_dir() / "ravdess_audio", "12")


def outcome(waveform: np.ndarray) -> str:
    try:
        voice.select(waveform, Reading())
    except GaitavError as error:
        return next((name for name in OUTCOMES if name.lower() in str(error)), OUTCOMES[-1])
    return OUTCOMES[0]


def counted(name: str, sounds: Iterable[np.ndarray]) -> list[object]:
    counts = Counter(map(outcome, sounds))
    return [name, counts.total(), *(counts[each] for each in OUTCOMES)]


def talk(clips: list[np.ndarray], pauses: bool) -> tuple[np.ndarray, float]:
    """A speaker's clips at one level, from the first voiced frame on, and their median pitch."""
    parts, tracks = [], [voice.pitch_track(clip) for clip in clips]
    for clip, f0 in zip(clips, tracks, strict=True):
        if len(voiced := np.flatnonzero(f0) * HOP):
            parts.append(clip[voiced[0] : None if pauses else voiced[-1]] / clip.std())
    f0 = np.concatenate(tracks)
    return np.concatenate(parts), float(np.median(f0[f0 > 0]))


def conversation(first: list[np.ndarray], second: list[np.ndarray]) -> tuple[np.ndarray, float]:
    """Up to three turns each, of 2 to 15 s in shares from 25 to 75%, and the octaves between the speakers."""
    pauses = RANDOM.random() < 0.5
    sounds, pitches = zip(*(talk(clips, pauses) for clips in (first, second)), strict=True)
    lengths = RANDOM.permutation([1, RANDOM.integers(1, 4)]) * RANDOM.choice([2, 3, 5]) * RATE
    turns = [
        sound[turn * length :][:length]
        for turn in range(RANDOM.integers(1, 4))
        for sound, length in zip(sounds, lengths, strict=True)
    ]
    return np.concatenate(turns), abs(np.log2(pitches[0] / pitches[1]))


def speech_rows(name: str, speakers: Iterable[Speaker]) -> Iterator[list[object]]:
    groups = defaultdict(list)
    for speaker in speakers:
        groups[speaker.group].append([read_audio(path) for path in speaker.paths])
    everyone = list(itertools.chain(*groups.values()))
    yield counted(f"{name}: clips", itertools.chain(*everyone))
    if joined := [np.concatenate(clips) for clips in everyone if len(clips) > 1]:
        yield counted("a speaker's clips joined", joined)
    backed = (
        add_noise(clips[0], piece(RANDOM, KINDS[number % 5], len(clips[0]) / RATE), 15.0)
        for number, clips in enumerate(everyone[:40])
    )
    yield counted("over music 15 dB down", backed)
    for pair in PAIRS:
        if all(group in groups for group in pair):
            drawn = ([groups[g][RANDOM.integers(len(groups[g]))] for g in pair] for _ in range(40))
            talks = [conversation(*each) for each in drawn]
            yield counted(f"{pair[0]} and {pair[1]} in turn", (sound for sound, _ in talks))
            yield counted("of those, half an octave apart", (sound for sound, gap in talks if gap > 0.5))


def music_rows() -> Iterator[list[object]]:
    for kind in KINDS:
        yield counted(f"generated {kind}, 4 to 15 s", (piece(RANDOM, kind, s) for s in (4, 8, 15) * 7))
    for folder in sorted(Path(MUSIC.value).glob("*/")) if MUSIC.value else ():
        sounds = [read_audio(path) for path in sorted(folder.iterdir())]
        yield counted(f"{folder.name}: files", sounds)
        size = 5 * RATE
        cuts = (each[start : start + size] for each in sounds for start in range(0, len(each) - size, size))
        yield counted("5 s pieces of them", cuts)


def main(_: list[str]) -> None:
    configure_jax()
    rows = [row for corpus in corpora() for row in speech_rows(*corpus)]
    acted = (path for each in indexed(data_dir() / "ravdess_audio", "345678") for path in each.paths)
    rows.append(counted("RAVDESS, other emotions: clips", map(read_audio, acted)))
    show([*rows, *music_rows()], ["Sound", "Recordings", *OUTCOMES])


if __name__ == "__main__":
    app.run(main)
