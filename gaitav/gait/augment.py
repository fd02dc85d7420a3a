"""What a walk might as well have looked like."""

from collections.abc import Mapping

import jax
import jax.numpy as jnp
from jax.scipy.spatial.transform import Rotation
from jaxtyping import Array, Float

from gaitav.gait.body_frame import GYROSCOPE, MIRROR

__all__ = ["augment"]


def augment(
    key: Array, window: Float[Array, "time 6"], settings: Mapping[str, Array]
) -> Float[Array, "time 6"]:
    """Turns, scales and mirrors a window in the body's axes, and may drop its gyroscope.

    `settings` holds the fields of `WalkRecipe` that these are named after.
    """
    turn, gain, mirror, gyroscope = jax.random.split(key, 4)
    rotation = Rotation.from_rotvec(jax.random.normal(turn, (3,)) * jnp.radians(settings["turn_degrees"]))
    scale = (
        jnp.exp(settings["gain_spread"] * jax.random.normal(gain))
        * jnp.where(jax.random.bernoulli(mirror, settings["mirror_share"]), MIRROR, 1)
        * ~(jax.random.bernoulli(gyroscope, settings["no_gyroscope_share"]) & GYROSCOPE)
    )
    return window @ (jnp.kron(jnp.eye(2), rotation.as_matrix()) * scale[None])
