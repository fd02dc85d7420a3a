"""What chooses a sweep's winners. It is given validation subjects' predictions alone."""

from typing import NamedTuple

from gaitav.evaluation.predictions import Predictions
from gaitav.evaluation.summary import row_scores

__all__ = ["METRICS", "Merit", "merit"]

METRICS = ("accuracy", "balanced_accuracy", "auc", "f1", "log_loss")


class Merit(NamedTuple):
    value: float
    cost: tuple[float, ...]  # lower is better; log loss settles ties, which few subjects make common


def merit(predictions: Predictions, metric: str) -> Merit:
    """Per recording. A number goes by its mean absolute error."""
    loss = float(row_scores(predictions, "log_loss" if predictions.target.classes else "mae").mean())
    if metric == "log_loss" or not predictions.target.classes:
        return Merit(loss, (loss,))
    value = round(float(row_scores(predictions, metric).mean()), 12)
    return Merit(value, (-value, loss))
