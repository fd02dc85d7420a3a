import csv
import dataclasses
import io
import sys

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_validate

import gaitav
from gaitav import GaitavError
from gaitav.commands import main
from gaitav.gait import joint
from gaitav.gait.walk_learner import WalkRecipe
from gaitav.gait.walk_network import WalkSizes
from gaitav.inputs.contents import read_take
from gaitav.io.outcomes import read_run

SMALL = joint.Joint(
    WalkSizes(64, (16,), (9,), (4,), 16), WalkRecipe(members=1, steps=120, learning_rate=0.02)
)
TINY = {"calibration_subjects": 0, "filters": (8,), "kernels": (9,), "strides": (4,), "hidden": 8}


@pytest.fixture(scope="module")
def model(manifests):
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(joint.PRESETS, "best", SMALL)
        flags = [
            f"--manifest={manifests / 'train.csv'}",
            "--targets=group,size,luck",
            f"--out={manifests / 'model'}",
        ]
        assert main(["train", *flags]) == 0
    return manifests / "model"


def predicted(capsys, *flags):
    capsys.readouterr()
    code = main(["predict", *map(str, flags)])
    rows = list(csv.DictReader(io.StringIO(capsys.readouterr().out)))
    # The cohort's gains are wild, and may put one walk outside the domain.
    refused = [row for row in rows if row["status"] != "ok"]
    assert code == len(refused) < len(rows)
    assert all("unlike the training data" in row["status"] for row in refused)
    return [row for row in rows if row not in refused]


def test_each_target_is_answered_in_its_column_unless_it_loses_to_the_baseline(model, manifests, capsys):
    rows = predicted(capsys, f"--model={model}", f"--manifest={manifests / 'test.csv'}")
    assert list(rows[0])[:9] == [
        "file",
        "status",
        "group",
        "p_group_Low",
        "p_group_mid",
        "p_group_top",
        "size",
        "size_low",
        "size_high",
    ]
    people = {each.id: each.labels for each in gaitav.load_data(manifests / "test.csv").subjects}
    assert np.mean([row["group"] == people[row["subject"]]["group"] for row in rows]) > 0.7
    assert (
        np.mean(
            [float(r["size_low"]) < float(people[r["subject"]]["size"]) < float(r["size_high"]) for r in rows]
        )
        > 0.7
    )
    assert all(row["luck"] == "" and "baseline for luck" in row["note"] for row in rows)
    assert "NOT BEAT its baseline for luck" in (model / "card.md").read_text()
    assert predicted(capsys, f"--model={model}", "--answer_all", manifests / rows[0]["file"])[0]["luck"]


def test_a_folder_is_answered_file_by_file(model, manifests, tmp_path, capsys):
    (tmp_path / "below").mkdir()
    for name, walk in zip(
        ["a.csv", "below/b.csv", ".hidden.csv"], manifests.glob("synthetic*"), strict=False
    ):
        (tmp_path / name).write_bytes(walk.read_bytes())
    rows = predicted(capsys, f"--model={model}", tmp_path)
    assert [row["file"] for row in rows] == [str(tmp_path / "a.csv"), str(tmp_path / "below/b.csv")]
    assert main(["predict", f"--model={model}", "--largest_face", str(tmp_path)]) == 1
    assert "--largest_face does not apply" in capsys.readouterr().err


def test_evaluate_scores_new_people_and_refuses_a_copy_of_a_training_walk(model, manifests, tmp_path, capsys):
    def evaluate(manifest, out):
        return main(["evaluate", f"--model={model}", f"--manifest={manifest}", f"--out_dir={tmp_path / out}"])

    rows = predicted(capsys, f"--model={model}", f"--manifest={manifests / 'test.csv'}")
    assert evaluate(manifests / "test.csv", "new") == 0 and (tmp_path / "new/report.html").exists()
    table = read_run(tmp_path / "new").table
    sizes = table["size",].answers[:, 0]
    np.testing.assert_allclose(sizes[~np.isnan(sizes)], [float(row["size"]) for row in rows], 1e-5)
    assert np.isnan(table["luck",].answers).all()
    walk = np.loadtxt(manifests / "synthetic-00003-0.csv", delimiter=",", skiprows=1) * [
        [1, *[9.81] * 3, 1, 1, 1]
    ]
    np.savetxt(tmp_path / "copy.csv", walk[:, :4], "%.5f", ";", header="t;ax;ay;az", comments="")
    (tmp_path / "people.csv").write_text("subject,size,gait\nstranger,170,copy.csv\n")
    assert evaluate(tmp_path / "people.csv", "copy") == 1 and "trained on copy.csv" in capsys.readouterr().err
    assert not (tmp_path / "copy").exists()


