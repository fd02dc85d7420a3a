"""What the domains of a voice model and a face model refuse, and how much they widen the rest.

  python -m benchmarks.domain_media [--modalities=voice] [--copies=2]

The people of each corpus are numbered in order. The odd ones train the models, and served to set the traits; the even
ones are measured. Of FairFace and speechocean762, only the training parts are read. A file in which no speech or no
face is found never reaches the domain, and is counted apart.
"""

import csv
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from absl import app, flags
from scipy import signal

from benchmarks.measure import data_dir, show
from gaitav.audio.augment import spoil_speech
from gaitav.audio.synthetic import draw_voice, speak
from gaitav.audio_visual.conditions import load_simulation, simulate
from gaitav.errors import GaitavError
from gaitav.inputs.reading import Reading
from gaitav.inputs.sources import modality_module
from gaitav.io.audio_visual_files import SAMPLE_RATE
from gaitav.io.librispeech_london import NOISE_FILES, ROOM_FILES
from gaitav.io.recordings import Recording, Subject
from gaitav.methods.domain import Domain, fit_domain, guarded
from gaitav.methods.robust import RobustFace, RobustVoice
from gaitav.methods.simple import SimpleMethod
from gaitav.profiles import Profile
from gaitav.spans import spread
from gaitav.targets import GENDER
from gaitav.vision.synthetic import draw_looks, photograph

MODALITIES = flags.DEFINE_list("modalities", ["voice", "face"], "Which to measure.")
COPIES = flags.DEFINE_integer("copies", 2, "Augmented copies that `robust` trains on; -1 trains none.")
FAIRFACE = flags.DEFINE_integer("fairface", 60, "Faces of each of FairFace's origin groups.")

ODD, EVEN = 0, 1
NEUTRAL_AND_CALM = ("01", "02")
AGE_BANDS = ((6, 9), (10, 15), (16, 99))
MOST_CLIPS, GENERATED = 150, 30
STRONGLY = 2.0  # a widening that at least halves the log-odds
OTHER_CORPORA = {"voice": ("speechocean762", "Synthetic voices"), "face": ("FairFace", "Synthetic faces")}
COLUMNS = ["Found", "Refused", f"Refused, or widened {STRONGLY:g}x", "Answered: median widening"]
ANSWER_COLUMNS = ["Right, with no domain", "Answered: right", "Confidence before", "Confidence after"]


class File(NamedTuple):
    subject: str
    male: bool | None
    load: Callable[[], Any]
    group: str = ""


class Seen(NamedTuple):
    file: File
    profile: Profile
    features: Any


def table(path: Path, delimiter: str = ",") -> list[dict[str, str]]:
    with path.open(encoding="utf-8") as lines:
        return list(csv.DictReader(lines, delimiter=delimiter, quoting=csv.QUOTE_NONE))


def stored(modality: str, path: Path, subject: str, gender: str, group: str = "") -> File:
    load = partial(modality_module(modality).read, path, Reading())
    return File(subject, gender.lower().startswith("m"), load, group)


def indexed(modality: str, folder: Path, keep: Callable[[dict[str, str]], bool] = bool) -> list[File]:
    rows = filter(keep, table(folder / "index.csv"))
    return [stored(modality, folder / row["file"], row["subject"], row["gender"]) for row in rows]


def half_of(files: Sequence[File], half: int) -> list[File]:
    people = set(sorted({file.subject for file in files})[half::2])
    return [file for file in files if file.subject in people]


def simulated(modality: str, files: Sequence[File]) -> Iterator[tuple[str, list[File]]]:
    simulation = load_simulation(*([data_dir() / n for n in names] for names in (NOISE_FILES, ROOM_FILES)))

    def load(file: File, condition: str) -> Any:
        return simulate(simulation, file.subject, {modality: file.load()}, condition)[modality]

    for condition in ("degraded", "adverse"):
        yield condition, [file._replace(load=partial(load, file, condition)) for file in files]


