"""The paper's single SVM systems as methods, for any target of two classes."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from gaitav import svm
from gaitav.audio_visual.config import Config
from gaitav.audio_visual.features import face_pixels, voiced_frames
from gaitav.audio_visual.systems import SYSTEMS, SvmSystem
from gaitav.errors import GaitavError
from gaitav.evaluation.metrics import two_classes
from gaitav.io.audio_visual_files import IMAGES_PER_FILE
from gaitav.methods.base import Method
from gaitav.methods.simple import SimpleMethod
from gaitav.spans import thinned
from gaitav.targets import Target
from gaitav.vision import align_face
from gaitav.vision.head_crops import HEAD_EYES

__all__ = ["PAPER_METHODS", "PaperSystem"]

_SVMS = {name: system for name, system in SYSTEMS.items() if isinstance(system, SvmSystem)}


@dataclasses.dataclass(frozen=True)
class PaperSystem(SimpleMethod):
    """`PaperSystem("plp19_delta")`. A third of the training subjects stands in for the paper's development set."""

    system: str

    def __post_init__(self) -> None:
        if self.system not in _SVMS:
            raise GaitavError(f"the paper has no single SVM {self.system!r}; choose from {', '.join(_SVMS)}")

    @property
    def modality(self) -> str:  # type: ignore[override]
        return "voice" if _SVMS[self.system].modality == "audio" else "face"

    def describe(self) -> dict[str, Any]:
        return {"name": self.system}

    def learns(self, target: Target) -> bool:
        return len(target.classes) == 2

    def prepare(self, content: Any) -> np.ndarray:
        """A row for each voiced frame or face."""
        if self.modality == "face":
            rows = face_pixels(
                [np.asarray(align_face(head, HEAD_EYES)) for head in content[:IMAGES_PER_FILE]]
            )
        else:
            blocks = voiced_frames(content, _SVMS[self.system].blocks)
            rows = np.hstack([blocks[name] for name in _SVMS[self.system].blocks])
        if not len(rows):
            raise GaitavError("no face" if self.modality == "face" else "no speech: no frame is voiced")
        return rows

    def learn(
        self, features: Sequence[np.ndarray], values: np.ndarray, subjects: np.ndarray, target: Target
    ) -> svm.Classifier:
        if len(target.classes) != 2:
            raise GaitavError(f"{self.name} takes targets of two classes, and {target.name} is none")
        sizes, project = list(map(len, features)), _SVMS[self.system].fit_projection
        columns = np.concatenate(features), values.repeat(sizes) == 1, subjects.repeat(sizes)
        train = svm.Examples(*(thinned(column, svm.MAX_EXAMPLES) for column in columns))
        folds, grid = svm.subject_folds(train), svm.Grid((1.0,), (1.0,))
        if len(folds) > 2:  # or else a class has two subjects, and calibration needs both
            candidates = svm.Grid(Config.svm_costs, Config.svm_gammas)
            (best,) = svm.fit(train.take(~folds[0]), {"": train.take(folds[0])}, candidates, project).values()
            grid = svm.Grid((best.cost,), (best.relative_gamma or 1.0,))  # a linear SVM has no gamma
        return svm.fit(train, {"": train.take(np.arange(0))}, grid, project)[""]

    def predict(self, learned: svm.Classifier, features: Sequence[np.ndarray], target: Target) -> np.ndarray:
        return two_classes([svm.probability(learned, rows).mean() for rows in features])


PAPER_METHODS: dict[str, Method] = {name: PaperSystem(name) for name in _SVMS}
