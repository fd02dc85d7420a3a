"""The SVM stage (search, calibration, scoring) against plain scikit-learn, on one draw of librispeech_london.

Both sides get the same features, grid, folds and cores. gaitav's time includes compilation.

    python -m benchmarks.svm_speed --systems=plp19_delta,f0
"""

import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from absl import app, flags
from scipy import special
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks.measure import data_dir, show, timed
from gaitav import svm
from gaitav.audio_visual.conditions import load_simulation
from gaitav.audio_visual.config import Config
from gaitav.audio_visual.features import compute_features
from gaitav.audio_visual.predict import examples
from gaitav.audio_visual.protocol import draw_subjects
from gaitav.audio_visual.systems import SYSTEMS, SvmSystem, needed_blocks
from gaitav.cores import usable_cores
from gaitav.evaluation.platt import fit_sigmoid
from gaitav.io.audio_visual_files import CONDITIONS
from gaitav_datasets.librispeech_london import LibrispeechLondon

AUDIO_SVMS = [name for name, s in SYSTEMS.items() if isinstance(s, SvmSystem) and s.modality == "audio"]
NAMES = flags.DEFINE_list("systems", AUDIO_SVMS, "The audio systems to time.")
SEED = flags.DEFINE_integer("seed", 0, "The draw of subjects.")


def with_gaitav(train, development, test, grid):
    classifiers = svm.fit(train, development, grid)
    return {
        name: ((c.relative_gamma, c.cost), svm.probability(c, test[name].features))
        for name, c in classifiers.items()
    }


def with_scikit_learn(train, development, test, grid):
    """Spares what a careful user would: each candidate is fitted once for all conditions, on every core."""
    width = train.features.shape[1]
    candidates = list(itertools.product(grid.gammas if width > 1 else [0.0], grid.costs))[::-1]

    def fitted(candidate, rows=slice(None)):
        gamma, cost = candidate
        svc = SVC(C=cost, kernel="rbf" if gamma else "linear", gamma=gamma / width, cache_size=500)
        return make_pipeline(StandardScaler(), svc).fit(train.features[rows], train.labels[rows])

    def selection_cost(case):
        features, labels, _ = development[case[0]]
        return svm.selection_cost(models[case[1]].decision_function(features), labels)

    def held_out_scores(case):
        candidate, fold = case
        return fitted(candidate, ~fold).decision_function(train.features[fold])

    with ThreadPoolExecutor(usable_cores()) as pool:
        models = dict(zip(candidates, pool.map(fitted, candidates), strict=True))
        cases = list(itertools.product(development, candidates))
        costs = dict(zip(cases, pool.map(selection_cost, cases), strict=True))
        best = {name: min((costs[name, c], c) for c in candidates)[1] for name in development}
        tested = {
            name: pool.submit(models[c].decision_function, test[name].features) for name, c in best.items()
        }
        folds = list(itertools.product(set(best.values()), svm.subject_folds(train)))
        scores = {candidate: np.empty(len(train.labels)) for candidate in best.values()}
        for (candidate, fold), values in zip(folds, pool.map(held_out_scores, folds), strict=True):
            scores[candidate][fold] = values
    sigmoids = {candidate: fit_sigmoid(values, train.labels) for candidate, values in scores.items()}
    return {
        name: (c, special.expit(sigmoids[c].slope * tested[name].result() + sigmoids[c].offset))
        for name, c in best.items()
    }


def compare(features, system, draw):
    def chosen(role, condition="controlled"):
        return examples(features, system, features.mask(draw, role, condition))[0]

    development, test = ({c: chosen(role, c) for c in CONDITIONS} for role in ("development", "test"))
    arguments = chosen("train"), development, test, svm.Grid(Config.svm_costs, Config.svm_gammas)
    ours, our_seconds = timed(with_gaitav, *arguments)
    theirs, their_seconds = timed(with_scikit_learn, *arguments)
    counts = np.zeros(6, int)
    for name in CONDITIONS:
        # Here a subject has one test file in a condition.
        _, files = np.unique(test[name].subjects, return_inverse=True)
        frames = [side[name][1] for side in (ours, theirs)]
        means = [np.bincount(files, p) / np.bincount(files) for p in frames]
        counts[:2] += [ours[name][0] != theirs[name][0], 1]
        for place, (first, second) in [(2, means), (4, frames)]:
            counts[place : place + 2] += [np.sum((first > 0.5) != (second > 0.5)), len(first)]
    return np.array([their_seconds, our_seconds, *counts])


def main(_):
    corpus = LibrispeechLondon(source_dir=data_dir()).corpus()
    simulation = load_simulation(corpus.facts["noise_files"], corpus.facts["room_files"])
    features = compute_features(corpus.recordings, needed_blocks(NAMES.value), simulation)
    draw = draw_subjects(corpus.recordings, SEED.value)
    measured = {name: compare(features, SYSTEMS[name], draw) for name in NAMES.value}
    measured["together"] = sum(measured.values())
    rows = [
        [name, theirs, ours, theirs / ours, *(f"{k:.0f} of {n:.0f}" for k, n in np.reshape(counts, (3, 2)))]
        for name, (theirs, ours, *counts) in measured.items()
    ]
    differing = [f"{kind} that differ" for kind in ("choices", "files", "frames")]
    show(rows, ["system", "scikit-learn, s", "gaitav, s", "ratio", *differing], floatfmt=".2f")


if __name__ == "__main__":
    app.run(main)
