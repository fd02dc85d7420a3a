import pickle
import shutil

import numpy as np
import pytest
import tensorflow_datasets as tfds

from gaitav import GaitavError, Reading, Subject, load_data
from gaitav.inputs.contents import read_take
from gaitav.io import motionsense, sisfall, sp_sw_har
from gaitav.io.gait_trials import fingerprint_listing
from gaitav_datasets.motionsense import Motionsense
from gaitav_datasets.sisfall import Sisfall
from gaitav_datasets.sp_sw_har import SpSwHar
from gaitav_datasets.synthetic_audio_visual import SyntheticAudioVisual
from gaitav_datasets.synthetic_gait import SyntheticGait


@pytest.mark.parametrize(
    ("name", "last", "person", "labels", "position"),
    [
        ("motionsense", "wlk_7/sub_2", 1, ("2", "M", 46, {"height": 180, "weight": 72.3}), "trouser pocket"),
        ("sp_sw_har", "s02_01_sp", 3, ("s02", "F", 31, {"height": 171}), "trouser pocket"),
        ("sisfall", "D01_SE01_R01", 5, ("SE01", "M", 71, {"height": 171, "weight": 58.5}), "waist"),
    ],
)
def test_a_trial_comes_whole_and_models_get_its_bouts(copies, outings, name, last, person, labels, position):
    _, recording = load_data(name, copies / name).recordings
    assert (recording.name, recording.subject) == (last, Subject(*labels, corpus=name))
    assert recording.facts == {"position": position}
    stretches = recording.inputs["gait"].stretches
    assert [each.start for each in stretches] == pytest.approx(
        [0, 1.5] if name == "sp_sw_har" else [0], abs=1e-3
    )
    assert np.array_equal(np.concatenate([each.signal for each in stretches]), recording.signal)
    start, signal = stretches[-1]
    expected = outings[person][round(100 * start) :]
    assert len(expected) - len(signal) in (0, 1) and np.abs(signal - expected[: len(signal)]).mean() < 0.02
    assert 400 < sum(map(len, read_take(recording, Reading()).found["gait"])) < 800  # of 1,200 samples


def test_a_damaged_or_unlabelled_trial_is_left_out(copies, tmp_path):
    copy = shutil.copytree(copies / "sisfall", tmp_path / "SisFall_dataset")
    shutil.copytree(copy / "SA01", copy / "SA02")
    (copy / "SA02/D01_SA01_R01.txt").rename(copy / "SA02/D01_SA02_R01.txt")
    (copy / "SA01/D02_SA01_R01.txt").write_text("1,2,3,4,5,6,7,8,9;\n" * 300 + "1,2")
    (copy / "SE01/D02_SE01_R01.txt").write_text("")
    corpus = load_data("sisfall", tmp_path)
    assert len(corpus.recordings) == 2
    assert {name: why.split()[0] for name, why in corpus.excluded.items()} == {
        "D01_SA02_R01": "unlabelled:",
        "D02_SA01_R01": "damaged",
        "D02_SE01_R01": "truncated:",
    }


def test_a_wrong_folder_or_part_is_named(copies):
    for builder, arguments, message in [
        (Sisfall, {}, "sisfall needs --data_dir"),
        (Motionsense, {"source_dir": copies / "sisfall"}, "is not a copy of MotionSense"),
        (SpSwHar, {"source_dir": copies, "config": "ring"}, "its parts are phone, watch"),
    ]:
        with pytest.raises(GaitavError, match=message):
            builder(**arguments)


def test_a_data_source_survives_pickling_in_another_folder(copies, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(copies)
    arguments = {"source_dir": "sp_sw_har"}
    source = tfds.data_source(
        "sp_sw_har/watch", split="everyone", builder_kwargs=arguments, data_dir=tmp_path
    )
    monkeypatch.chdir(tmp_path)
    examples = list(pickle.loads(pickle.dumps(source)))
    assert [(each["position"], each["signal"].shape) for each in examples] == [(b"wrist", (300, 6))] * 2
    assert any(tmp_path.glob("*/sp_sw_har/watch")) and capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("builder", "arguments"),
    [
        (SyntheticGait, {"subjects": 2, "seed": 3}),
        (SyntheticAudioVisual, {"subjects": 2, "seconds": 0.5, "images": 0}),
    ],
)
def test_tfds_and_pickle_keep_a_builders_arguments(tmp_path, builder, arguments):
    (source,) = tfds.data_source(builder.name, builder_kwargs=arguments, data_dir=tmp_path).values()
    copy = pickle.loads(pickle.dumps(made := builder(data_dir=tmp_path, **arguments)))
    assert len(source) == 4 and copy.data_dir == made.data_dir and copy.is_prepared()


def steps_a_minute(signal):
    strength = np.linalg.norm(signal[:, 3:], axis=1)
    spectrum, rates = np.abs(np.fft.rfft(strength - strength.mean())), np.fft.rfftfreq(len(signal), 1 / 6000)
    return rates[np.argmax(spectrum * (rates < 170))]


@pytest.mark.parametrize(
    ("name", "reader", "women", "men", "ages", "trials", "turning"),
    [
        ("motionsense", motionsense, 10, 14, (18, 46), 72, (1, 3.5)),
        ("sp_sw_har", sp_sw_har, 10, 13, (23, 66), 223, (0.5, 3.5)),
        ("sisfall", sisfall, 19, 19, (19, 75), 76, (0.2, 1.5)),
    ],
)
def test_the_real_copies(real_data, name, reader, women, men, ages, trials, turning):
    """`turning` bounds the mean speed of rotation in rad/s: a thigh swings, and a trunk hardly does."""
    listing = getattr(reader, f"list_{name}")(
        real_data(name), *[sp_sw_har.PARTS["phone"]] * (reader is sp_sw_har)
    )
    subjects = listing.subjects.values()
    assert sorted(each.gender for each in subjects) == ["female"] * women + ["male"] * men
    assert (min(each.age for each in subjects), max(each.age for each in subjects)) == ages
    assert all(145 < each.labels["height"] < 195 and 40 < each.labels["weight"] < 115 for each in subjects)
    assert len(listing.trials) == trials
    for _, path in list(listing.trials.values())[:: trials // 3]:
        signal = np.concatenate([each.signal for each in reader.read_trial(path).stretches])
        assert 0.9 < np.linalg.norm(signal[:, 3:], axis=1).mean() < 1.25
        assert turning[0] < np.linalg.norm(signal[:, :3], axis=1).mean() < turning[1]
        assert name == "sp_sw_har" or 75 < steps_a_minute(signal) < 145  # whose walks are too short to tell
    if reader is not sisfall:
        builder = Motionsense() if reader is motionsense else SpSwHar()
        assert fingerprint_listing(listing, reader.COLUMNS) == builder.content
