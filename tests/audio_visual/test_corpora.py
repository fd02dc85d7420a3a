import av
import numpy as np
import pytest
import soundfile
from PIL import Image

from gaitav.audio_visual.config import Config
from gaitav.audio_visual.experiment import plan_experiment, run_experiment
from gaitav.audio_visual.protocol import ROLES, draw_subjects, role_mask
from gaitav.errors import GaitavError
from gaitav.io.audio_visual_files import CONDITIONS
from gaitav.io.banca import list_banca
from gaitav.io.librispeech_london import list_librispeech_london
from gaitav_datasets.banca import Banca
from gaitav_datasets.librispeech_london import LibrispeechLondon
from gaitav_datasets.ravdess import Ravdess


def write_sound(path, samples=(0.5,) * 800, rate=16000):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, rate)


def write_photo(path, level, size=(16, 12)):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", size, (level,) * 3).save(path)


def write_video(path, with_sound):
    with av.open(path, "w") as file:
        video = file.add_stream("mpeg4", 25, width=32, height=32)
        if with_sound:
            sound = file.add_stream("aac", 16000, layout="mono")
            frame = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.float32), "fltp", "mono")
            frame.rate = 16000
            file.mux([*sound.encode(frame), *sound.encode()])
        for level in range(0, 250, 25):
            file.mux(video.encode(av.VideoFrame.from_ndarray(np.full((32, 32, 3), level, np.uint8))))
        file.mux(video.encode())


def labels(recording):
    return recording.subject.id, recording.subject.gender, *recording.facts.values()


def banca_stems():
    for subject in range(1001, 1053):
        gender, group = "fm"[subject > 1026], 1 + (subject - 1001) // 13 % 2
        for session in range(1, 13):
            for claimed in (subject, 1001 + (subject - 1001 + session) % 52):
                yield f"{subject}_{gender}_g{group}_s{session:02}_{claimed}_en_1"
    yield "9001_f_wm_s01_9001_en_1"


@pytest.fixture
def ravdess(tmp_path):
    for actor in range(1, 9):
        for statement in (1, 2):
            write_sound(tmp_path / f"Actor_{actor:02}" / f"03-01-01-01-{statement:02}-01-{actor:02}.wav")
    return tmp_path


@pytest.mark.parametrize("names", ["made", "real"])
def test_banca_gives_the_papers_table_1(tmp_path, real_data, names):
    stems = (
        banca_stems()
        if names == "made"
        else (real_data("banca") / "english_audio_stems.txt").read_text().split()
    )
    for stem in stems:
        (tmp_path / f"{stem}.wav").touch()
    plan = plan_experiment(Banca(source_dir=tmp_path).corpus(), range(3))
    recordings = np.array([(r.name, r.subject.gender == "male") for r in plan.corpus.recordings], object)
    assert plan.simulation is None
    for draw in plan.draws:
        for condition, sessions in zip(CONDITIONS, [{"03", "04"}, {"07", "08"}, {"11", "12"}], strict=True):
            sets = [recordings[role_mask(plan.corpus.recordings, draw, role, condition)] for role in ROLES]
            assert [(len(rows), rows[:, 1].sum()) for rows in sets] == [(104, 52), (64, 32), (144, 72)]
            assert [{name[11:13] for name in rows[:, 0]} for rows in sets] == [
                {"01", "02"},
                sessions,
                sessions,
            ]
        assert not set(draw.development) & set(draw.test)
        assert [len(set(draw.train) & set(other)) for other in (draw.development, draw.test)] == [8, 18]
    assert len({draw.train for draw in plan.draws}) == 3
    assert draw_subjects(plan.corpus.recordings[::-1], 2) == plan.draws[2]
    with pytest.raises(GaitavError, match="has its own conditions"):
        plan_experiment(plan.corpus, config=Config(noise_files=("hum.wav",)))


def test_banca_joins_a_takes_sound_and_images(tmp_path):
    take = "1027_m_g1_s07_1033_en"
    write_sound(tmp_path / "audio" / f"{take}_1.WAV", np.full(3200, 0.5), 32000)
    for k in range(1, 6):
        write_photo(tmp_path / "images" / "1027" / f"{take}_{k}.ppm", 40 * k, (720, 576))
    (recording,) = Banca(source_dir=tmp_path).corpus().recordings
    assert (recording.name, *labels(recording)) == (take, "1027", "male", "test", "degraded")
    waveform, images = recording.inputs["voice"](), recording.inputs["face"]()
    assert (len(waveform), np.shape(images)) == (1600, (5, 480, 600, 3))
    np.testing.assert_allclose(np.mean(images, axis=(1, 2, 3)), [40, 80, 120, 160, 200], atol=1)
    write_sound(tmp_path / "other_microphone" / f"{take}_1.wav")
    with pytest.raises(GaitavError, match=r"other_microphone.*the same BANCA file"):
        list_banca(tmp_path)


