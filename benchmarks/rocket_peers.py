"""aeon's MiniRocket or MultiRocket-Hydra with ridge regression, on a gait run's splits. It imports no JAX.

    python -m benchmarks.rocket_peers minirocket OU_ISIR_DIR RUN/splits.csv

Both follow aeon's classifiers of the same names, but one transform and one ridge fit serve all three tasks. They
need series of one length, so each walk is cut, or repeated, to 512 samples: about the median. Prints JSON.
"""

import json
import os
import sys
from pathlib import Path

import numpy as np
from aeon.transformations.collection.convolution_based import HydraTransformer, MiniRocket, MultiRocket
from sklearn.linear_model import RidgeCV
from sklearn.preprocessing import StandardScaler

from gaitav.io import ou_isir
from gaitav.io.splits import read_splits

LENGTH = 512


def features(peer: str, series: np.ndarray, train: np.ndarray, seed: int) -> np.ndarray:
    settings = {"n_jobs": len(os.sched_getaffinity(0)), "random_state": seed}
    rocket = (MiniRocket if peer == "minirocket" else MultiRocket)(**settings).fit(series[train])
    values = rocket.transform(series)
    values = StandardScaler().fit(values[train]).transform(values)
    if peer == "minirocket":
        return values
    from aeon.classification.convolution_based._hydra import _SparseScaler  # loads PyTorch

    counts, scaler = HydraTransformer(**settings).fit(series[train]).transform(series), _SparseScaler()
    scaler.fit(counts[train])
    return np.hstack([scaler.transform(counts), values])


def main(peer: str, data_dir: str, splits_file: str) -> None:
    recordings, _ = ou_isir.read_part(Path(data_dir), ou_isir.PARTS["manual_center"])
    series = np.stack([np.resize(each.signal, (LENGTH, 6)).T for each in recordings])
    ids, genders, ages = (
        np.array([getattr(each.subject, name) for each in recordings]) for name in ("id", "gender", "age")
    )
    targets = np.column_stack([np.where(genders == "male", 1, -1), np.where(ages < 20, 1, -1), np.log(ages)])
    scores = []
    for seed, split in read_splits(Path(splits_file), set(ids)).items():
        train, test = (np.array([split[id] == role for id in ids]) for role in ("train", "test"))
        values = features(peer, series, train, seed)
        # aeon's grid ends at 1,000, which is too little for this many features.
        ridge = RidgeCV(np.logspace(-3, 6, 19), alpha_per_target=True).fit(values[train], targets[train])
        predicted = ridge.predict(values[test])
        right = (predicted[:, :2] > 0) == (targets[test, :2] > 0)
        scores.append([*right.mean(axis=0), np.abs(np.exp(predicted[:, 2]) - ages[test]).mean()])
    print(json.dumps(scores))


if __name__ == "__main__":
    main(*sys.argv[1:])
