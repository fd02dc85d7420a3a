import numpy as np
import pytest

from gaitav.audio.synthetic import Voice, speak
from gaitav.audio_visual.features import face_pixels
from gaitav.audio_visual.paper_system import PAPER_METHODS, PaperSystem
from gaitav.errors import GaitavError
from gaitav.targets import AGE, Target
from gaitav.vision import find_face
from gaitav.vision.head_crops import crop_head
from gaitav.vision.synthetic import draw_looks, photograph

GROUP = Target("group", "group", ("control", "patient"))


@pytest.mark.parametrize(("name", "width", "people"), [("f0", 1, 4), ("f0", 1, 8), ("plp9_delta", 18, 8)])
def test_any_two_classes_are_learned(name, width, people):
    rng, values, method = np.random.default_rng(0), np.arange(people) % 2, PAPER_METHODS[name]
    train, test = ([rng.normal(3 * value, 1, (20, width)) for value in values] for _ in range(2))
    learned = method.learn(train, values, np.arange(people), GROUP)
    assert method.predict(learned, test, GROUP).argmax(axis=1).tolist() == values.tolist()


def test_speech_and_heads_give_the_papers_features():
    rng, voice, face = np.random.default_rng(0), PaperSystem("f0"), PaperSystem("fisherfaces")
    assert (voice.name, voice.modality, face.modality) == ("f0", "voice", "face")
    f0 = voice.prepare(speak(rng, Voice(120.0, 1.0, 0.05), 3.0))
    assert (f0.shape, np.median(f0)) == ((130, 1), pytest.approx(120, rel=0.1))
    found = find_face(photo := photograph(rng, draw_looks(rng, True)))
    assert np.corrcoef(face.prepare([crop_head(photo, found.eyes)]), face_pixels([found.crop]))[0, 1] > 0.98
    with pytest.raises(GaitavError, match="no speech"):
        voice.prepare(np.zeros(8000, np.float32))


def test_other_systems_and_targets_are_refused():
    with pytest.raises(GaitavError, match="no single SVM 'f0_plp_sum'"):
        PaperSystem("f0_plp_sum")
    with pytest.raises(GaitavError, match="two classes"):
        PaperSystem("f0").learn([], np.zeros(0), np.zeros(0), AGE)
