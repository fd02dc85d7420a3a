"""The system `robust` as a library user meets it."""

import subprocess
import sys

import numpy as np
import pytest
from scipy import signal, special
from sklearn.svm import SVC

from gaitav import svm
from gaitav.audio.degrade import generated_noise, generated_room, noisy_room, poor_microphone
from gaitav.audio.synthetic import Voice, speak
from gaitav.audio_visual.robust import Evidence, RobustModel, probability
from gaitav.audio_visual.robust_face import face_evidence, find_heads
from gaitav.audio_visual.robust_training import (
    VOICE,
    _sample,
    choose_files,
    face_views,
    fit_face,
    fit_views,
    fit_voice,
    voice_views,
)
from gaitav.audio_visual.robust_voice import voice_evidence
from gaitav.errors import GaitavError
from gaitav.fusion import bayes_rule
from gaitav.vision.degrade import poor_camera, poor_light
from gaitav.vision.synthetic import Looks, photograph

MALE = np.arange(8) % 2 == 1
TIME = np.arange(32000) / 16000


def utterance(seed, male):
    rng = np.random.default_rng(seed)
    return speak(rng, Voice((115 if male else 210) * rng.uniform(0.9, 1.1), 1.0 if male else 1.17, 0.05), 1.5)


def portrait(seed, male):
    looks = (0.97, 0.06, 0.28, 0.09, 0.12, 0.2) if male else (0.88, 0.04, 0.33, 0.115, 0.01, 1.1)
    return photograph(np.random.default_rng(seed), Looks(*looks, 0.8, 0.3))


@pytest.fixture(scope="module")
def voice_model():
    waveforms = [utterance(seed, male) for seed, male in enumerate(MALE)]
    return fit_voice([*waveforms, 0 * TIME], [*MALE, True], range(9))


@pytest.fixture(scope="module")
def face_model():
    heads = [find_heads([portrait(seed, male)]) for seed, male in enumerate(MALE)]
    return fit_face([*heads, []], [*MALE, True], range(9))


@pytest.mark.parametrize("male", [False, True])
def test_new_people_are_recognised_in_conditions_that_training_never_saw(voice_model, face_model, male):
    rng, speech, photo = np.random.default_rng(0), utterance(20, male), portrait(20, male)
    noises, rooms = [generated_noise(rng, 16000, 2.0)], [generated_room(rng, 16000)]
    sounds = speech, poor_microphone(rng, speech, 16000, noises), noisy_room(rng, speech, noises, rooms)
    voices = [voice_evidence(sound) for sound in sounds]
    faces = [face_evidence(find_heads([p])) for p in (photo, poor_camera(rng, photo), poor_light(rng, photo))]
    assert [probability(voice_model, voice) > 0.5 for voice in voices] == [male] * 3
    assert [probability(face_model, face) > 0.5 for face in faces] == [male] * 3
    assert voices[0].quality[0] > voices[1].quality[0] > voices[2].quality[0]
    assert faces[1].quality[0] < faces[0].quality[0]
    assert faces[2].quality[1] > faces[0].quality[1]


@pytest.mark.parametrize(
    "change",
    [
        lambda x: x * 1e-6,
        lambda x: np.int16(x * 20000),
        lambda x: x + 0.3,
        lambda x: signal.resample_poly(signal.resample_poly(x, 1, 2), 2, 1),
        lambda x: np.pad(x, 300_000),
    ],
    ids=["quiet", "pcm", "offset", "8 kHz", "long silences"],
)
def test_a_twin_gets_the_same_log_odds(voice_model, change):
    speech = utterance(21, True)
    odds = special.logit([probability(voice_model, voice_evidence(x)) for x in (speech, change(speech))])
    assert odds[1] == pytest.approx(odds[0], rel=0.05)


@pytest.mark.parametrize("silence", [32_080, 300_000])
def test_long_digital_silences_change_no_evidence(silence):
    speech = utterance(21, True)
    alone, twice = voice_evidence(speech), voice_evidence(np.tile(np.pad(speech, (silence, 0)), 2))
    np.testing.assert_array_equal(twice.features, np.tile(alone.features, (2, 1)))
    assert twice.quality[0] == pytest.approx(alone.quality[0])


def rounded_otherwise(values):
    """As another processor might have computed them: each a last bit up or down."""
    values = np.float32(values)
    return np.nextafter(values, np.random.default_rng(0).choice(np.float32([-1e9, 1e9]), values.shape))


def test_last_bits_do_not_change_a_voice_model(voice_model):
    other = fit_voice([rounded_otherwise(utterance(*each)) for each in enumerate(MALE)], MALE, range(8))
    heard = voice_evidence(utterance(21, True))
    odds = special.logit([probability(model, heard) for model in (voice_model, other)])
    assert odds[1] == pytest.approx(odds[0], rel=1e-3)


