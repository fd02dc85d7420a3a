"""Any scikit-learn or aeon estimator as a method. scikit-learn is an extra, so it loads when an estimator is met."""

import contextlib
import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from gaitav.errors import GaitavError
from gaitav.evaluation.platt import softmax
from gaitav.evaluation.predictions import group_means
from gaitav.gait.body_frame import body_walk
from gaitav.io.recordings import SAMPLE_RATE
from gaitav.methods.base import describe_value
from gaitav.methods.simple import SimpleMethod
from gaitav.settings import check_settings, setting
from gaitav.spans import spread
from gaitav.targets import Target

__all__ = ["Estimator", "Series", "minirocket"]

_BAND_EDGES_HZ = (0.4, 0.8, 1.2, 1.6, 2.0, 2.5, 3.2, 4, 5, 6.5, 8, 10, 13, 16, 20)
_CENTILES = (5, 25, 50, 75, 95)


@dataclasses.dataclass(frozen=True)
class Series:
    """How a walk is cut up for an estimator. A recording's answer is the mean over its pieces."""

    series_length: int = setting(
        512, "Samples in an estimator's piece of a walk; a shorter one is repeated.", 16, 10**5
    )
    series_count: int = setting(7, "The most pieces of a recording, evenly spread.", 1, 1000)

    def __post_init__(self) -> None:
        check_settings(self)