def generated(make: Callable[[np.random.Generator, bool], Any], half: int, gendered: bool) -> list[File]:
    return [
        File(
            str(n),
            n % 2 == 1 if gendered else None,
            partial(make, np.random.default_rng([half, n]), n % 2 == 1),
        )
        for n in range(GENERATED)
    ]


def beeps(rng: np.random.Generator, _: bool) -> np.ndarray:
    """Notes of a sawtooth or a square wave, level or gliding, which swell and fade as syllables do."""
    wave, usual, glide = (
        (signal.sawtooth, signal.square)[rng.integers(2)],
        rng.uniform(90, 350),
        rng.choice([0, 0.1]),
    )
    notes = []
    for length in (rng.uniform(0.15, 0.4, 10) * SAMPLE_RATE).astype(int):
        hertz = usual * rng.lognormal(0, 0.2) * np.geomspace(1, rng.lognormal(0, glide), length)
        notes += [
            wave(2 * np.pi * hertz.cumsum() / SAMPLE_RATE) * signal.windows.tukey(length),
            np.zeros(1200),
        ]
    sound = signal.lfilter([1], [1, -rng.uniform(0, 0.9)], np.concatenate(notes))
    return (0.1 * sound / sound.std() + rng.normal(0, 1e-3, len(sound))).astype(np.float32)


