"""The layer that both networks are made of."""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

__all__ = ["Normalised", "batch_norm", "convolve"]


def batch_norm(train: bool, scale: float | None = 1.0) -> nn.BatchNorm:
    """`scale` is the first value of its learned gain. With None, it only standardises."""
    learned = scale is not None
    gain = nn.initializers.constant(scale or 1.0)
    return nn.BatchNorm(not train, momentum=0.9, use_scale=learned, use_bias=learned, scale_init=gain)


class Normalised(nn.Module):
    """A square convolution, or by default a linear map of each place's channels; then a batch norm."""

    filters: int
    kernel: int = 1
    scale: float = 1.0

    @nn.compact
    def __call__(self, inputs: Array, train: bool) -> Array:
        if self.kernel > 1:
            shape = (self.kernel, self.kernel, inputs.shape[-1], self.filters)
            mapped = convolve(inputs, self.param("kernel", nn.initializers.lecun_normal(), shape))
        else:  # flattened, so that the weights' gradient is one plain matmul
            mapped = nn.Dense(self.filters, use_bias=False)(inputs.reshape(-1, inputs.shape[-1]))
        return batch_norm(train, self.scale)(mapped.reshape(*inputs.shape[:-1], -1))


@jax.custom_vjp
def convolve(
    maps: Float[Array, "batch rows columns ins"], kernel: Array
) -> Float[Array, "batch rows columns outs"]:
    """With a square kernel of odd size, and zeros past the edges.

    Inside a loop on a CPU, XLA runs JAX's own gradients of this 25 times slower, as their axes are in another order.
    """
    return jax.lax.conv_general_dilated(
        maps, kernel, (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC")
    )


def _gradients(given: tuple[Array, Array], errors: Array) -> tuple[Array, Array]:
    maps, kernel = given
    (_, rows, columns, _), size = maps.shape, len(kernel)
    padded = jnp.pad(maps, [(0, 0), *[(size // 2, size // 2)] * 2, (0, 0)])
    shifted = [padded[:, i : i + rows, j : j + columns] for i in range(size) for j in range(size)]
    flat = errors.reshape(-1, errors.shape[-1])
    of_kernel = jnp.stack([each.reshape(len(flat), -1).T @ flat for each in shifted])
    return convolve(errors, kernel[::-1, ::-1].swapaxes(2, 3)), of_kernel.reshape(kernel.shape)


convolve.defvjp(lambda maps, kernel: (convolve(maps, kernel), (maps, kernel)), _gradients)
