import numpy as np
import pytest

from gaitav.evaluation.splits import shuffled, stratified_folds, stratified_split


@pytest.mark.parametrize("seed", range(8))
def test_strata_keep_their_shares(seed):
    sizes = np.random.default_rng(seed).integers(2, 60, 4)
    strata = {
        f"{stratum}-{number}": str(stratum) for stratum, size in enumerate(sizes) for number in range(size)
    }
    split = stratified_split(strata, seed)
    for stratum, size in enumerate(sizes):
        roles = [split[subject] for subject in strata if strata[subject] == str(stratum)]
        assert abs(roles.count("train") - 0.7 * size) <= 0.5 and "test" in roles
    assert (
        split == stratified_split(dict(reversed(strata.items())), seed) != stratified_split(strata, seed + 1)
    )
    validated = stratified_split(strata, seed, validation_share=0.2)
    assert "validation" in validated.values()
    assert {subject: role.replace("validation", "train") for subject, role in validated.items()} == split


def test_the_order_never_changes_between_versions():
    assert "".join(shuffled("abcdef", 0)) == "fdacbe"


@pytest.mark.parametrize("seed", range(4))
def test_folds_hold_everyone_once_and_each_stratum_evenly(seed):
    strata = {
        str(number): str(kind) for number, kind in enumerate(np.random.default_rng(seed).integers(3, size=50))
    }
    folds = stratified_folds(strata, 4, seed)
    assert sorted(id for fold in folds for id in fold) == sorted(strata)
    assert all(np.ptp([sum(strata[id] == kind for id in fold) for fold in folds]) <= 1 for kind in "012")