def voice_sets(half: int) -> Iterator[tuple[str, list[File]]]:
    readers = half_of(indexed("voice", data_dir() / "librispeech"), half)
    yield "LibriSpeech", readers
    for condition, files in simulated("voice", readers):
        yield f"LibriSpeech, simulated {condition}", files

    def spoiled(file: File) -> np.ndarray:
        return spoil_speech(np.random.default_rng(int(file.subject)), file.load(), SAMPLE_RATE)

    yield "LibriSpeech, simulated as in training", [f._replace(load=partial(spoiled, f)) for f in readers]
    donors = half_of(
        [
            stored("voice", path.parent / "clips" / row["path"], row["client_id"], row["gender"])
            for path in sorted((data_dir() / "common_voice").glob("*/validated.tsv"))
            for row in table(path, "\t")
        ],
        half,
    )
    yield "Common Voice", [donors[n] for n in spread(len(donors), MOST_CLIPS)]
    actors = indexed("voice", data_dir() / "ravdess_audio", lambda row: row["emotion"] in NEUTRAL_AND_CALM)
    # Its odd numbers are the men, so the actors are taken in pairs.
    yield "RAVDESS, neutral and calm", [file for file in actors if (int(file.subject) - 1) // 2 % 2 == half]
    folder = data_dir() / "speechocean762"
    age, gender, speaker, clip = (
        dict(line.split() for line in (folder / "train" / name).read_text().splitlines())
        for name in ("spk2age", "spk2gender", "utt2spk", "wav.scp")
    )
    pupils = half_of(
        [stored("voice", folder / clip[n], who, gender[who]) for n, who in speaker.items()], half
    )
    for low, high in AGE_BANDS:
        name = "adults" if high == AGE_BANDS[-1][1] else f"aged {low} to {high}"
        yield f"speechocean762, {name}", [file for file in pupils if low <= int(age[file.subject]) <= high]
    yield "Synthetic voices", generated(lambda rng, male: speak(rng, draw_voice(rng, male), 2.5), half, True)
    yield "Synthetic beeps and buzzes", generated(beeps, half, False)


def face_sets(half: int) -> Iterator[tuple[str, list[File]]]:
    neutral, smiling = (
        half_of(
            indexed("face", data_dir() / "london_faces", lambda row, pose=pose: pose in row["file"]), half
        )
        for pose in ("neutral", "smiling")
    )
    yield "London, neutral", neutral
    yield "London, smiling", smiling
    for condition, files in simulated("face", smiling):
        yield f"London, smiling, simulated {condition}", files
    folder = data_dir() / "fairface"
    faces = [
        stored("face", folder / row["file"], row["file"], row["gender"], row["race"])
        for row in table(folder / "fairface_label_train.csv")[half::2]
    ]
    groups = ([face for face in faces if face.group == group] for group in sorted({f.group for f in faces}))
    yield "FairFace", [face for group in groups for face in group[: FAIRFACE.value]]
    yield "Synthetic faces", generated(lambda rng, male: [photograph(rng, draw_looks(rng, male))], half, True)


def look(modality: str, files: Sequence[File], method: SimpleMethod | None) -> list[Seen]:
    module, seen = modality_module(modality), []
    for file in files:
        try:
            found = module.select(file.load(), Reading(largest_face=True))
            seen.append(Seen(file, module.profile(found), method.prepare(found) if method else None))
        except GaitavError:
            continue
    return seen


def domain_of(corpora: Mapping[str, Sequence[Seen]]) -> Domain:
    """The sets whose names start alike, up to a comma, are one corpus."""
    rows = [(name.split(",")[0], each) for name, seen in corpora.items() for each in seen]
    recordings = [Recording("", Subject(each.file.subject, corpus=corpus)) for corpus, each in rows]
    return fit_domain(recordings, [each.profile for _, each in rows])


def figures(domain: Domain, seen: Sequence[Seen], answers: np.ndarray | None = None) -> list[Any]:
    verdicts = [domain.judge(each.profile) for each in seen]
    answered = np.array([not verdict.refusal for verdict in verdicts])
    widening = np.array([verdict.widening for verdict in verdicts])
    row = [
        len(seen),
        np.mean(~answered),
        np.mean(~answered | (widening >= STRONGLY)),
        np.median(widening[answered]) if answered.any() else None,
    ]
    if answers is None or seen[0].file.male is None:
        return row
    right = answers.argmax(axis=1) == [each.file.male for each in seen]
    after = guarded([GENDER], {GENDER.name: answers}, verdicts, False)[GENDER.name]
    of_answered = (right, answers.max(axis=1), after.max(axis=1))
    return [*row, right.mean(), *(each[answered].mean() for each in of_answered if answered.any())]


def report(modality: str) -> None:
    sets, kind = {"voice": (voice_sets, RobustVoice), "face": (face_sets, RobustFace)}[modality]
    method = kind(copies=COPIES.value) if COPIES.value >= 0 else None
    odd = dict(sets(ODD))
    trained = next(iter(odd))
    training = look(modality, odd[trained], method)
    domain = domain_of({trained: training})
    if method:
        files, _, features = zip(*training, strict=True)
        male, subjects = np.array([f.male for f in files]), np.array([f.subject for f in files])
        learned = method.learn(features, male, subjects, GENDER)

    rows, even = [], {}
    for name, files in sets(EVEN):
        even[name] = seen = look(modality, files, method and method.for_prediction())
        answers = method.predict(learned, [each.features for each in seen], GENDER) if method else None
        rows.append([name, len(files), *figures(domain, seen, answers)])
        for group in sorted({file.group for file in files} - {""}):
            own = [n for n, each in enumerate(seen) if each.file.group == group]
            numbers = figures(domain, [seen[n] for n in own], None if answers is None else answers[own])
            rows.append([f"{name}, {group}", sum(file.group == group for file in files), *numbers])
    title = f"Trained on {len(training)} people of {trained}"
    show(rows, ["Set", "Files", *COLUMNS, *ANSWER_COLUMNS], title, floatfmt=".2f")

    rows = []
    for corpus in OTHER_CORPORA[modality]:
        names = [name for name in odd if name.startswith(corpus)]
        other = domain_of({name: look(modality, odd[name], None) for name in names})
        rows += [[corpus, name, *figures(other, even[name])] for name in names]
    show(rows, ["Trained on", "Set", *COLUMNS], "Trained on other corpora", floatfmt=".2f")


def main(_: list[str]) -> None:
    for modality in MODALITIES.value:
        report(modality)


if __name__ == "__main__":
    app.run(main)
