"""`robust` as a method, for any target: an SVM for each class, or kernel ridge regression for a number."""

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gaitav.audio_visual.robust import Evidence, RobustModel, mean_score, probability
from gaitav.errors import GaitavError
from gaitav.evaluation.metrics import two_classes
from gaitav.methods.simple import SimpleMethod
from gaitav.settings import check_settings, setting
from gaitav.targets import Target

__all__ = ["RobustFace", "RobustVoice"]


class _Features(NamedTuple):
    whole: Evidence
    views: Sequence[Evidence]  # for training: its own, and its augmented copies'


@dataclasses.dataclass(frozen=True)
class _Robust(SimpleMethod):
    """Training's modules load SciPy, and each modality its own libraries, so they load when they are needed."""

    copies: int = setting(
        9, "Augmented copies of each file; past 600 files, fewer. -1 only predicts.", -1, 100
    )
    seed: int = setting(0, "Seeds the copies, and the rows that an SVM trains on.", 0, 10**9)

    def __post_init__(self) -> None:
        check_settings(self)

    @property
    def storable(self) -> bool:
        return True

    def describe(self) -> dict[str, Any]:
        return {**super().describe(), "name": f"robust_{self.modality}"}

    def suited_to(self, recordings: int) -> "_Robust":
        if recordings <= 600:
            return self
        from gaitav.audio_visual.robust_training import choose_files

        most = choose_files(np.zeros(recordings), np.arange(recordings))[1]
        return dataclasses.replace(self, copies=min(self.copies, most))

    def for_prediction(self) -> "_Robust":
        return dataclasses.replace(self, copies=-1)

    def prepare(self, content: Any) -> _Features:
        if self.modality == "voice":
            from gaitav.audio_visual.robust_voice import voice_evidence as evidence
        else:
            from gaitav.audio_visual.robust_face import face_evidence as evidence  # type: ignore[assignment]
        if not len((whole := evidence(content)).features):
            raise GaitavError("no speech: too little of it rises above the noise")
        if self.copies < 0:
            return _Features(whole, ())
        from gaitav.audio_visual.robust_training import face_views, voice_views

        views: Any = voice_views if self.modality == "voice" else face_views
        return _Features(whole, views(content, self.copies, self.seed))

    def learn(
        self, features: Sequence[_Features], values: np.ndarray, subjects: np.ndarray, target: Target
    ) -> tuple[RobustModel, ...]:
        from gaitav.audio_visual.robust_training import FACE, VOICE, choose_files, fit_number, fit_views

        recipe = VOICE if self.modality == "voice" else FACE

        def fitted(fit: Any, labels: np.ndarray) -> RobustModel:
            rows, _ = choose_files(labels * bool(target.classes), subjects, self.seed)
            return fit([features[row].views for row in rows], labels[rows], subjects[rows], recipe, self.seed)

        if not target.classes:
            return (fitted(fit_number, values),)
        return tuple(fitted(fit_views, values == label) for label in range(target.width)[target.width == 2 :])

    def predict(
        self, learned: Sequence[RobustModel], features: Sequence[_Features], target: Target
    ) -> np.ndarray:
        judge = probability if target.classes else mean_score
        scores = np.array([[judge(model, each.whole) for model in learned] for each in features])
        if len(learned) > 1:
            return scores / scores.sum(axis=1, keepdims=True)
        return two_classes(scores[:, 0]) if target.classes else scores[:, 0]


class RobustVoice(_Robust):
    modality = "voice"


class RobustFace(_Robust):
    modality = "face"
