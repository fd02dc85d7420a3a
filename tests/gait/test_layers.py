import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import pytest

from gaitav.errors import GaitavError
from gaitav.gait.layers import conv_pool
from gaitav.gait.sun import SunNetwork, SunSizes


def plain_conv_pool(inputs, kernel, bias, stride, pool, pool_stride, activation=lambda values: values):
    conv = nn.Conv(kernel.shape[-1], kernel.shape[:1], stride, padding="SAME")
    values = activation(conv.apply({"params": {"kernel": kernel, "bias": bias}}, inputs))
    return nn.max_pool(values, (pool,), (pool_stride,), "SAME")


def assert_same_values_and_gradients(fast, plain, *arguments):
    @jax.jit
    def both(*arguments):
        results = []
        for function in (fast, plain):
            values, backward = jax.vjp(function, *arguments)
            results.append((values, backward(jnp.cos(jnp.arange(values.size)).reshape(values.shape))))
        return results

    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, atol=1e-4, rtol=1e-4), *both(*arguments))


PAIRS = [(length, 2, 1, 2, 2) for length in (1, 2, 8, 9)]
OTHERS = np.random.default_rng(0).integers(1, [30, 7, 4, 5, 5], (10, 5)).tolist()


@pytest.mark.parametrize(("length", "kernel", "stride", "pool", "pool_stride"), PAIRS + OTHERS)
def test_conv_pool_equals_flax(length, kernel, stride, pool, pool_stride):
    random = np.random.default_rng(length)
    sizes = (stride, pool, pool_stride)
    assert_same_values_and_gradients(
        lambda inputs, weights: conv_pool(inputs.swapaxes(0, 1), list(weights), *sizes).swapaxes(0, 1),
        lambda inputs, weights: plain_conv_pool(inputs, weights, jnp.zeros(4), *sizes),
        random.standard_normal((2, length, 3), np.float32),
        random.standard_normal((kernel, 3, 4), np.float32),
    )


def test_the_papers_network_equals_one_of_plain_flax_layers():
    network, random = SunNetwork(), np.random.default_rng(0)
    windows = random.standard_normal((2, 100, 6), np.float32)
    shapes = jax.eval_shape(network.init, jax.random.key(0), windows)
    variables = jax.tree.map(lambda leaf: 0.04 * random.standard_normal(leaf.shape, np.float32), shapes)
    lengths = []

    def plain(variables, values):
        params = variables["params"]
        for number, (_, kernel, *sizes) in enumerate(network.sizes.layers):
            layer = params[f"conv_{number}"]
            taps = jnp.stack([layer[f"tap_{tap}"] for tap in range(kernel)])
            values = plain_conv_pool(values, taps, layer["bias"], *sizes, nn.relu)
            lengths.append(values.shape[1])
        hidden = nn.relu(nn.Dense(400).apply({"params": params["hidden"]}, values.reshape(2, 1200)))
        return nn.Dense(2).apply({"params": params["logits"]}, hidden)

    assert_same_values_and_gradients(network.apply, plain, variables, windows)
    assert lengths == [17, 9, 5, 3]


def test_sizes_must_agree():
    with pytest.raises(GaitavError, match="filters lists 2 layers, but kernels lists 4"):
        SunSizes(filters=(8, 8))
