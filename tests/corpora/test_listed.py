import importlib
import pickle
from collections import Counter

import pytest
import tensorflow_datasets as tfds

from gaitav.catalogue import BUILDERS, load_corpus, names_corpora
from gaitav.errors import GaitavError
from gaitav.targets import find_targets

NAMES = ("fairface", "common_voice", "speechocean762")
# No reader decodes a file, so a word stands for its content.
PHOTOS = {
    "train": [
        ("child", "03-Sep,Male"),
        ("teen", "Oct-19,Female"),
        ("old", "more than 70,Male"),
        ("old", "more than 70,Male"),
        ("disputed", "20-29,Male"),
        ("disputed", "30-39,Male"),
        ("tested", "0-2,Female"),
    ],
    "val": [("tested", "0-2,Female"), ("twice", "3-9,Male"), ("twice", "10-19,Male")],
}
CLIPS = {
    "de": [("0a", "teens", "male"), ("4b", "fourties", "female"), ("5c", "", ""), ("6d", "twenties", "male")],
    "fr": [
        ("0a", "", ""),
        ("4b", "fifties", "female_feminine"),
        ("6d", "twenties", "female"),
        ("7e", "", "other"),
        ("8f", "", "male_masculine"),
    ],
}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


@pytest.fixture
def data(tmp_path):
    for folder, photos in PHOTOS.items():
        rows = "file,age,gender,race,service_test\n"
        for number, (content, labels) in enumerate(photos, start=1):
            write(tmp_path / f"fairface/photos/{folder}/{number}.jpg", content)
            rows += f"{folder}/{number}.jpg,{labels},East Asian,TRUE\n"
        write(tmp_path / f"fairface/fairface_label_{folder}.csv", rows)
    for language, clips in CLIPS.items():
        rows = "client_id\tpath\tsentence\tage\tgender\tsegment\n"
        for id, age, gender in clips:
            write(tmp_path / f"common_voice/release/{language}/clips/{id}.mp3", language + id)
            rows += f'{id}\t{id}.mp3\t"An open quote\t{age}\t{gender}\t\n'
        write(tmp_path / f"common_voice/release/{language}/validated.tsv", rows)
    for split, id, gender, age in [("train", "0001", "m", 6), ("test", "0003", "f", 31)]:
        write(tmp_path / f"speechocean762/WAVE/{id}.WAV", id)
        lists = {"wav.scp": f"u{id}\tWAVE/{id}.WAV", "utt2spk": f"u{id} {id}"}
        for name, line in (lists | {"spk2gender": f"{id}\t{gender}", "spk2age": f"{id}\t{age}"}).items():
            write(tmp_path / "speechocean762" / split / name, line + "\n")
    return tmp_path


def people(corpus):
    return [f"{each.id} {each.gender} {each.age} {each.labels['split']}" for each in corpus.subjects]


@pytest.mark.parametrize("flat", [False, True])
def test_fairface_restores_its_bands_and_drops_copies(data, flat):
    root = data / "fairface"
    for folder in PHOTOS if flat else ():
        (root / "photos" / folder).rename(root / folder)
    corpus = load_corpus("fairface", root)
    assert people(corpus) == [
        "train_1 male 3-9 train",
        "train_2 female 10-19 train",
        "train_3 male 70-89 train",
        "val_1 female 0-2 test",
        "val_2 male 3-9 test",
    ]
    assert not corpus.excluded and len(corpus.facts["copies"]) == 5
    assert load_corpus("fairface/train", root).facts["copies"]["train/7.jpg"] == "a copy of val/1.jpg"
    first = corpus.recordings[0]
    assert (first.inputs["face"].read_text(), first.facts) == ("child", {"origin": "East Asian"})
    assert set(first.subject.labels) == {"gender", "age", "split"}


@pytest.mark.parametrize("target", ["race", "Origin", "origin:classes"])
def test_origin_is_no_target(data, target):
    with pytest.raises(GaitavError, match="serves only to report errors by group"):
        find_targets(load_corpus("speechocean762,fairface", data), target)


