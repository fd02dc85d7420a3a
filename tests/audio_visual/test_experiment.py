import csv
import json
import subprocess
import sys
from collections import defaultdict

import numpy as np
import pytest

import gaitav
from gaitav import audio
from gaitav.audio.synthetic import Voice, speak
from gaitav.audio_visual.config import Config
from gaitav.audio_visual.experiment import plan_experiment, run_experiment
from gaitav.audio_visual.features import compute_features
from gaitav.audio_visual.report import build_report
from gaitav.audio_visual.systems import SYSTEMS, needed_blocks
from gaitav.errors import GaitavError
from gaitav.inputs.contents import read_take
from gaitav.inputs.reading import Reading
from gaitav.io.outcomes import read_run
from gaitav.io.recordings import Recording, Subject
from gaitav.report.tables import as_text
from gaitav.vision.synthetic import draw_looks, photograph
from gaitav_datasets.synthetic_audio_visual import SyntheticAudioVisual


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    corpus = SyntheticAudioVisual(subjects=16, seconds=0.7, images=1).corpus()
    folder = tmp_path_factory.mktemp("run")
    with pytest.MonkeyPatch.context() as patch:  # a synthetic run needs no detector
        patch.setenv("GAITAV_MODELS", str(tmp_path_factory.mktemp("no_weights")))
        run_experiment(plan_experiment(corpus, [3, 4], Config(svm_costs=(1.0,), svm_gammas=(1.0,))), folder)
    return corpus, folder, json.loads((folder / "results.json").read_text())


def test_results_can_be_recomputed_from_the_csv_files(run):
    _, folder, results = run
    rows, splits = (
        list(csv.reader((folder / name).read_text().splitlines()))
        for name in ("predictions.csv", "splits.csv")
    )
    assert ",".join(rows[0]) == "system,condition,split,subject,recording,known,label,probability"
    roles = {tuple(row[1:]) for row in splits[1:]}
    right = defaultdict(list)
    for system, condition, seed, subject, _, known, label, probability in rows[1:]:
        assert (seed, subject, "test") in roles
        assert int(known) == ((seed, subject, "train") in roles)
        assert int(label) == int(subject[-1]) % 2
        group = "known" if int(known) else "unknown"
        is_right = bool(probability) and (float(probability) > 0.5) == int(label)
        right[system, condition, group, int(seed)].append(is_right)
    assert len(right) == (14 + 12 * 2 * 4 + 3) * 3 * 2 * 2
    for (system, condition, group, seed), outcomes in right.items():
        stored = results["scores"][system][condition]["file"][group]["accuracy"]["values"]
        assert stored[seed - 3] == pytest.approx(np.mean(outcomes))


def test_synthetic_people_are_recognised(run):
    results = run[2]
    for sizes in results["data"]["sets"][0]:
        assert sizes["images_with_a_face"] == sizes["images"] > 0
        assert sizes["voiced_frames"] > 10 * sizes["files"]
    for system in [
        "f0",
        "plp19_delta",
        "fisherfaces",
        "f0+fisherfaces_sum",
        "robust_voice",
        "robust_face",
        "robust",
    ]:
        assert results["scores"][system]["controlled"]["file"]["all"]["accuracy"]["mean"] > 0.7
    assert "not tested" not in {finding["verdict"] for finding in results["findings"]}


def test_intervals_and_the_noise_sweep_agree_with_the_scores(run):
    results = run[2]
    sweep = results["noise_sweep"]
    assert min(sweep["snr_db"]) == -5
    for system in ["robust_voice", "robust_face", "robust"]:
        interval = results["unknown_subjects"][system]["adverse"]["accuracy"]
        mean = results["scores"][system]["adverse"]["file"]["unknown"]["accuracy"]["mean"]
        assert interval["low"] <= interval["mean"] == pytest.approx(mean)
        assert sweep["accuracy"][system][sweep["snr_db"].index(5)] == interval