@dataclasses.dataclass(frozen=True, eq=False)
class Estimator(SimpleMethod):
    """aeon's get pieces of a walk as `[pieces, channels, samples]`. Others get standardised rows of features.

    Those are each channel's centiles and band powers, in the body's axes for one sensor; the mean and deviation of
    `robust_voice`'s frames; or `robust_face`'s edges. A `random_state` of None becomes 0.

    Attributes:
      estimator: a classifier or a regressor, which takes the targets of its kind.
      regressor: one for the numbers, beside a classifier.
    """

    estimator: Any
    regressor: Any = None
    modality: str = "gait"
    series: Series = dataclasses.field(default_factory=Series)
    takes_extra = False

    def __post_init__(self) -> None:
        if self._is_aeon and self.modality != "gait":
            raise GaitavError(f"{self.name} takes time series, so it is for gait, not {self.modality}")

    @property
    def _is_aeon(self) -> bool:
        return any(base.__module__.startswith("aeon.") for base in type(self.estimator).__mro__)

    @property
    def code(self) -> list[Any]:
        given = [each for each in (self.estimator, self.regressor) if each is not None]
        steps = [step for each in given for step in (each, *each.get_params().values())]
        return [Estimator, *(type(step) for step in steps if hasattr(step, "get_params"))]

    @property
    def preparation(self) -> str:
        return repr((self.modality, self._is_aeon, self.series))

    def describe(self) -> dict[str, Any]:
        given = [each for each in (self.estimator, self.regressor) if each is not None]
        settings = {
            name: describe_value(value) for each in given for name, value in each.get_params().items()
        }
        return {
            "name": " and ".join(type(each).__name__ for each in given),
            "modality": self.modality,
            **settings,
            **vars(self.series),
        }

    def learns(self, target: Target) -> bool:
        return self._for(target) is not None

    def prepare(self, content: Any) -> np.ndarray:
        if self.modality != "gait":
            from gaitav.methods.robust import RobustFace, RobustVoice

            frames = (
                (RobustVoice if self.modality == "voice" else RobustFace)(-1).prepare(content).whole.features
            )
            return (
                np.hstack([frames.mean(axis=0), frames.std(axis=0)])[None]
                if self.modality == "voice"
                else frames
            )
        length = self.series.series_length
        starts = [
            (walk, start) for walk in content for start in range(0, max(len(walk) - length, 0) + 1, length)
        ]
        most = min(len(starts), self.series.series_count)
        # Odd, so votes never tie.
        chosen = [starts[number] for number in spread(len(starts), most - 1 + most % 2)]
        if self._is_aeon:
            return np.stack([np.resize(walk[start:], (length, walk.shape[1])).T for walk, start in chosen])
        return np.stack([_walk_features(walk[start : start + length]) for walk, start in chosen])

    def learn(
        self, features: Sequence[np.ndarray], values: np.ndarray, subjects: np.ndarray, target: Target
    ) -> Any:
        from sklearn.base import clone
        from sklearn.preprocessing import StandardScaler

        rows, estimator = self._rows(features), clone(self._for(target))
        unseeded = [
            name
            for name, value in estimator.get_params().items()
            if name.endswith("random_state") and value is None
        ]
        estimator.set_params(**dict.fromkeys(unseeded, 0))
        scale = np.asarray if self._is_aeon else StandardScaler().fit(rows).transform
        with self._faults():
            return scale, estimator.fit(scale(rows), values.repeat(list(map(len, features))))

    def predict(self, learned: Any, features: Sequence[np.ndarray], target: Target) -> np.ndarray:
        with self._faults():
            return self._predict(learned, features, target)

    @contextlib.contextmanager
    def _faults(self) -> Iterator[None]:
        """An estimator refuses its settings or its data with a `ValueError`."""
        try:
            yield
        except ValueError as error:
            raise GaitavError(f"{self.name}: {error}") from error

    def _predict(self, learned: Any, features: Sequence[np.ndarray], target: Target) -> np.ndarray:
        (scale, estimator), rows = learned, self._rows(features)
        owners = np.arange(len(features)).repeat(list(map(len, features)))
        if not target.classes:
            return group_means(owners, estimator.predict(scale(rows)).reshape(-1, 1))[1][:, 0]
        answers = np.zeros((len(rows), target.width))
        if hasattr(estimator, "predict_proba"):
            answers[:, estimator.classes_] = estimator.predict_proba(scale(rows))
        elif hasattr(estimator, "decision_function"):  # which ranks, but is not calibrated
            scores = estimator.decision_function(scale(rows)).reshape(len(rows), -1)
            answers[:, estimator.classes_] = softmax(np.pad(scores, [(0, 0), (scores.shape[1] == 1, 0)]))
        else:
            answers[np.arange(len(rows)), estimator.predict(scale(rows))] = 1
        return group_means(owners, answers)[1]

    def _for(self, target: Target) -> Any:
        from sklearn.base import is_classifier, is_regressor

        fits = is_classifier if target.classes else is_regressor
        return next(
            (each for each in (self.estimator, self.regressor) if each is not None and fits(each)), None
        )

    def _rows(self, features: Sequence[np.ndarray]) -> np.ndarray:
        if len({each.shape[1:] for each in features}) > 1:
            raise GaitavError(f"{self.name} needs the same channels in all walks: see --ignore_gyroscope")
        return np.concatenate(features)


def minirocket(series: Series) -> Estimator:
    """aeon's classifier and regressor, with their defaults. The classes weigh the same, as in our methods."""
    try:
        from aeon.classification.convolution_based import MiniRocketClassifier
        from aeon.regression.convolution_based import MiniRocketRegressor
    except ImportError as error:
        raise GaitavError(f"minirocket needs the package aeon: pip install aeon ({error})") from error
    return Estimator(MiniRocketClassifier(class_weight="balanced"), MiniRocketRegressor(), series=series)


def _walk_features(piece: np.ndarray) -> np.ndarray:
    rate = SAMPLE_RATE
    if piece.shape[1] in (3, 6) and len(piece) >= SAMPLE_RATE:
        piece, rate = body_walk(piece).signal, SAMPLE_RATE // 2
    size = max(len(piece), 8 * rate)
    power = (
        np.abs(
            np.fft.rfft((piece - piece.mean(axis=0)[None]) * np.hanning(len(piece))[:, None], size, axis=0)
        )
        ** 2
    )
    bands = np.add.reduceat(power, np.searchsorted(np.fft.rfftfreq(size, 1 / rate), _BAND_EDGES_HZ))[:-1]
    return np.vstack([np.percentile(piece, _CENTILES, axis=0), np.log(bands / len(piece) + 1e-9)]).ravel()
