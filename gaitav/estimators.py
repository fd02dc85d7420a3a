"""Our gait method as scikit-learn estimators."""

import tempfile
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from scipy.signal import resample_poly

from gaitav.catalogue import make_method, method_configs
from gaitav.errors import GaitavError, needing_extra
from gaitav.gait.joint import PRESETS
from gaitav.gait.walker import walk_answers
from gaitav.inputs.contents import refuse_copies
from gaitav.inputs.gait import digests
from gaitav.io.paths import as_path
from gaitav.io.recordings import SAMPLE_RATE, Recording, Subject
from gaitav.methods.base import Examples, Task
from gaitav.progress import ignore_stages
from gaitav.study.trainers import trainer_in
from gaitav.targets import Target

with needing_extra("sklearn", "GaitClassifier or GaitRegressor"):
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, column_or_1d

__all__ = ["GaitClassifier", "GaitRegressor"]


class _GaitEstimator(BaseEstimator):
    """`X` is a list of `[samples, channels]` arrays, each one walk of a second or more.

    Three or six channels are one sensor's: Gx, Gy, Gz in rad/s, then Ax, Ay, Az in g, or the last three alone. Any
    other number is taken as it is, in any units. `groups` are the walks' subjects, whom calibration keeps whole.

    Args:
      rate: of the samples, in Hz.
      model: "best", or "fast", which is one smaller network.
      body_axes: false where three or six channels are something else, such as two accelerometers.
      members, steps, learning_rate: as the flags of these names. None is the model's own value.
      settings: the model's other settings, by name.
    """

    def __init__(
        self,
        rate: float | int = SAMPLE_RATE,
        model: str = "fast",
        body_axes: bool = True,
        members: int | None = None,
        steps: int | None = None,
        learning_rate: float | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        self.rate, self.model, self.body_axes, self.settings = rate, model, body_axes, settings
        self.members, self.steps, self.learning_rate = members, steps, learning_rate

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags

    def _fit(self, X: Any, values: np.ndarray, groups: Any, target: Target) -> Any:
        walks, groups = self._walks(X), np.arange(len(X)) if groups is None else column_or_1d(groups)
        if not len(walks) == len(values) == len(groups):
            raise GaitavError(
                f"{len(walks)} walks need as many labels and groups, not {len(values)} and {len(groups)}"
            )
        # A subject for each walk, under its group's id, since a label may differ within a group.
        subjects = [
            Subject(group, labels={"y": y}) for group, y in zip(groups.tolist(), values.tolist(), strict=True)
        ]
        if len(set(groups.tolist())) < len(groups):  # without groups, copies may be a resampling's
            refuse_copies(
                (Recording(f"walk {n}", each), digests(walks[n])) for n, each in enumerate(subjects)
            )
        everyone = np.ones(len(walks), bool)
        examples = Examples([[walk] for walk in walks], subjects, everyone)
        task = Task("everyone", (target,), everyone, ~everyone)
        with tempfile.TemporaryDirectory(prefix="gaitav-") as folder:
            (fit,) = self._method().fit(examples, [task], trainer_in(as_path(folder), ignore_stages))
            self.walker_ = fit.system()
        return self

    def _method(self) -> Any:
        if self.model not in PRESETS:
            raise GaitavError(f"model is {self.model!r}; choose from {', '.join(PRESETS)}")
        named = {name: getattr(self, name) for name in ("body_axes", "members", "steps", "learning_rate")}
        given = {name: value for name, value in named.items() if value is not None} | dict(
            self.settings or {}
        )
        if unknown := given.keys() - {name for config in method_configs(self.model) for name in vars(config)}:
            raise GaitavError(f"{self.model} has no setting {min(unknown)!r}")
        return make_method(self.model, given)

    def _walks(self, X: Any) -> list[np.ndarray]:
        if not 0 < self.rate <= 10**5:
            raise GaitavError(f"rate is {self.rate}, and must be a number of samples a second")
        ratio, walks = Fraction(SAMPLE_RATE / self.rate).limit_denominator(1000), []
        for number, given in enumerate(X):
            walk = np.asarray(given, np.float32)
            if walk.ndim != 2 or len(walk) < max(self.rate, walk.shape[1]) or not np.isfinite(walk).all():
                raise GaitavError(
                    f"walk {number}, of shape {walk.shape}, must be finite [samples, channels] of a second or more"
                )
            walks.append(
                resample_poly(walk, ratio.numerator, ratio.denominator, padtype="line").astype(np.float32)
            )
        return walks

    def _answers(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return walk_answers(self.walker_, self._walks(X))["y"]


class GaitClassifier(ClassifierMixin, _GaitEstimator):
    """Two or more classes, which weigh the same."""

    def fit(self, X: Sequence[np.ndarray] | np.ndarray, y: Any, groups: Any = None) -> Any:
        check_classification_targets(y := column_or_1d(y))
        self.classes_, places = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise GaitavError("y must have at least two classes")
        return self._fit(X, places, groups, Target("y", "y", tuple(map(str, range(len(self.classes_))))))

    def predict_proba(self, X: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
        return self._answers(X)

    def predict(self, X: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
        places = self.predict_proba(X).argmax(axis=1)
        return self.classes_[places]


class GaitRegressor(RegressorMixin, _GaitEstimator):
    """A number, with a 90% interval."""

    def fit(self, X: Sequence[np.ndarray] | np.ndarray, y: Any, groups: Any = None) -> Any:
        if not np.isfinite(values := column_or_1d(y).astype(float)).all():
            raise GaitavError("y must be finite numbers")
        return self._fit(X, values, groups, Target("y", "y"))

    def predict(self, X: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
        return self._answers(X)[:, 0]

    def predict_interval(self, X: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
        """`[walks, 2]`: the low and the high end."""
        return self._answers(X)[:, 1:]
