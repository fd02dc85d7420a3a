import numpy as np
import pytest

from gaitav.audio_visual.features import Features
from gaitav.audio_visual.findings import check_findings
from gaitav.audio_visual.predict import predict_draw
from gaitav.audio_visual.protocol import draw_subjects, role_mask
from gaitav.audio_visual.robust import Evidence
from gaitav.audio_visual.scores import prediction_rows, score
from gaitav.audio_visual.systems import SYSTEMS, fusions, select_systems
from gaitav.errors import GaitavError
from gaitav.io.takes import CONDITIONS, Recording
from gaitav.svm import Grid

NAMES = ["f0", "fisherfaces"]
GRID = Grid((0.1, 10.0), (1.0,))
PARTS = [("train", "controlled"), ("test", "controlled"), ("test", "adverse")]
RECORDINGS = [Recording(f"{s}{part[0]}", f"{s:02}", s % 2 == 1, *part) for s in range(16) for part in PARTS]
DRAW = draw_subjects(RECORDINGS, 0)
MALE = np.array([recording.male for recording in RECORDINGS])


@pytest.fixture
def features():
    """Ten voiced frames and two faces a file, and genders that are easy to tell apart."""
    rng = np.random.default_rng(0)
    f0, face = np.full((48, 130, 1), np.nan), np.full((48, 5, 5120), np.nan, np.float32)
    f0[:, :10] = rng.normal(200 - 90 * MALE[:, None, None], 5, (48, 10, 1))
    face[:, :2] = rng.normal(MALE[:, None, None], 1, (48, 2, 5120))
    return Features(RECORDINGS, {"f0": f0, "face": face}, np.full(48, 2))


def test_test_recordings_influence_nothing_but_their_own_result(features):
    before = predict_draw(features, NAMES, DRAW, GRID).predictions
    tested = role_mask(RECORDINGS, DRAW, "test") | role_mask(RECORDINGS, DRAW, "test", "adverse")
    spoiled = np.flatnonzero(tested)[2:]  # all but the first subject's, in both conditions
    for block in features.blocks.values():
        block[spoiled] = 500 - 3 * block[spoiled]
    relabelled = [r._replace(male=not r.male) if i in spoiled else r for i, r in enumerate(RECORDINGS)]
    after = predict_draw(features._replace(recordings=relabelled), NAMES, DRAW, GRID).predictions
    for system, conditions in before.items():
        for condition, prediction in conditions.items():
            assert after[system][condition].tuned == prediction.tuned
            assert after[system][condition].files[0] == pytest.approx(prediction.files[0], abs=1e-9)
            assert not np.allclose(after[system][condition].files, prediction.files)


def test_robust_learns_from_the_training_files_alone():
    rng, names = np.random.default_rng(0), select_systems(["robust"])
    views = [[Evidence(np.float32(rng.normal(male, 1, (5, 3))), rng.random(2))] for male in MALE]
    trains = role_mask(RECORDINGS, DRAW, "train")
    spoiled = [
        v if kept else [Evidence(v[0].features + 9, -v[0].quality)]
        for v, kept in zip(views, trains, strict=True)
    ]
    before, after = (
        predict_draw(
            Features(RECORDINGS, {}, np.ones(48), dict.fromkeys(names[:2], each)), names, DRAW, GRID
        ).models
        for each in (views, spoiled)
    )
    assert list(before) == ["robust_voice", "robust_face"]
    np.testing.assert_equal(before, after)


def test_weights_are_tuned_in_the_tests_condition(features):
    misleading = role_mask(RECORDINGS, DRAW, "development", "adverse")
    features.blocks["f0"][misleading] = 310 - features.blocks["f0"][misleading]
    tuned = predict_draw(features, NAMES, DRAW, GRID).predictions["f0+fisherfaces_sum_tuned"]
    assert tuned["adverse"].tuned["audio_weight"] < 0.5 < tuned["controlled"].tuned["audio_weight"]


def test_files_without_voice_or_face_count_in_every_accuracy(features):
    tested = role_mask(RECORDINGS, DRAW, "test", "adverse")
    mute, faceless, blank, half_seen = np.flatnonzero(tested & MALE)[:4]
    features.blocks["f0"][[mute, blank]] = np.nan
    features.blocks["face"][[faceless, blank]] = np.nan
    features.blocks["face"][half_seen, 0] = np.nan
    outcomes = [predict_draw(features, NAMES, DRAW, GRID)]
    scores, files = score(features, outcomes), tested.sum()

    def accuracy(system, level):
        return scores[system]["adverse"][level]["all"]["accuracy"]["mean"]

    assert accuracy("f0", "file") == accuracy("fisherfaces", "file") == (files - 2) / files
    assert accuracy("f0", "frame") == 10 * (files - 2) / (10 * (files - 2) + 2 * 130)
    assert accuracy("fisherfaces", "image") == (2 * files - 5) / (2 * files)
    written = {
        row[0]: row[-1]
        for row in prediction_rows(features, outcomes)
        if row[1] == "adverse" and row[4] == RECORDINGS[blank].name
    }
    assert written == dict.fromkeys(scores, 0.5)
    for fusion in fusions(NAMES):
        assert accuracy(fusion.name, "file") == (files - 1) / files
        assert scores[fusion.name]["adverse"]["undecided_files"]["mean"] == 1


def test_training_without_any_face_says_so(features):
    features.blocks["face"][:] = np.nan
    with pytest.raises(GaitavError, match="fisherfaces, seed 0, on the recordings with a face"):
        predict_draw(features, NAMES, DRAW, GRID)


def test_a_system_brings_its_parts():
    assert select_systems([]) == select_systems(["all"]) == list(SYSTEMS)
    expected = ["f0", "plp19_delta", "f0_plp_sum", "eigenfaces"]
    assert select_systems(["F0_PLP_SUM+eigenfaces_product_tuned"]) == expected
    with pytest.raises(GaitavError, match="no system 'plp20'"):
        select_systems(["plp20"])


def test_verdicts_follow_the_accuracies():
    accuracies = {"f0": [0.9, 0.8, 0.7], "plp19_delta": [0.9, 0.85, 0.6], "plp19": [0.9, 0.9, 0.9]}
    accuracies |= dict.fromkeys(["f0_plp_sum", "f0_plp_joint"], (1.0, 1.0, 1.0))
    scores = {
        system: {
            c: {"file": {"all": {"accuracy": {"mean": a}}}} for c, a in zip(CONDITIONS, values, strict=True)
        }
        for system, values in accuracies.items()
    }
    verdicts = {f["claim"]: f["verdict"] for f in check_findings(scores) if f["verdict"] != "not tested"}
    assert verdicts == {
        "Audio accuracy falls as conditions worsen": "holds",
        "F0 is no worse than PLP when controlled": "holds",
        "PLP beats F0 in noise": "partly",
        "Deltas help": "fails",
        "For F0 with PLP, the sum rule beats joined features": "tied",
        "F0 with PLP is no worse than either": "holds",
    }
