"""The networks as methods, on SYNTHETIC voices and faces."""

import dataclasses

import jax
import numpy as np
import pytest

import gaitav
from gaitav.audio import synthetic as voices
from gaitav.catalogue import make_method
from gaitav.io.audio_visual_files import MarkedImages
from gaitav.networks.ensemble import own_ensemble
from gaitav.pipeline import Training, train_model
from gaitav.study.design import Design, plan_studies
from gaitav.study.sweep import Trial, run_sweep, sweep_of
from gaitav.vision import synthetic as faces

SMALL = {"pretrained": False, "filters": (8,), "hidden": 8, "steps": 60, "batch_size": 8, "members": 1}


def people(modality, count):
    """The label `loud` is the gender by another name, for which no ready-made network has an output."""
    recordings = []
    for number in range(count):
        random, male = np.random.default_rng(number), number % 2 == 1
        if modality == "voice":
            content = voices.speak(
                random, voices.Voice(215.0 - 105 * male + number, 1.15 - 0.15 * male, 0.05), 1.5
            )
        else:
            photo = faces.photograph(np.random.default_rng(number), faces.draw_looks(random, male))
            content = MarkedImages([photo // (2 - male)], [faces.drawn_eyes(np.random.default_rng(number))])
        subject = gaitav.Subject(f"synthetic{number}", "FM"[male], labels={"loud": "ny"[male]})
        recordings.append(gaitav.Recording(str(number), subject, inputs={modality: content}))
    return gaitav.Corpus("SYNTHETIC people", recordings, synthetic=True)


def test_by_default_a_new_target_is_learned_from_the_ready_made_weights_and_no_person_is_stored(tmp_path):
    everyone = people("voice", 24)
    model = gaitav.fit(everyone._replace(recordings=everyone.recordings[:16]), "loud")
    gaitav.save_model(model, tmp_path)
    unseen = everyone._replace(recordings=everyone.recordings[16:])
    answers = gaitav.predict_manifest(loaded := gaitav.load(tmp_path), unseen)
    assert [each.answers["loud"] for each in answers] == ["n", "y"] * 4
    tuned, start = (own_ensemble(each, "voice").variables for each in (loaded, gaitav.load()))
    jax.tree.map(
        lambda a, b: np.testing.assert_allclose(a, b, atol=0.05),
        tuned["params"]["trunk"],
        start["params"]["trunk"],
    )
    weights = sum(leaf.nbytes for leaf in jax.tree.leaves(tuned))
    assert next(tmp_path.glob("*.npz")).stat().st_size < weights + loaded.trained_on.nbytes + 30_000
    assert "Common Voice" in (tmp_path / "card.md").read_text()


def test_a_face_network_is_swept_and_a_finished_sweep_trains_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr("gaitav.study.run.write_report", lambda *_: None)
    settings = SMALL | {"calibration_subjects": 0}
    methods = [[make_method("face_net", settings | {"learning_rate": rate})] for rate in (0.0, 0.01)]
    plans = plan_studies(people("face", 32), methods, Design(("gender",), validation_share=0.3), [0])
    trials = [Trial({"learning_rate": each[0].recipe.learning_rate}, each) for each in methods]
    sweep = sweep_of(list(zip(trials, plans, strict=True)), "log_loss")
    results = run_sweep(sweep, tmp_path)
    assert results["sweep"]["trials"][0]["values"] == {"learning_rate": 0.01}
    monkeypatch.setattr("gaitav.training.waves._Wave", None)
    assert run_sweep(sweep, tmp_path)["sweep"]["winners"] == results["sweep"]["winners"]


def test_settings_are_named_or_refused_and_never_ignored():
    with pytest.raises(gaitav.GaitavError, match="--nopretrained"):
        make_method("face_net", {"hidden": 8})
    assert "with steps=50, fine-tuned" in make_method("face_net", {"steps": 50}).title
    with pytest.raises(gaitav.GaitavError, match="would ignore"):
        train_model(people("voice", 6), Training(media_model="scratch"), init=gaitav.load("gaitav:voice"))
    assert dataclasses.astuple(make_method("face_net", SMALL).sizes) == ((8,), 8)
