"""Each draw's `robust` as a stored model."""

import functools
import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gaitav.audio_visual.features import Features
from gaitav.audio_visual.predict import Outcome
from gaitav.audio_visual.systems import METHODS
from gaitav.evaluation.predictions import Key, Predictions
from gaitav.io.paths import AnyPath
from gaitav.io.recordings import Corpus
from gaitav.methods.domain import fit_domain
from gaitav.methods.model import Model, Part
from gaitav.methods.simple import PerTarget
from gaitav.methods.stored import save_model, split_folder
from gaitav.study.model_cards import expectation, new_card
from gaitav.targets import GENDER

__all__ = ["write_models"]


def write_models(
    folder: AnyPath,
    corpus: Corpus,
    features: Features,
    outcomes: Sequence[Outcome],
    table: Mapping[Key, Predictions],
) -> None:
    """Their cards have the figures of all draws, on unknown subjects in the controlled condition."""
    methods = {name: METHODS[name].for_prediction() for name in METHODS if name in outcomes[0].models}
    subjects, weights = (
        corpus.groups,
        {each.modality: 1.0 for each in methods.values()},
    )
    expected = {
        methods[name].modality if name in methods else "fusion": {
            GENDER.name: expectation(table[key], subjects)
        }
        for name in (*methods, "robust")
        if (key := (name, "controlled", "unknown")) in table
    }
    for draw, *_, learned in outcomes if methods else ():
        card = new_card(
            corpus, corpus.facts["fingerprint"], " + ".join(methods), draw.seed, {GENDER: weights}, expected
        )
        systems: Any = {
            method.modality: functools.partial(
                list, [Part(PerTarget(method, (GENDER,), (learned[name],), (1.0,)), (GENDER.name,))]
            )
            for name, method in methods.items()
        }
        trained = list(itertools.compress(features.recordings, features.mask(draw, "train")))
        profiles = list(itertools.compress(features.profiles, features.mask(draw, "train")))
        domains = {
            modality: fit_domain(
                [each for each, found in zip(trained, profiles, strict=True) if modality in found],
                [found[modality] for found in profiles if modality in found],
            )
            for modality in systems
        }
        digests = np.array([digest for each in trained for digest in features.digests[each.name]], np.int64)
        save_model(Model(card, systems, digests, domains), split_folder(folder, draw.seed))
