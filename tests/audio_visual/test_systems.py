import dataclasses

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from gaitav.audio_visual.features import Features
from gaitav.audio_visual.findings import check_findings
from gaitav.audio_visual.overview import levels_of, overview
from gaitav.audio_visual.predict import predict_draw
from gaitav.audio_visual.protocol import draw_subjects, role_mask
from gaitav.audio_visual.robust import Evidence
from gaitav.audio_visual.scores import score
from gaitav.audio_visual.systems import SYSTEMS, fusions, select_systems
from gaitav.errors import GaitavError
from gaitav.evaluation.predictions import joined
from gaitav.io.audio_visual_files import CONDITIONS
from gaitav.io.recordings import Recording, Subject
from gaitav.methods.robust import _Features
from gaitav.svm import Grid

NAMES = ["f0", "fisherfaces"]
GRID = Grid((0.1, 10.0), (1.0,))
PARTS = [("train", "controlled"), ("test", "controlled"), ("test", "adverse")]
RECORDINGS = [
    Recording(
        f"{s}{session}", Subject(f"{s:02}", "FM"[s % 2]), facts={"session": session, "condition": condition}
    )
    for s in range(16)
    for session, condition in PARTS
]
DRAW = draw_subjects(RECORDINGS, 0)
MALE = np.array([recording.subject.gender == "male" for recording in RECORDINGS])


@pytest.fixture
def features():
    """Ten voiced frames and two faces a file, and genders that are easy to tell apart."""
    rng = np.random.default_rng(0)
    f0, face = np.full((48, 130, 1), np.nan), np.full((48, 5, 5120), np.nan, np.float32)
    f0[:, :10] = rng.normal(200 - 90 * MALE[:, None, None], 5, (48, 10, 1))
    face[:, :2] = rng.normal(MALE[:, None, None], 1, (48, 2, 5120))
    return Features(RECORDINGS, {"f0": f0, "face": face}, np.full(48, 2))


def test_test_recordings_influence_nothing_but_their_own_result(features):
    before = predict_draw(features, NAMES, DRAW, GRID)
    tested = role_mask(RECORDINGS, DRAW, "test") | role_mask(RECORDINGS, DRAW, "test", "adverse")
    spoiled = np.flatnonzero(tested)[2:]  # all but the first subject's, in both conditions
    for block in features.blocks.values():
        block[spoiled] = 500 - 3 * block[spoiled]
    relabelled = [
        dataclasses.replace(r, subject=Subject(r.subject.id, "MF"[int(MALE[i])])) if i in spoiled else r
        for i, r in enumerate(RECORDINGS)
    ]
    after = predict_draw(features._replace(recordings=relabelled), NAMES, DRAW, GRID)
    assert after.tuned == before.tuned
    for case in before.tuned:
        old, new = (joined([o.predictions[*case, g] for g in ("known", "unknown")]) for o in (before, after))
        kept = old.subject == DRAW.test[0]
        assert kept.sum() == 1
        assert new.answers[kept] == pytest.approx(old.answers[kept], abs=1e-9)
        assert not np.allclose(new.answers, old.answers)


def test_robust_learns_from_the_training_files_alone():
    rng, names = np.random.default_rng(0), select_systems(["robust"])
    views = [[Evidence(np.float32(rng.normal(male, 1, (5, 3))), rng.random(2))] for male in MALE]
    trains = role_mask(RECORDINGS, DRAW, "train")
    spoiled = [
        v if kept else [Evidence(v[0].features + 9, -v[0].quality)]
        for v, kept in zip(views, trains, strict=True)
    ]
    prepared = ([_Features(file[0], file) for file in each] for each in (views, spoiled))
    before, after = (
        predict_draw(
            Features(RECORDINGS, {}, np.ones(48), dict.fromkeys(names[:2], each)), names, DRAW, GRID
        ).models
        for each in prepared
    )
    assert list(before) == ["robust_voice", "robust_face"]
    np.testing.assert_equal(before, after)


def test_weights_are_tuned_in_the_tests_condition(features):
    misleading = role_mask(RECORDINGS, DRAW, "development", "adverse")
    features.blocks["f0"][misleading] = 310 - features.blocks["f0"][misleading]
    tuned, name = predict_draw(features, NAMES, DRAW, GRID).tuned, "f0+fisherfaces_sum_tuned"
    assert tuned[name, "adverse"]["audio_weight"] < 0.5 < tuned[name, "controlled"]["audio_weight"]


def test_the_papers_fisherface_is_plain_lda():
    rng, male = np.random.default_rng(0), np.arange(80) % 2 == 1
    coordinates = rng.normal(size=(80, 12)) @ rng.normal(size=(12, 12)) + male[:, None]
    pixels = np.float32(coordinates @ rng.normal(size=(12, 5120)))
    reduced = PCA(0.99).fit_transform(pixels)
    expected = LinearDiscriminantAnalysis().fit(reduced, male).transform(reduced)[:, 0]
    ours = pixels @ SYSTEMS["fisherfaces"].fit_projection(pixels, male).components[0]
    assert abs(np.corrcoef(ours, expected)[0, 1]) > 0.9999


def test_subjects_with_several_recordings_get_rows_of_their_own(features):
    again = [dataclasses.replace(r, name=r.name + "again") for r in RECORDINGS]
    twice = Features(RECORDINGS + again, {"f0": np.tile(features.blocks["f0"], (2, 1, 1))}, np.zeros(96))
    figures = levels_of(score([predict_draw(twice, ["f0"], DRAW, GRID)]), ["f0"], "unknown")
    rows = overview("", "", figures, "").rows
    assert [row[:2] for row in rows[::3]] == [
        ["PER RECORDING", "6 female, 6 male"],
        ["PER SUBJECT", "3 female, 3 male"],
    ]


@pytest.mark.parametrize("male", [False, True])
def test_files_without_voice_or_face_are_wrong_in_every_accuracy(features, male):
    tested = role_mask(RECORDINGS, DRAW, "test", "adverse")
    mute, faceless, blank, half_seen = np.flatnonzero(tested & (male == MALE))[:4]
    features.blocks["f0"][[mute, blank]] = np.nan
    features.blocks["face"][[faceless, blank]] = np.nan
    features.blocks["face"][half_seen, 0] = np.nan
    outcomes = [predict_draw(features, NAMES, DRAW, GRID)]
    scores, files = score(outcomes)["scores"], tested.sum()

    def accuracy(system, level):
        return scores[system]["adverse"][level]["all"]["accuracy"]["mean"]

    assert accuracy("f0", "file") == accuracy("fisherfaces", "file") == (files - 2) / files
    assert accuracy("f0", "frame") == 10 * (files - 2) / (10 * (files - 2) + 2 * 130)
    assert accuracy("fisherfaces", "image") == (2 * files - 5) / (2 * files)
    for system in scores:
        table = joined([outcomes[0].predictions[system, "adverse", group] for group in ("known", "unknown")])
        assert np.isnan(table.answers[table.recording == RECORDINGS[blank].name]).tolist() == [[True, True]]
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