def test_the_report_has_the_papers_figures_and_names_its_data(run):
    folder = run[1]
    figures = {path.stem for path in folder.glob("figures/*.pdf")}
    papers = {"fig2_audio", "audio_features", "fig3_visual", "faces", "fig4_rules", "fig5_weights"}
    assert figures == papers | {"reliability", "coverage", "noise_sweep"}
    texts = [folder / "report.html", folder / "results.json", *folder.glob("tables/*.tex")]
    assert len(texts) == 22
    assert all("SYNTHETIC" in path.read_text() and "simulated" in path.read_text() for path in texts)


def test_figures_name_simulated_conditions_and_tables_give_their_context(run):
    report = build_report(run[2], {})
    assert report.mark == "SYNTHETIC data"
    for item in report.items:
        if hasattr(item, "figure"):
            assert item.figure.axes[-1].get_title() == "Adverse (simulated)"
        elif item.name not in ("findings", "table1_sets"):
            text = as_text(item).lower()
            assert all(
                word in text for word in (" female, ", "balanced", "unanswered", "baseline", "subject")
            )


def test_a_builders_take_is_read_like_any_recording(run):
    recording = run[0].recordings[3]
    assert recording.subject == Subject("synthetic001", "male", corpus="synthetic_audio_visual")
    take = read_take(recording, Reading())
    assert (set(take.found), take.missed) == ({"voice", "face"}, {})


def test_other_settings_do_not_overwrite_a_run(run):
    with pytest.raises(GaitavError, match="other settings"):
        run_experiment(plan_experiment(run[0], [3, 4], Config(degradation_seed=1)), run[1])


def test_features_are_the_first_voiced_frames_with_deltas_taken_before_selection():
    rng = np.random.default_rng(0)
    speech, face = speak(rng, Voice(120.0, 1.0, 0.05), 3.0), photograph(rng, draw_looks(rng, True))
    contents = [{"voice": speech, "face": [face, face * 0]}, {"voice": speech[:8000], "face": [face] * 7}, {}]
    facts = {"session": "test", "condition": "controlled"}
    takes = [Recording(str(i), Subject("a", "M"), None, inputs, facts) for i, inputs in enumerate(contents)]
    features = compute_features(takes[::-1], needed_blocks(SYSTEMS))

    voiced = np.flatnonzero(audio.pitch(speech, 16000).voiced)[:130]
    static = audio.plp(speech, 16000, 20)[:, 1:]
    np.testing.assert_allclose(features.blocks["plp19"][0], static[voiced], atol=1e-3)
    np.testing.assert_allclose(features.blocks["plp19_deltas"][0], audio.deltas(static)[voiced], atol=1e-3)
    frames, faces = (
        np.isfinite(features.blocks[name][..., 0]).sum(axis=1).tolist() for name in ("f0", "face")
    )
    assert frames[0] == 130 > frames[1] > frames[2] == 0
    assert (faces, features.images.tolist()) == ([1, 5, 0], [2, 5, 0])


def test_the_command_runs_from_any_folder(tmp_path):
    command = [sys.executable, "-m", "experiments.audio_visual", "--systems=f0", "--synthetic_subjects=8"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "SYNTHETIC" in done.stdout
    report = tmp_path / done.stdout.split("Report: ")[1].strip()
    assert report.is_file()
    stored = report.with_name("flags.txt").read_text().splitlines()
    assert {*command[3:], "--split_seeds=1", "--svm_costs=0.1,1.0,10.0", "--noise_files="} < set(stored)


def test_a_draws_model_answers_as_the_run_did_and_knows_its_training_takes(run):
    corpus, folder, _ = run
    tested, model = (
        read_run(folder).table["robust_face", "controlled", "unknown"],
        gaitav.load_model(folder, 4),
    )
    names = tested.recording[tested.split == 4].tolist()
    faces = [
        Recording(r.name, r.subject, inputs={"face": r.inputs["face"]})
        for r in corpus.recordings
        if r.name in names
    ]
    given = [
        each.p_male
        for each in gaitav.predict_manifest(model, corpus._replace(recordings=faces), answer_all=True)
    ]
    np.testing.assert_allclose(given, tested.answers[tested.split == 4, 1], atol=1e-5)
    with pytest.raises(GaitavError, match="the model trained on"):
        gaitav.evaluate(model, corpus)
