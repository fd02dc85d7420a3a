import pytest

from gaitav.audio_visual import experiment as audio_visual
from gaitav.audio_visual.config import Config
from gaitav.gait import experiment as gait
from gaitav.gait.protocol import Protocol, possible_experiments
from gaitav.io.manifest import read_manifest
from gaitav.audio_visual.sessions import list_takes
from gaitav_datasets.manifest_audio_visual import ManifestAudioVisual
from gaitav_datasets.manifest_gait import ManifestGait


def test_the_gait_experiment_runs_on_a_manifest_without_ages(study, tmp_path, small_gait):
    rows = [f"{n:03},{'FM'[n % 2]},{study}/{n}.csv" for n in range(20)]
    (tmp_path / "m.csv").write_text("\n".join(["subject,gender,gait", *rows, f"000,F,{study}/people.csv"]))
    corpus = ManifestGait(manifest=tmp_path / "m.csv").corpus()
    assert [subject.id for subject in corpus.subjects] == [f"{n:03}" for n in range(20)]
    assert all(len(each.signal) == pytest.approx(500, abs=40) for each in corpus.recordings)
    assert list(corpus.excluded) == [f"{study}/people.csv"]
    plan = gait.plan_experiment(corpus, [0], small_gait, Protocol(possible_experiments(corpus.subjects)))
    results = gait.run_experiment(plan, tmp_path / "run")
    assert (list(results["experiments"]), "years" in results) == (["gender_all"], False)


def test_with_one_take_each_no_subject_is_in_training_and_test(study, tmp_path):
    corpus = ManifestAudioVisual(manifest=study / "people.csv").corpus()
    plan = audio_visual.plan_experiment(corpus, [0], Config(systems=("f0",)))
    ((_, train, development, test),) = plan.draws
    assert len({*train, *development, *test}) == len(train + development + test) == 8
    results = audio_visual.run_experiment(plan, tmp_path)
    assert results["data"]["source"].startswith("SYNTHETIC")
    groups = results["scores"]["f0"]["controlled"]["file"]
    assert (set(groups), groups["unknown"]["accuracy"]["mean"]) == ({"all", "unknown"}, 1)


@pytest.mark.parametrize(
    ("second_photo", "sessions"), [("1.png", ["train", "test"]), ("0.png", ["test", "test"])]
)
def test_rows_become_takes_and_sessions(study, tmp_path, second_photo, sessions):
    rows = ["a,F,@0.wav,", "a,F,@1.wav,", "a,F,,@0.png", f"a,F,,@{second_photo}"]
    (tmp_path / "m.csv").write_text(
        "\n".join(["subject,gender,audio,image", *rows]).replace("@", f"{study}/")
    )
    takes, _ = list_takes(read_manifest(tmp_path / "m.csv"))
    assert [[path.name for path in take.files] for take in takes] == [
        ["0.wav", "0.png"],
        ["1.wav", second_photo],
    ]
    assert [take.recording.session for take in takes] == sessions