def test_a_rare_class_weighs_as_much_as_a_common_one(cohort):
    def recall_of_women(balanced):
        method = dataclasses.replace(
            SMALL, recipe=dataclasses.replace(SMALL.recipe, balanced=balanced, calibration_subjects=0)
        )
        model = gaitav.fit(corpus._replace(recordings=walks), "gender", method)
        return np.mean(
            [each.gender == "female" for each in gaitav.predict_manifest(model, women, answer_all=True)]
        )

    corpus = cohort(200)
    walks = [each for n, each in enumerate(corpus.recordings) if each.subject.gender == "male" or n < 44]
    women = corpus._replace(
        recordings=[each for each in corpus.recordings[44:] if each.subject.gender == "female"]
    )
    assert recall_of_women(True) > recall_of_women(False) + 0.15


MODULES = """
import flax.linen as nn
from flax import nnx

class Linen(nn.Module):
    width: int = 8

    @nn.compact
    def __call__(self, windows):
        return nn.relu(nn.Dense(self.width)(windows)).mean(axis=1)

class Nnx(nnx.Module):
    def __init__(self, channels, outputs, rngs, width=8):
        self.first, self.norm = nnx.Linear(channels, width, rngs=rngs), nnx.BatchNorm(width, momentum=0.9, rngs=rngs)
        self.dropout, self.last = nnx.Dropout(0.1, rngs=rngs), nnx.Linear(width, outputs, rngs=rngs)

    def __call__(self, windows):
        return self.last(self.dropout(nnx.relu(self.norm(self.first(windows)))).mean(axis=1))
"""


@pytest.mark.parametrize(("name", "recipe"), [("Linen", "fast"), ("Nnx", "fast"), ("Nnx", "sun")])
def test_a_users_module_learns_any_target_and_loads_only_if_allowed(
    cohort, tmp_path, monkeypatch, name, recipe
):
    from gaitav.catalogue import make_method

    (tmp_path / "own_modules.py").write_text(MODULES)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "own_modules", raising=False)
    settings = {"calibration_subjects": 0, "steps": 200, "learning_rate": 0.03}
    method, corpus = make_method(f"own_modules:{name}", settings, recipe, {"width": 16}), cohort(48)
    model = gaitav.fit(corpus, "group", method)
    gaitav.save_model(model, tmp_path / "model")
    with pytest.raises(GaitavError, match=f"own_modules:{name}.*--allow_import"):
        gaitav.load_model(tmp_path / "model")
    loaded, new = gaitav.load_model(tmp_path / "model", allow_import=f"own_modules:{name}"), cohort(24, 1)
    answers = [
        [each.answers for each in gaitav.predict_manifest(m, new, answer_all=True)] for m in (model, loaded)
    ]
    assert answers[0] == answers[1]
    assert (
        np.mean(
            [a["group"] == r.subject.labels["group"] for a, r in zip(answers[0], new.recordings, strict=True)]
        )
        > 0.6
    )


def test_the_estimators_work_in_scikit_learn_at_any_rate_and_layout(cohort):
    recordings = cohort(36).recordings
    two_sensors = [np.hstack([each.signal, 9.81 * each.signal[::-1]])[::2] for each in recordings]
    groups, sizes, ids = zip(
        *((*(r.subject.labels[n] for n in ("group", "size")), r.subject.id) for r in recordings), strict=True
    )
    folds = {"cv": GroupKFold(2, shuffle=True, random_state=0)}
    classifier = gaitav.GaitClassifier(rate=50, steps=150, settings=TINY)
    search = GridSearchCV(clone(classifier), {"learning_rate": [0.0, 0.02]}, refit=False, **folds)
    search.fit(two_sensors, groups, groups=ids)
    assert search.best_params_ == {"learning_rate": 0.02} and search.best_score_ > 0.6
    regressor = gaitav.GaitRegressor(steps=200, learning_rate=0.03, settings=TINY)
    walks = [each.signal for each in recordings]
    scored = cross_validate(
        regressor, walks, sizes, groups=ids, params={"groups": ids}, return_estimator=True, **folds
    )
    assert scored["test_score"].mean() > 0.3
    low, high = scored["estimator"][0].predict_interval(walks).T
    assert (low < scored["estimator"][0].predict(walks)).all() and (high > low).all()
    with pytest.raises(GaitavError, match=r"m/s\^2.*body_axes"):
        regressor.fit([9.81 * walk for walk in walks], sizes)


def test_a_foots_file_is_taken_whole_if_asked(real_data):
    foot = gaitav.Recording(
        "foot", gaitav.Subject(1), inputs={"gait": real_data("exports") / "real/gaitmap_foot.csv"}
    )
    assert "no walking" in read_take(foot, gaitav.Reading(rate=102.4)).missed["gait"]
    assert sum(map(len, read_take(foot, gaitav.Reading(rate=102.4, all_walking=True)).found["gait"])) > 1500
