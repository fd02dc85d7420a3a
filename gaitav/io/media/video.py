"""Frames spread over a video."""

import contextlib
from collections import deque
from collections.abc import Iterator
from itertools import chain
from typing import cast

import av
import numpy as np
from jaxtyping import UInt8

from gaitav.errors import GaitavError
from gaitav.io.limits import MAX_PIXELS, MAX_SECONDS, FilePath, check_pixels
from gaitav.io.media.container import open_container, packets, select_track
from gaitav.io.media.image import NotAnImageError, is_heif, read_image

__all__ = ["read_frames", "read_pictures"]


def read_frames(
    path: FilePath, count: int = 5, *, max_seconds: float = MAX_SECONDS
) -> UInt8[np.ndarray, "frames height width 3"]:
    """The middle frames of `count` equal parts of a video, or all of its frames if it has fewer.

    Frames are RGB as a player shows them: upright, with square pixels. Only the stretch from each chosen
    frame back to its key frame is decoded.
    """
    if count < 1:
        raise GaitavError(f"count must be at least 1, not {count}")
    if is_heif(path):
        raise GaitavError(f"{path}: it is a photo, not a video")
    with open_container(path) as container:
        track = select_track(path, container, "video", max_seconds)
        width, height = _display_size(cast(av.VideoStream, track))
        check_pixels(path, width, height)
        index = [(p.pts, p.is_keyframe, p.is_discard) for p in packets(path, container, track)]
    plan = _plan(index, count)
    # Read again rather than seek: seeking is inexact in MPEG streams and in files without an index.
    with open_container(path) as container:
        track = cast(av.VideoStream, select_track(path, container, "video", max_seconds))
        track.codec_context.options = {"max_pixels": str(MAX_PIXELS)}
        frames = [_upright(f, width, height) for f in _decode(track, packets(path, container, track), plan)]
    if not frames:
        raise GaitavError(f"{path}: the video track holds no frame that can be decoded")
    return np.stack(frames)


def read_pictures(path: FilePath, count: int = 5) -> list[UInt8[np.ndarray, "height width 3"]]:
    """A photo, or `count` frames spread over a video."""
    with contextlib.suppress(NotAnImageError):
        return [read_image(path)]
    return list(read_frames(path, count))


def _plan(index: list[tuple[int | None, bool, bool]], count: int) -> deque[tuple[int, int]]:
    """For each chosen frame, the number of the packet to decode from, and its time stamp."""
    times = sorted(time for time, _, hidden in index if time is not None and not hidden)
    keys = [(number, time) for number, (time, key, _) in enumerate(index) if key and time is not None]
    if count >= len(times):  # Takes every frame, even where time stamps repeat or go back.
        return deque((0, times[0]) for _ in times)
    chosen = (times[(2 * part + 1) * len(times) // (2 * count)] for part in range(count))
    return deque((max((n for n, time in keys if time <= target), default=0), target) for target in chosen)


def _decode(
    track: av.VideoStream, source: Iterator[av.Packet], plan: deque[tuple[int, int]]
) -> Iterator[av.VideoFrame]:
    skipped = False
    for number, packet in enumerate(chain(source, [None])):
        if not plan:
            return
        if number < plan[0][0]:
            skipped = True
            continue
        if skipped and track.codec_context.is_open:
            track.codec_context.flush_buffers()
        skipped = False
        for frame in track.decode(packet):
            if plan and frame.pts is not None and frame.pts >= plan[0][1]:
                plan.popleft()
                yield frame


def _display_size(track: av.VideoStream) -> tuple[int, int]:
    codec = track.codec_context
    return round(codec.width * (track.sample_aspect_ratio or 1)), codec.height


def _upright(frame: av.VideoFrame, width: int, height: int) -> np.ndarray:
    pixels = frame.to_ndarray(format="rgb24", width=width, height=height)
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return pixels
    # The matrix shows the stored pixel (x, y) at (ax + cy, bx + dy); it may mirror as well as turn.
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    if abs(b) > abs(a):
        pixels, a, d = pixels.swapaxes(0, 1), c, b
    return pixels[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1]
