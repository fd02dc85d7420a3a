import jax
import jax.numpy as jnp
import numpy as np
import pytest

from gaitav.networks.layers import convolve
from gaitav.targets import AGE
from gaitav.training.heads import LIFE_EDGES, head_losses


@pytest.mark.parametrize("size", [3, 5])
def test_the_convolutions_gradients_are_jaxs_own(size):
    random = np.random.default_rng(size)
    given = (
        random.standard_normal((2, 6, 7, 3), np.float32),
        random.standard_normal((size, size, 3, 4), np.float32),
    )

    def plain(maps, kernel):
        return jax.lax.conv_general_dilated(
            maps, kernel, (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC")
        )

    ours, theirs = (
        jax.grad(lambda *each, f=f: jnp.sin(f(*each)).sum(), (0, 1))(*map(jnp.asarray, given))
        for f in (convolve, plain)
    )
    for found, expected in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize(("low", "high"), [(3, 9), (20, 29), (50, 59)])
def test_a_band_of_ages_teaches_its_own_years(low, high):
    label = jnp.array([(low + high) / 2]), jnp.asarray(LIFE_EDGES), jnp.array([(high - low) / 2])
    taught = 1 / 24 - jax.grad(lambda logits: head_losses(AGE, logits, *label).sum())(jnp.zeros((1, 24)))[0]
    centres = np.exp((LIFE_EDGES[1:] + LIFE_EDGES[:-1]) / 2)
    assert taught[(centres > low - 0.5) & (centres < high + 0.5)].sum() > 0.85
