"""A residual convolutional network for a colour crop of a face, and the random changes that it trains with."""

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, UInt8

from gaitav.networks.config import NetSizes
from gaitav.networks.layers import Normalised, batch_norm
from gaitav.vision.face_crops import CROP_PIXELS, Faces, crop_profile

__all__ = ["Trunk", "augmented", "prepared", "profile", "views"]

_MARGIN = 2  # pixels of a crop that only training's shifts bring in
_PIXELS = CROP_PIXELS - 2 * _MARGIN
_PATCH = 4
_BLOCKS = (0, 2, 1)  # residual ones, in each stage; further stages have one
_GREY = (0.3, 0.59, 0.11)
# Standard deviations.
_LOG_ZOOM, _LOG_ASPECT, _SHIFT_PIXELS, _TURN = 0.07, 0.03, 2.0, np.radians(6)
_LOG_GAMMA, _LOG_TINT, _LOG_LIGHT = 0.2, 0.06, 0.35
# The most, which a high power of a uniform number makes rare.
_BLUR_PIXELS, _GRAIN, _COVER_PIXELS = 2.0, 0.06, 30

Input = Float[Array, "*batch 68 68 3"]


class Trunk(nn.Module):
    """Strides are reshapes and matmuls, as a CPU differentiates strided convolutions and max pools slowly."""

    sizes: NetSizes

    @nn.compact
    def __call__(self, crops: Input, train: bool) -> list[Array]:
        first, *others = self.sizes.filters
        pixels = crops.reshape(len(crops), -1)
        centred = pixels - pixels.mean(1, keepdims=True)
        standard = centred * jax.lax.rsqrt((centred**2).mean(1, keepdims=True) + 1e-4)
        patches = _folded(standard.reshape(crops.shape), _PATCH)
        # A convolution over two by two patches: each patch adds its part to the four places that it lies in.
        corners = [(rows, columns) for rows in np.s_[:-1, 1:] for columns in np.s_[:-1, 1:]]
        parts = nn.Dense(len(corners) * first, use_bias=False)(patches.reshape(-1, patches.shape[-1]))
        parts = parts.reshape(*patches.shape[:-1], len(corners), first)
        maps = sum(parts[:, *corner, place] for place, corner in enumerate(corners))
        maps = nn.relu(batch_norm(train)(maps))
        maps = nn.relu(Normalised(first, 3)(maps, train))
        for stage, filters in enumerate(others, 1):
            maps = nn.relu(Normalised(filters)(_folded(maps, min(2, maps.shape[1])), train))
            for _ in range(_BLOCKS[min(stage, len(_BLOCKS) - 1)]):
                inner = nn.relu(Normalised(filters, 3)(maps, train))
                maps = nn.relu(maps + Normalised(filters, 3, scale=0.3)(inner, train))
        return [nn.relu(Normalised(self.sizes.hidden)(maps, train)).mean((1, 2))]


def views(faces: Faces) -> UInt8[np.ndarray, "faces 72 72 3"]:
    return faces.crops


profile = crop_profile


def prepared(crops: UInt8[Array, "batch 72 72 3"]) -> list[Input]:
    """An answer is the mean for the crop and its mirror image."""
    middle = crops[:, _MARGIN:-_MARGIN, _MARGIN:-_MARGIN] / 255
    return [middle, middle[:, :, ::-1]]


def augmented(key: Array, crop: UInt8[Array, "72 72 3"], strength: Array) -> Input:
    """Mirrored, reframed, relit and recoloured; at times also blurred, grainy, grey or partly covered."""
    frame_key, colour_key, chance_key, grain_key = jax.random.split(key, 4)
    blur, grain, greyness, uneven, cover, *place = jax.random.uniform(chance_key, (7,))
    gamma, across, down, *tint = strength * jax.random.normal(colour_key, (6,))
    pixels = _blurred(_reframed(frame_key, crop, strength), strength * _BLUR_PIXELS * blur**8)
    ramp = np.linspace(-1, 1, _PIXELS, dtype=np.float32)
    light = jnp.exp(_LOG_LIGHT * 3 * uneven**2 * (across * ramp[None] + down * ramp[:, None] / 2))
    pixels = jnp.exp(jnp.exp(_LOG_GAMMA * gamma) * jnp.log(pixels + 1e-3)) * light[None]
    grey = jnp.asarray(sum(share * channel for share, channel in zip(_GREY, pixels, strict=True)))[None]
    saturation = 1 - jnp.minimum(strength * (1.5 * greyness**4 - 0.2), 1)
    pixels = (grey + saturation * (pixels - grey)) * jnp.exp(_LOG_TINT * jnp.stack(tint))[:, None, None]
    pixels += strength * _GRAIN * grain**6 * jax.random.normal(grain_key, (1, _PIXELS, _PIXELS))
    reach = strength * _COVER_PIXELS / _PIXELS * (2 * cover - 1)
    rows, columns = (jnp.abs(ramp - (2 * each - 1)) < reach for each in place)
    return jnp.moveaxis(jnp.where((rows[:, None] & columns[None])[None], pixels.mean(), pixels), 0, -1)


def _reframed(key: Array, crop: Array, strength: Array) -> Float[Array, "3 68 68"]:
    """With the channels first, so that a CPU works along whole rows."""
    *draws, side = jax.random.normal(key, (6,))
    zoom, aspect, turn, right, down = (strength * each for each in draws)
    y, x = np.indices((_PIXELS, _PIXELS), np.float32) - (_PIXELS - 1) / 2
    x, y = (
        jnp.sign(side) * jnp.exp(_LOG_ZOOM * zoom + _LOG_ASPECT * aspect) * x,
        jnp.exp(_LOG_ZOOM * zoom) * y,
    )
    cos, sin = jnp.cos(_TURN * turn), jnp.sin(_TURN * turn)
    places = [sin * x + cos * y + _SHIFT_PIXELS * down, cos * x - sin * y + _SHIFT_PIXELS * right]
    centred = [each + (CROP_PIXELS - 1) / 2 for each in places]

    def sampled(channel: Array) -> Array:
        return jax.scipy.ndimage.map_coordinates(channel, centred, order=1, mode="nearest")

    return jax.vmap(sampled, -1)(crop / 255)


def _blurred(pixels: Array, width: Array) -> Array:
    offsets = np.subtract.outer(*[np.arange(_PIXELS, dtype=np.float32)] * 2)
    weights = jax.nn.softmax(jnp.maximum(-0.5 * (offsets / (width + 0.2)) ** 2, -30))  # spares denormals
    for _ in range(2):
        pixels = (pixels.reshape(-1, _PIXELS) @ weights.T).reshape(pixels.shape).swapaxes(1, 2)
    return pixels


def _folded(maps: Array, side: int) -> Array:
    """Each square of `side` by `side` places becomes one, with all of their channels."""
    batch, rows, columns, channels = maps.shape
    squares = maps.reshape(batch, rows // side, side, columns // side, side, channels)
    return squares.swapaxes(2, 3).reshape(batch, rows // side, columns // side, -1)
