"""A split's domain, and what it does to a method's answers for the split's other recordings."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from gaitav.methods.base import Fit, Method
from gaitav.methods.domain import Domain, Verdict, fit_domain, guarded
from gaitav.study.plan import Plan
from gaitav.targets import Target

__all__ = ["guarded_fit", "split_domain"]


def split_domain(
    plan: Plan, method: Method, rows: np.ndarray, roles: np.ndarray
) -> tuple[Domain, list[Verdict]]:
    """Also returns a verdict for each of the data's `rows`: an empty one, unless the plan guards it."""
    everyones, scored = plan.data.recordings, rows < len(plan.corpus.recordings)
    recordings, profiles = (
        [everyones[n] for n in rows],
        [plan.data.rows[n].profiles[method.preparation] for n in rows],
    )
    # More walks of a sensor that is scored, such as OU-ISIR's short ones on slopes, would only blur its region.
    sensors = [(each.subject.corpus, each.facts.get("position")) for each in recordings]
    covered = {sensor for sensor in compress(sensors, scored) if sensor[1]}
    defining = (roles == "train") & (scored | np.array([sensor not in covered for sensor in sensors]))
    domain = fit_domain(list(compress(recordings, defining)), list(compress(profiles, defining)))
    asked = scored & (roles != "train") & bool(plan.guard)
    return domain, [
        domain.judge(each) if ask else Verdict() for each, ask in zip(profiles, asked, strict=True)
    ]


def guarded_fit(fit: Fit, targets: Sequence[Target], verdicts: Sequence[Verdict], answer_all: bool) -> Fit:
    """With the answers that its stored model gives. A window shares its recording's verdict."""
    fit = fit._replace(answers=guarded(targets, fit.answers, verdicts, answer_all))
    if not fit.windows:
        return fit
    (target,), (owners, starts, answers) = targets, fit.windows
    given = guarded(targets, {target.name: answers}, [verdicts[n] for n in owners], answer_all)
    return fit._replace(windows=(owners, starts, given[target.name]))
