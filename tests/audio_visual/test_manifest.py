import numpy as np
import pytest
import soundfile
from PIL import Image

from gaitav.audio.synthetic import Voice, speak
from gaitav.audio_visual.config import Config
from gaitav.audio_visual.experiment import plan_experiment, run_experiment
from gaitav.audio_visual.sessions import with_sessions
from gaitav.errors import GaitavError
from gaitav.io.manifest import read_manifest
from gaitav.io.recordings import Corpus, Recording, Subject


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    """`manifest(*rows)` reads a table of eight voices, two pictures, and copies of the first of each."""
    folder, rng = tmp_path_factory.mktemp("study"), np.random.default_rng(0)
    for n in range(8):
        voice = Voice(110.0 + n, 1.0, 0.05) if n % 2 else Voice(215.0 + n, 1.15, 0.05)
        soundfile.write(folder / f"{n}.wav", speak(rng, voice, 0.7), 16000)
    soundfile.write(folder / "copy.flac", *soundfile.read(folder / "0.wav", dtype="int16"))
    soundfile.write(folder / "mute.wav", np.zeros(8000), 16000)
    for name in ("0.png", "1.png"):
        Image.fromarray(rng.integers(256, size=(16, 16, 3), dtype=np.uint8)).save(folder / name)
    Image.open(folder / "0.png").save(folder / "copy.bmp")

    def read(*rows):
        (folder / "m.csv").write_text("\n".join(["subject,gender,audio,image,gait", *rows]))
        return read_manifest(folder / "m.csv")

    return read


def test_with_one_take_each_no_subject_is_in_training_and_test(manifest, tmp_path):
    corpus = manifest(*(f"synthetic{n},{'FM'[n % 2]},{n}.wav,,absent.csv" for n in range(8)))
    plan = plan_experiment(corpus, [0], Config(systems=("f0",)))
    ((_, train, development, test),) = plan.draws
    assert len({*train, *development, *test}) == len(train + development + test) == 8
    results = run_experiment(plan, tmp_path)
    assert results["data"]["source"].startswith("SYNTHETIC")
    groups = results["scores"]["f0"]["controlled"]["file"]
    assert (set(groups), groups["unknown"]["accuracy"]["mean"]) == ({"all", "unknown"}, 1)


@pytest.mark.parametrize(("photo", "sessions"), [("1.png", ["train", "test"]), ("copy.bmp", ["either"] * 2)])
def test_rows_become_takes_and_sessions(manifest, photo, sessions):
    rows = "a,F,0.wav,,", "a,F,1.wav,,", "a,F,,0.png,", f"a,F,,{photo},", "b,,2.wav,,"
    takes = with_sessions(manifest(*rows)).recordings
    assert [[path.name for path in t.inputs.values()] for t in takes] == [
        ["0.wav", "0.png"],
        ["1.wav", photo],
    ]
    assert [(take.name, take.facts["session"]) for take in takes] == [
        ("a#1", sessions[0]),
        ("a#2", sessions[1]),
    ]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("b,M,copy.flac,,", "under two subjects: copy.flac of b"),
        ("b,M,,copy.bmp,", "under two subjects: copy.bmp of b"),
        ("b,M,absent.wav,,", "absent.wav: no such file"),
        ("b,M,mute.wav,,", "too few subjects"),  # silences are no copies
    ],
)
def test_copies_and_absent_files_are_refused_before_the_run(manifest, row, message):
    with pytest.raises(GaitavError, match=message):
        plan_experiment(manifest("a,F,0.wav,0.png,", "c,F,mute.wav,,", row))


def test_arrays_keep_their_sessions_and_are_fingerprinted_by_content():
    def corpus(level):
        takes = [({"voice": np.full(9, level + n)}, {"session": s}) for n, s in enumerate(["test", "train"])]
        recordings = [Recording(str(n), Subject("a", "F"), None, *take) for n, take in enumerate(takes)]
        return with_sessions(Corpus("Mine", recordings))

    assert [each.facts["session"] for each in corpus(1).recordings] == ["test", "train"]
    assert corpus(1).facts == corpus(1).facts != corpus(2).facts