def test_ravdess_counts_each_spoken_take_once(tmp_path):
    write_video(tmp_path / "01-01-03-01-01-01-01.mp4", with_sound=True)
    write_video(tmp_path / "02-01-03-01-01-01-01.mp4", with_sound=False)
    write_video(tmp_path / "02-01-03-01-02-01-02.mp4", with_sound=False)
    for name in ["03-01-03-01-02-02-02.wav", "copy/03-01-03-01-02-02-02.wav", "03-02-03-01-01-01-01.wav"]:
        write_sound(tmp_path / name)
    corpus = Ravdess(source_dir=tmp_path).corpus()
    assert [labels(r)[:3] for r in corpus.recordings] == [
        ("01", "male", "train"),
        *[("02", "female", "test")] * 2,
    ]
    contents = [{name: len(load()) for name, load in r.inputs.items()} for r in corpus.recordings]
    assert contents[0]["voice"] > 0
    assert contents == [{"voice": contents[0]["voice"], "face": 5}, {"face": 5}, {"voice": 800}]


def test_audio_alone_runs_the_audio_systems(ravdess):
    write_video(ravdess / "02-01-01-01-01-01-01.mp4", with_sound=False)
    corpus = Ravdess(source_dir=ravdess).corpus()
    assert len(plan_experiment(corpus).systems) == 13
    with pytest.raises(GaitavError, match="eigenfaces needs visual data"):
        plan_experiment(corpus, config=Config(systems=("f0", "eigenfaces")))


def test_a_corpus_with_one_sound_under_two_subjects_is_refused(ravdess, tmp_path_factory, monkeypatch):
    monkeypatch.setattr("gaitav.audio_visual.features._row", lambda *_: {})
    plan = plan_experiment(Ravdess(source_dir=ravdess).corpus(), config=Config(systems=("f0",)))
    with pytest.raises(GaitavError, match="one recording under two subjects"):
        run_experiment(plan, tmp_path_factory.mktemp("run"))


def test_changed_files_are_read_again(ravdess):
    for level in (0.25, 0.75):
        write_sound(ravdess / "Actor_01" / "03-01-01-01-01-01-01.wav", np.full(800, level))
        assert Ravdess(source_dir=ravdess).corpus().recordings[0].inputs["voice"]()[0] == level


@pytest.mark.parametrize(("content", "cause"), [(b"", "the file is empty"), (b"junk" * 50, "corrupt")])
def test_a_bad_file_is_named(ravdess, content, cause):
    path = ravdess / "Actor_03" / "03-01-01-01-02-01-03.wav"
    path.write_bytes(content)
    with pytest.raises(GaitavError) as raised:
        Ravdess(source_dir=ravdess).corpus().recordings[0].inputs["voice"]()
    assert str(raised.value).startswith(f"{path}: {cause}")


@pytest.mark.parametrize(
    ("removed", "message"),
    [
        ("*[2468].wav", r"one gender only \(0 female, 4 male\)"),
        ("*8.wav", "too few subjects"),
        ("*02-01-05.wav", "subject 05 has no controlled recording in the test session"),
        ("*.wav", "no RAVDESS speech"),
    ],
)
def test_a_corpus_that_cannot_fill_the_protocol_is_named(ravdess, removed, message):
    for path in list(ravdess.rglob(removed)):
        path.unlink()
    with pytest.raises(GaitavError, match=message) as raised:
        plan_experiment(Ravdess(source_dir=ravdess).corpus())
    assert str(ravdess) in str(raised.value)


def test_faces_take_the_next_full_clip_of_their_gender(tmp_path):
    clips = [(100, "female", 8.0), (19, "F", 7.9), (26, "male", 8.0), (32, "female", 8.0)]
    for speaker, _, _ in clips:
        write_sound(tmp_path / "librispeech" / f"{speaker}.flac", np.repeat([0.25, 0.5], 64000))
    rows = [f"{speaker}.flac,{speaker},{gender},{seconds}" for speaker, gender, seconds in clips]
    (tmp_path / "librispeech" / "index.csv").write_text("\n".join(["file,subject,gender,seconds", *rows]))
    rows = ["File;Subject;Gender"]
    for face, gender in [("010", "female"), ("002", "female"), ("003", "Male")]:
        for pose, level in [("neutral_front", 50), ("smiling_front", 100)]:
            write_photo(tmp_path / "london_faces" / pose / f"{face}.png", level)
            rows.append(f"{pose}/{face}.png;{face};{gender}")
    (tmp_path / "london_faces" / "index.csv").write_text("\n".join(rows))

    corpus = LibrispeechLondon(source_dir=tmp_path).corpus()
    pairs = [recording.subject.id.removeprefix("artificial_") for recording in corpus.recordings[::2]]
    assert pairs == ["face002_voice32", "face003_voice26", "face010_voice100"]
    for recording in corpus.recordings:
        waveform, (image,) = recording.inputs["voice"](), recording.inputs["face"]()
        expected = (64000, 0.25, 50) if recording.facts["session"] == "train" else (64000, 0.5, 100)
        assert (len(waveform), waveform.mean(), image.mean()) == expected
    assert "artificial" in corpus.description

    write_sound(tmp_path / "librispeech" / "26.flac", np.zeros(80000))
    with pytest.raises(GaitavError, match=r"26\.flac: truncated"):
        LibrispeechLondon(source_dir=tmp_path).corpus().recordings[0].inputs["voice"]()


def test_the_real_faces_and_voices_make_102_people(real_data):
    real_data("london_faces")
    sources = list_librispeech_london(real_data("librispeech").parent)
    assert (len(sources), sum(source.male for source in sources)) == (204, 106)
    assert len({source.audio for source in sources}) == 102