def test_last_bits_do_not_change_the_spoiled_copies_of_a_face():
    (head,) = find_heads([portrait(0, True)])
    one, other = (np.array([v.quality for v in face_views([h])]) for h in (head, rounded_otherwise(head)))
    np.testing.assert_allclose(other, one, atol=0.01)


def test_one_more_voiced_frame_leaves_the_other_files_rows():
    def chosen(first_size):
        sizes = [first_size] + [50] * 19
        views = [Evidence(100 * k + np.float32(range(n))[:, None], TIME[:1]) for k, n in enumerate(sizes)]
        rows = _sample(views, np.arange(20) % 2 == 1, np.arange(20), 700, 0).features[:, 0]
        return set(rows[rows >= 100])

    assert len(chosen(50) ^ chosen(51)) <= 2


@pytest.mark.parametrize(
    "sound",
    [
        TIME[:0],
        TIME[:100],
        0 * TIME,
        np.random.default_rng(0).normal(size=len(TIME)),
        signal.sawtooth(2 * np.pi * 100 * TIME),
        np.sin(2 * np.pi * 220 * TIME) * (TIME % 1 < 0.5),
    ],
    ids=["empty", "short", "silence", "hiss", "hum", "beeps"],
)
def test_what_is_not_speech_gets_no_answer(voice_model, sound):
    assert np.isnan(probability(voice_model, voice_evidence(sound)))
    assert voice_views(sound) == []


def test_a_picture_without_a_face_gets_no_answer(face_model):
    assert np.isnan(probability(face_model, face_evidence(find_heads([portrait(0, True) * 0]))))


def test_a_model_survives_npz(voice_model, tmp_path):
    np.savez(tmp_path / "voice.npz", **voice_model._asdict())
    loaded, heard = RobustModel(**np.load(tmp_path / "voice.npz")), voice_evidence(utterance(22, False))
    assert probability(loaded, heard) == probability(voice_model, heard)


def test_scoring_a_voice_imports_nothing_slow():
    code = "import sys, gaitav.audio_visual.robust_voice; print({'sklearn', 'scipy.signal', 'cv2'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_the_modality_of_better_quality_wins_a_disagreement():
    rng, male = np.random.default_rng(0), np.arange(200) % 4 == 1

    def view(centre, good):
        return Evidence(np.float32(rng.normal(centre, 0.4 if good else 3, (1, 2))), np.array([float(good)]))

    model = fit_views([[view(2 * m - 1, g) for g in (0, 1)] for m in male], male, range(200), VOICE)
    man, woman = (
        [
            probability(model, Evidence(np.full((1, 2), x, np.float32), np.array([good])))
            for good in (0.0, 1.0, 9.0)
        ]
        for x in (1, -1)
    )
    assert bayes_rule(np.array([man[1], woman[0]])) > 0.5 > bayes_rule(np.array([man[0], woman[1]]))
    assert man[2] == man[1]  # A quality that training never saw earns no more trust.


def test_the_folds_are_scikit_learns_svms_of_the_other_subjects():
    rng, subjects = np.random.default_rng(0), np.arange(9).repeat(10)
    train = svm.Examples(rng.normal(subjects[:, None] < 3, 1, (90, 2)), subjects < 3, subjects)
    _, folds = svm.fit_with_folds(train, 1.0, 1.0)
    assert sorted(np.concatenate([held_out for held_out, _ in folds])) == list(range(9))
    for held_out, machine in folds:
        rest = train.take(~np.isin(subjects, held_out))
        expected = SVC(gamma=machine.gamma, class_weight="balanced").fit(rest.features, rest.labels)
        kernel = np.exp(-machine.gamma * np.square(train.features[:, None] - machine.support).sum(axis=-1))
        np.testing.assert_allclose(
            kernel @ machine.weights + machine.intercept,
            expected.decision_function(train.features),
            atol=1e-2,
        )


def test_a_large_corpus_is_cut_to_many_subjects_of_both_genders():
    subjects = np.arange(3000).repeat(4)
    chosen, copies = choose_files(subjects < 1000, subjects)
    assert (len(set(subjects[chosen])), np.sum(subjects[chosen] < 1000), copies) == (1500, 750, 3)
    assert choose_files(MALE, range(8))[0].tolist() == list(range(8))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: fit_voice([0 * TIME] * 8, MALE, range(8)), "voiced speech .* from 0 and 0"),
        (lambda model: fit_face([[]] * 8, MALE, range(7)), "8 files need as many"),
        (lambda model: fit_face([[]] * 2, ["f", "m"], range(2)), "labels must be"),
        (lambda model: fit_face([[]] * 2, [0, 1], ["a", "a"]), "subject a is both"),
        (lambda model: voice_evidence(TIME * np.nan), "NaN"),
        (lambda model: voice_evidence(np.zeros((800, 2))), "one-dimensional"),
        (lambda model: probability(model, face_evidence([])), "for voices and the other for faces"),
    ],
)
def test_bad_input_is_named(voice_model, call, message):
    with pytest.raises(GaitavError, match=message):
        call(voice_model)
