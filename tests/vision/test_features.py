import re

import jax
import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from gaitav.subspace import fit_lda, fit_pca, project, trim
from gaitav.vision import align_face, fit_eigenfaces, fit_fisherfaces, project_faces


def crops(count, seed):
    """Two classes that differ along one of a few strong patterns, under noise in every pixel."""
    patterns = np.random.default_rng(0).normal(size=(6, 8, 10)) * np.linspace(1, 0.5, 6)[:, None, None]
    rng, labels = np.random.default_rng(seed), np.arange(count) % 2
    amounts = rng.normal(size=(count, 6)) + 3 * np.outer(labels, np.eye(6)[3])
    return np.float32(np.tensordot(amounts, patterns, 1) + rng.normal(size=(count, 8, 10))), labels


def test_compositions_equal_scikit_learn():
    (train, labels), (test, _) = crops(60, 1), crops(200, 2)
    pca = PCA(0.9).fit(train.reshape(60, -1))
    coordinates = pca.transform(test.reshape(200, -1))
    np.testing.assert_allclose(project_faces(trim(fit_eigenfaces(train, 0.9)), test), coordinates, atol=5e-3)
    expected = (
        LinearDiscriminantAnalysis().fit(pca.transform(train.reshape(60, -1)), labels).transform(coordinates)
    )
    ours = project_faces(fit_fisherfaces(train, labels, variance=0.9, shrinkage=0.0), test)
    assert abs(np.corrcoef(ours[:, 0], expected[:, 0])[0, 1]) > 0.99999


def test_default_fisherfaces_carry_over_better_than_the_classic():
    (train, labels), (test, truth) = crops(60, 1), crops(200, 2)

    def agreement(**settings):
        features = project_faces(fit_fisherfaces(train, labels, **settings), test)
        return abs(np.corrcoef(features[:, 0], truth)[0, 1])

    assert agreement() > 0.7 > agreement(variance=0.9999, shrinkage=0.0)


FUNCTIONS = {
    "align_face": lambda x, labels: align_face(x[0], x[1, :2, :2]),
    "pca": lambda x, labels: project(fit_pca(x[:, 0]), x[:, 1]),
    "lda": lambda x, labels: fit_lda(x[:, 0], labels),
    "eigenfaces": lambda x, labels: project_faces(fit_eigenfaces(x), x),
    "fisherfaces": fit_fisherfaces,
}


@pytest.mark.parametrize("platform", ["tpu", "cuda"])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_lowers_for_accelerators(name, platform):
    x, labels = crops(12, 0)
    text = jax.export.export(jax.jit(FUNCTIONS[name]), platforms=[platform])(x, labels).mlir_module()
    assert not re.search(r"f64|callback|lapack", re.sub(r"(?m)^#loc.*", "", text))
    products = re.findall(r"stablehlo\.dot_general.*", text)
    assert products
    assert all("HIGHEST" in product for product in products)
