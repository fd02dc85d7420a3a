import jax
import jax.numpy as jnp
import numpy as np
import pytest
from sklearn.covariance import ledoit_wolf_shrinkage
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from gaitav.errors import GaitavError
from gaitav.subspace import compose, fit_lda, fit_pca, project, trim

TALL, WIDE = (90, 12), (30, 400)


def sample(shape, classes=3, seed=0):
    """Correlated features with a falling spectrum, in classes of unequal size."""
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.arange(shape[0]) % (classes + 1) % classes)
    rank = min(shape)
    x = (rng.normal(size=(shape[0], rank)) / np.arange(1, rank + 1)) @ rng.normal(size=(rank, shape[1]))
    return np.float32(x + 0.3 * rng.normal(size=(classes, shape[1]))[labels] + 5), labels


def assert_same_up_to_sign(ours, theirs, tolerance=2e-3):
    assert ours.shape == theirs.shape
    ours = np.asarray(ours)
    np.testing.assert_allclose(
        ours * np.sign((ours * theirs).sum(0)) / theirs.std(0), theirs / theirs.std(0), atol=tolerance
    )


@pytest.mark.parametrize("shape", [TALL, WIDE])
@pytest.mark.parametrize("variance", [0.5, 0.9, 0.99])
@pytest.mark.parametrize("seed", range(2))
def test_pca_equals_scikit_learn(shape, variance, seed):
    x, _ = sample(shape, seed=seed)
    ours, theirs = trim(fit_pca(x, variance)), PCA(variance, svd_solver="full").fit(np.float64(x))
    np.testing.assert_allclose(ours.components, theirs.components_, atol=1e-3)
    np.testing.assert_allclose(ours.shares, theirs.explained_variance_ratio_, rtol=1e-3)
    np.testing.assert_allclose(project(ours, x), theirs.transform(x), atol=5e-3)


@pytest.mark.parametrize("shape", [TALL, WIDE])
def test_pca_keeps_only_what_the_data_fills(shape):
    x, _ = sample(shape)
    x = x[np.arange(len(x)) % 7]
    fitted = fit_pca(x, 1.0)
    assert fitted.size == 6
    assert not fitted.components[6:].any()
    np.testing.assert_allclose(
        np.asarray(project(fitted, x) @ fitted.components) + np.asarray(fitted.mean), x, atol=1e-3
    )
    assert fit_pca(np.full_like(x, 0.1), 1.0).size == 0


def test_pca_ignores_offset_and_unit():
    x = np.round(sample(WIDE)[0] * 64)
    expected = fit_pca(x, 0.9).components
    for changed in (x + 1e6, x * 1e-9, x * 1e9):
        np.testing.assert_allclose(fit_pca(changed, 0.9).components, expected, atol=1e-4)
    assert fit_pca(x.astype(np.int16), max_size=3).size == 3


@pytest.mark.parametrize("shape", [TALL, WIDE])
@pytest.mark.parametrize("classes", [2, 3])
def test_lda_equals_scikit_learn(shape, classes):
    x, labels = sample(shape, classes)
    x = x * np.logspace(-3, 3, shape[1], dtype=np.float32)
    ours, theirs = fit_lda(x, labels, classes), LinearDiscriminantAnalysis().fit(np.float64(x), labels)
    expected = theirs.transform(x)
    within = np.concatenate([expected[labels == c] - expected[labels == c].mean(0) for c in range(classes)])
    assert_same_up_to_sign(project(ours, x), expected / within.std(0), 5e-3)
    np.testing.assert_allclose(ours.shares, theirs.explained_variance_ratio_, atol=1e-3)


@pytest.mark.parametrize("shape", [TALL, WIDE])
@pytest.mark.parametrize("shrinkage", [0.3, None])
def test_shrunk_lda_equals_scikit_learn(shape, shrinkage):
    x, labels = sample(shape, 2)
    within = np.concatenate([x[labels == c] - x[labels == c].mean(0) for c in range(2)])
    amount = shrinkage or float(ledoit_wolf_shrinkage(np.float64(within)))
    expected = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=amount).fit(np.float64(x), labels).coef_.T
    ours = np.asarray(fit_lda(x, labels, shrinkage=shrinkage).components).T
    assert_same_up_to_sign(ours / np.linalg.norm(ours), expected / np.linalg.norm(expected))


def test_lda_with_missing_or_wrong_classes():
    x, labels = sample(TALL, 2)
    assert fit_lda(x, labels, 3).size == 1
    lonely = fit_lda(x, 0 * labels)
    assert lonely.size == 0
    assert not lonely.components.any()
    assert jnp.isnan(fit_lda(x, labels + 1).components).all()
    with pytest.raises(GaitavError, match="num_classes"):
        fit_lda(x, labels, 1)
    with pytest.raises(GaitavError, match="at least 2 samples"):
        fit_pca(x[:1])


def test_nan_in_the_data_is_not_hidden():
    x, labels = sample(TALL, 2)
    x[3, 3] = np.nan
    for fitted in (fit_pca(x), fit_lda(x, labels)):
        assert jnp.isnan(project(trim(fitted), x[0])).all()
        assert fitted.size > 0


def pca_then_lda(x, labels, mask=None):
    first = fit_pca(x, 0.95, mask=mask)
    return compose(first, fit_lda(project(first, x), labels, shrinkage=None, mask=mask))


def test_vmap_over_masks_equals_fitting_each_subset_and_trimming():
    x, labels = sample(WIDE, 2)
    masks = np.arange(30) % 3 != np.arange(2)[:, None]
    hidden = np.where(masks[..., None], x, np.nan)
    batch = jax.jit(jax.vmap(lambda rows, mask: project(pca_then_lda(rows, labels, mask), x)))(hidden, masks)
    for ours, mask in zip(batch, masks, strict=True):
        first = PCA(0.95).fit(x[mask])
        second = fit_lda(
            np.pad(first.transform(x[mask]), ((0, 0), (0, 12 - first.n_components_))),
            labels[mask],
            shrinkage=None,
        )
        expected = project(second, np.pad(first.transform(x), ((0, 0), (0, 12 - first.n_components_))))
        assert_same_up_to_sign(ours, np.asarray(expected))


def test_gradient_matches_finite_differences_despite_singular_matrices():
    x, labels = sample((16, 40), 2)
    with jax.enable_x64():
        x, change = np.float64(x), np.random.default_rng(1).normal(size=x.shape)
        loss = jax.jit(jax.value_and_grad(lambda x: project(pca_then_lda(x, labels), x[0])[0]))
        slope = (loss(x + 1e-6 * change)[0] - loss(x - 1e-6 * change)[0]) / 2e-6
        assert float(jnp.vdot(loss(x)[1], change)) == pytest.approx(float(slope), rel=1e-4)
