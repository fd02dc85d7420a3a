"""The frame grid that all speech features share, and the loop that walks over it."""

import dataclasses
import functools
import inspect
import math
from collections.abc import Callable
from typing import Any, TypeVar, cast

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float, Int, Shaped

from gaitav.errors import GaitavError

__all__ = [
    "DEFAULT_FRAMING",
    "Framing",
    "Length",
    "Rate",
    "Waveform",
    "check_finite",
    "check_waveform",
    "compiled",
    "map_blocks",
    "map_frames",
    "matmul",
    "to_float",
    "unit_scale",
    "valid_samples",
    "windows",
]

Waveform = Shaped[ArrayLike, "*samples"]
Length = Int[ArrayLike, ""] | None
Rate = int | float | np.integer
Function = TypeVar("Function", bound=Callable[..., Any])

# A CPU wants a block's spectra to stay in its cache; an accelerator wants few, large kernels.
_CPU_BLOCK_FRAMES = 64
_ACCELERATOR_BLOCK_FRAMES = 4096


@dataclasses.dataclass(frozen=True)
class Framing:
    """Frames of `duration` seconds, one every `shift` seconds.

    As in Kaldi and HTK, both are rounded down to whole samples, the first frame starts at the
    first sample, and only frames that lie wholly inside the clip count.

    >>> Framing().count(16000, 16000)
    98
    """

    duration: float = 0.025
    shift: float = 0.010

    def samples(self, sample_rate: Rate) -> tuple[int, int]:
        """A frame's size and the shift, in samples."""
        if not 1000 <= sample_rate <= 768_000:
            raise GaitavError(f"sample_rate is {sample_rate}: it must be in Hz, from 1,000 to 768,000")
        size, hop = (math.floor(seconds * sample_rate + 1e-6) for seconds in (self.duration, self.shift))
        if size < 2 or hop < 1 or max(self.duration, self.shift) > 1:
            raise GaitavError(f"{self}: duration and shift are in seconds, from a few samples up to 1")
        return size, hop

    def count(self, length: Any, sample_rate: Rate) -> Any:
        """The number of frames in `length` samples: an integer, or an array of them, traced or not."""
        size, hop = self.samples(sample_rate)
        return (length >= size) * ((length - size) // hop + 1)

    def times(self, num_frames: int, sample_rate: Rate) -> Float[Array, " frames"]:
        """Each frame's centre, in seconds."""
        size, hop = self.samples(sample_rate)
        return (jnp.arange(num_frames, dtype=jnp.float32) + size / 2 / hop) * float(hop / sample_rate)


DEFAULT_FRAMING = Framing()


def compiled(function: Function) -> Function:
    """`jax.jit`, with everything static but the first argument and `length`. It checks a `waveform`'s values."""
    first, *others = inspect.signature(function).parameters
    jitted = jax.jit(function, static_argnames=[name for name in others if name != "length"])

    @functools.wraps(function)
    def checked(waveform: Any, *args: Any, **kwargs: Any) -> Any:
        check_waveform(waveform)
        length = kwargs.get("length")
        # Traced values cannot be looked at. There, NaN comes out in the frames that it touches.
        if not isinstance(waveform, jax.core.Tracer) and not isinstance(length, jax.core.Tracer):
            check_finite(np.asarray(waveform)[:length])
        return jitted(waveform, *args, **kwargs)

    return cast(Function, checked if first == "waveform" else jitted)


def matmul(constant: np.ndarray, values: Array) -> Array:
    """`constant @ values` in full float32, which TPUs and recent GPUs do not use unless asked."""
    return jnp.matmul(constant.astype(np.float32), values, precision="highest")


def check_waveform(waveform: Any, name: str = "waveform") -> None:
    """Refuses all but one channel of floats or of 16- or 32-bit PCM."""
    if getattr(waveform, "ndim", None) != 1:
        found = f"has shape {waveform.shape}" if hasattr(waveform, "shape") else "is not an array"
        raise GaitavError(
            f"{name} {found}: it must be a one-dimensional array. "
            "Mix channels down first; for many clips use jax.vmap or gaitav.audio.extract"
        )
    if not (jnp.issubdtype(waveform.dtype, jnp.floating) or waveform.dtype in (np.int16, np.int32)):
        raise GaitavError(f"{name} holds {waveform.dtype}: it must hold floats, int16 or int32")


def check_finite(samples: np.ndarray, name: str = "the waveform") -> None:
    # Two passes without a copy, which an hour of sound would feel.
    if not np.isfinite([samples.min(initial=0), samples.max(initial=0)]).all():
        raise GaitavError(f"{name} holds NaN or infinite samples")


def unit_scale(dtype: Any) -> float:
    """The factor that brings full scale to 1. Integers are PCM."""
    return -1 / np.iinfo(dtype).min if jnp.issubdtype(dtype, jnp.integer) else 1.0


def to_float(samples: Array) -> Array:
    return samples.astype(jnp.float32) * unit_scale(samples.dtype)


def valid_samples(waveform: Any, length: Length) -> Any:
    """Checks a waveform, and returns how many of its samples are not padding."""
    check_waveform(waveform)
    return len(waveform) if length is None else jnp.minimum(length, len(waveform))


def windows(signal: Array, starts: Int[Array, " count"], size: int) -> Shaped[Array, "count size"]:
    """`signal[start : start + size]` for each start. One that would overrun is moved back."""
    return jax.vmap(lambda start: jax.lax.dynamic_slice(signal, (start,), (size,)))(starts)


def map_blocks(
    analyse: Callable[[Array, int], Any], waveform: Any, sample_rate: Rate, framing: Framing, length: Length
) -> Any:
    """Joins `analyse(first_frame, num_frames)` over blocks of frames, so that memory stays bounded.

    Frames past `length` are zero. Blocks of nothing but padding are skipped, which makes padding
    nearly free (outside `vmap`, which runs both sides of a condition).
    """
    valid = framing.count(valid_samples(waveform, length), sample_rate)
    total = framing.count(len(waveform), sample_rate)
    block = _CPU_BLOCK_FRAMES if jax.default_backend() == "cpu" else _ACCELERATOR_BLOCK_FRAMES
    block = max(1, min(block, total))

    @jax.jit  # Traced once, for its shapes and for the loop.
    def analyse_block(first: Array) -> Any:
        inside = first + jnp.arange(block) < valid
        return jax.tree.map(lambda values: jnp.where(inside[:, None], values, 0), analyse(first, block))

    firsts = block * jnp.arange(math.ceil(total / block), dtype=jnp.int32)
    shapes = analyse_block.eval_shape(jax.ShapeDtypeStruct((), jnp.int32))
    blank = functools.partial(jax.tree.map, lambda like: jnp.zeros(like.shape, like.dtype), shapes)
    blocks = jax.lax.map(
        lambda first: jax.lax.cond(first < valid, lambda: analyse_block(first), blank), firsts
    )
    return jax.tree.map(lambda values: values.reshape(-1, values.shape[-1])[:total], blocks)


def map_frames(
    analyse: Callable[[Array], Any], waveform: Any, sample_rate: Rate, framing: Framing, length: Length
) -> Any:
    """Applies `analyse`, from (frames, samples) to (frames, values), to all frames of a waveform."""
    size, hop = framing.samples(sample_rate)

    def analyse_block(first: Array, count: int) -> Any:
        signal = waveform if len(waveform) >= size else jnp.zeros(size, jnp.float32)
        return analyse(to_float(windows(signal, (first + jnp.arange(count)) * hop, size)))

    return map_blocks(analyse_block, waveform, sample_rate, framing, length)