def test_common_voice_joins_speakers_across_languages(data):
    corpus = load_corpus("common_voice", data / "common_voice")
    assert people(corpus) == [
        "0a male 13-19 test",
        "4b female nan train",
        "6d  20-29 train",
        "8f male nan train",
    ]
    assert Counter(each.facts["language"] for each in corpus.recordings) == {"de": 3, "fr": 4}
    assert not corpus.excluded
    german = load_corpus("common_voice/train", data / "common_voice/release/de")
    assert people(german) == ["4b female 40-49 train", "6d male 20-29 train"]


def test_absent_files_and_damaged_rows_are_left_out(data):
    folder = data / "common_voice/release/de"
    (folder / "clips/4b.mp3").unlink()
    write(folder / "validated.tsv", (folder / "validated.tsv").read_text() + "9a\t9a.m")
    assert load_corpus("common_voice", folder).excluded == {
        "de/4b.mp3": "no such file",
        "de/validated.tsv, line 6": "damaged: its cells do not match the header",
    }


def test_speechocean762_has_exact_ages(data):
    corpus = load_corpus("speechocean762", data)
    assert people(corpus) == ["0001 male 6.0 train", "0003 female 31.0 test"]
    assert corpus.recordings[1].inputs == {"voice": data / "speechocean762/WAVE/0003.WAV"}


@pytest.mark.parametrize("name", NAMES)
def test_the_parts_divide_the_corpus(data, name):
    whole = people(load_corpus(name, data / name))
    for split in ("train", "test"):
        assert names_corpora(f"{name}/{split}")
        assert people(load_corpus(f"{name}/{split}", data / name)) == [p for p in whole if p.endswith(split)]
    with pytest.raises(GaitavError, match="no part 'val'; its parts are all, train, test"):
        load_corpus(f"{name}/val", data / name)
    with pytest.raises(GaitavError, match="needs --data_dir"):
        load_corpus(name)
    with pytest.raises(GaitavError, match="is not a copy of"):
        load_corpus(name, data / "fairface/photos")


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("fairface/fairface_label_val.csv", "val/2", "val/1", "line 3: val/1.jpg was listed before"),
        ("common_voice/release/de/validated.tsv", "teens", "young", "line 2: age is 'young'"),
        ("common_voice/release/de/validated.tsv", "client_id", "id", "no header line"),
        ("speechocean762/test/utt2spk", "u0003", "u9", "line 1: utt2spk names no speaker for u0003"),
        ("speechocean762/test/spk2age", "\t31", "", "line 1: no age after 0003"),
    ],
)
def test_a_bad_table_is_named(data, file, old, new, message):
    write(data / file, (data / file).read_text().replace(old, new))
    with pytest.raises(GaitavError, match=message):
        load_corpus(name := file.partition("/")[0], data / name)


@pytest.mark.parametrize(
    ("name", "subject", "content", "ages"),
    [
        ("fairface", b"val_1", b"tested", (0, 1, 2)),
        ("common_voice", b"0a", b"de0a", (13, 16, 19)),
        ("speechocean762", b"0003", b"0003", (31, 31, 31)),
    ],
)
def test_tfds_gives_the_files_bytes(data, name, subject, content, ages):
    builder = getattr(importlib.import_module(f"gaitav_datasets.{name}"), BUILDERS[name])
    source = tfds.data_source(f"{name}/test", split="everyone", builder_kwargs={"source_dir": data / name})
    first = min(source, key=lambda example: example["recording"])
    assert (first["subject"], first["encoded"].tobytes(), first["split"]) == (subject, content, b"test")
    assert (first["age_low"], first["age"], first["age_high"]) == ages
    whole = pickle.loads(pickle.dumps(builder(source_dir=data / name)))
    assert len(list(whole.examples())) == len(load_corpus(name, data / name).recordings)


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("fairface", [1199, 1301, 935, 1065]),
        ("common_voice", [180, 253, 62, 91]),
        ("speechocean762", [67, 58, 58, 67]),
    ],
)
def test_the_samples_are_read_whole(real_data, name, counts):
    corpus = load_corpus(name, real_data(name))
    found = Counter((each.labels["split"], each.gender) for each in corpus.subjects)
    assert [found[split, gender] for split in ("train", "test") for gender in ("female", "male")] == counts
    assert not corpus.excluded
