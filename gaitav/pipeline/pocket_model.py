"""How the package's own model for a trouser pocket is made."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np

from gaitav.catalogue import load_corpus
from gaitav.errors import GaitavError
from gaitav.gait.joint import FAST, Joint
from gaitav.io.outcomes import read_run
from gaitav.io.paths import AnyPath
from gaitav.io.pooling import pool_corpora
from gaitav.io.recordings import Corpus
from gaitav.methods.model import Model
from gaitav.pipeline.training import Training, train_model
from gaitav.progress import Stages, ignore_stages
from gaitav.study.design import Design, plan_studies
from gaitav.study.model_cards import expectation
from gaitav.study.run import run_plan

__all__ = ["POCKET_CREDITS", "POCKET_METHOD", "build_pocket_model", "proven_model"]

POCKET_METHOD = Joint(
    FAST.sizes,
    dataclasses.replace(
        FAST.recipe,
        members=12,
        steps=900,
        dropout_rate=0.1,
        channel_dropout=0.1,
        age_weight=0.2,
        shifted_share=1.0,
        pace_spread=0.08,
        offset_metres=0.02,
        coupling_spread=0.2,
    ),
)
POCKET_CREDITS = {
    "motionsense": "MotionSense, by Mohammad Malekzadeh, Richard G. Clegg, Andrea Cavallaro and Hamed Haddadi: "
    '"Mobile sensor data anonymization", IoTDI 2019. MIT licence. github.com/mmalekzadeh/motion-sense',
    "sp_sw_har": 'SP-SW-HAR, by Miguel Matey-Sanz, Sven Casteleyn and Carlos Granell: "Dataset of inertial '
    'measurements of smartphones and smartwatches for human activity recognition", Data in Brief 2023. CC BY 4.0. '
    "doi.org/10.5281/zenodo.8398688",
}
_NOTE = (
    "It met 47 adults of 18 to 66 years, and no child. Their men's phones swing more, which may be a matter of deeper "
    "pockets: expect errors where clothes differ from theirs."
)
_TARGETS = ("gender", "age")
_MEASURED = (
    "Walks are measured on each corpus by a model that was trained without it, on fewer people than this one. "
    "Half of the subjects took part in choosing the method, so these figures flatter it."
)


def build_pocket_model(data_dir: AnyPath | None, folder: AnyPath, progress: Stages = ignore_stages) -> Model:
    corpora = {name: load_corpus(name, data_dir and data_dir / name) for name in POCKET_CREDITS}
    model = proven_model(corpora, POCKET_METHOD, folder, progress)
    told = {"credits": list(POCKET_CREDITS.values()), "notes": [*model.card["notes"], _NOTE]}
    return model._replace(card=model.card | told)


def proven_model(
    corpora: Mapping[str, Corpus], method: Joint, folder: AnyPath, progress: Stages = ignore_stages
) -> Model:
    """A model of all corpora, for the targets on which the method beats its baseline in each one that it leaves out.

    `folder` gets a run for each corpus that is left out, from which the same call resumes.
    """
    expected: dict[str, dict[str, Any]] = {}
    for name, corpus in corpora.items():
        others = pool_corpora([each for other, each in corpora.items() if other != name])
        (plan,) = plan_studies(others, [[method]], Design(_TARGETS), test=corpus, progress=progress)
        run_plan(plan, run := folder / name / plan.default_dir("study").name, progress=progress)
        expected[name] = {
            target: expectation(each, plan.corpus.groups) for (target,), each in read_run(run).table.items()
        }
    proven = [
        target
        for target in _TARGETS
        if all(each[target]["scores"]["recording"]["beats_baseline"] for each in expected.values())
    ]
    if not proven:
        raise GaitavError(f"{method.name} beats no baseline in every corpus that it leaves out: see {folder}")
    model = train_model(pool_corpora(corpora), Training(targets=_TARGETS), None, progress, methods=[method])
    failed = [target for target in _TARGETS if target not in proven]
    card = model.card | {
        "targets": [target for target in model.targets if target.name in proven],
        "withheld": {"gait": []},
        "expected": expected,
        "measured": _MEASURED,
        "notes": [
            f"It gives no {target}, for which it did not beat the baseline in every corpus."
            for target in failed
        ],
    }
    (part,) = model.systems["gait"]()
    # A slope of NaN gives no answer, by whatever path the networks are asked.
    slopes = np.where([each in proven for each in _TARGETS], part.system.slopes, np.nan)
    parts = [part._replace(system=part.system._replace(slopes=slopes), targets=tuple(proven))]
    return model._replace(card=card, systems={"gait": lambda: parts})
