"""Sound files and the sound of videos."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, groupby, pairwise
from typing import cast

import av
import numpy as np
from jaxtyping import Float32

from gaitav.errors import GaitavError
from gaitav.io.limits import MAX_SECONDS, FilePath, check_seconds
from gaitav.io.media.container import open_container, packets, select_track

__all__ = ["audio_format", "read_audio"]

_BLOCK = 2**16
_SLACK_SECONDS = 0.1  # More than a codec's start-up delay.
_SILENT_POWER = 1e-2  # Of the loudest channel's: 20 dB below it.


def read_audio(
    path: FilePath, sample_rate: int = 16000, *, max_seconds: float = MAX_SECONDS
) -> Float32[np.ndarray, " samples"]:
    """A sound file, or a video's sound, as one channel at `sample_rate`, with full scale at 1.

    Channels are averaged, leaving out silent ones and turning round any that are wired in opposite phase.
    """
    if sample_rate <= 0:
        raise GaitavError(f"sample_rate must be positive, not {sample_rate}")
    blocks, length = [], 0
    with open_container(path) as container:
        track = cast(av.AudioStream, select_track(path, container, "audio", max_seconds))
        # All channels are held until they are mixed, so past two they share the limit.
        max_seconds /= max(track.codec_context.channels / 2, 1)
        check_seconds(path, (container.duration or 0) / av.time_base, max_seconds)
        if track.codec_context.name == "flac":
            track.codec_context.options = {"err_detect": "crccheck+explode"}
        frames = chain.from_iterable(map(track.decode, chain(packets(path, container, track), [None])))
        for block in _resample(frames, sample_rate):
            length += block.shape[1]
            check_seconds(path, length / sample_rate, max_seconds)  # A header may understate the length.
            if not np.isfinite(block).all():
                raise GaitavError(f"{path}: the recording is corrupt (samples are NaN or infinite)")
            blocks.append(block)
        if container.format.name in ("flac", "ogg"):  # Their readers skip a damaged stretch in silence.
            lost = (container.duration or 0) / av.time_base - length / sample_rate
            if lost > _SLACK_SECONDS:
                raise GaitavError(f"{path}: the recording is corrupt ({lost:.2f} s cannot be decoded)")
    if not length:
        raise GaitavError(f"{path}: the audio track holds no samples")
    runs = groupby(blocks, key=len)
    return np.concatenate([mono for _, run in runs for mono in _mix(list(run))])


def audio_format(path: FilePath) -> tuple[str, int, int]:
    """The codec, sample rate and number of channels of the track that `read_audio` takes."""
    with open_container(path) as container:
        codec = cast(av.AudioStream, select_track(path, container, "audio", MAX_SECONDS)).codec_context
        return codec.name, codec.sample_rate, codec.channels


def _resample(frames: Iterable[av.AudioFrame], sample_rate: int) -> Iterator[np.ndarray]:
    """Blocks of (channels, samples). Joined files change rate or layout midway; a resampler cannot."""

    def convert(resampler: av.AudioResampler, frame: av.AudioFrame | None) -> list[np.ndarray]:
        return [each.to_ndarray().reshape(each.samples, -1).T.copy() for each in resampler.resample(frame)]

    with ThreadPoolExecutor(1) as pool:  # It converts one block while the next is decoded.
        for _, run in groupby(frames, key=lambda frame: (frame.rate, frame.layout.name, frame.format.name)):
            resampler = av.AudioResampler("flt", rate=sample_rate)
            converting = (pool.submit(convert, resampler, each) for each in chain(_joined(run), [None]))
            for earlier, _ in pairwise(chain(converting, [None])):
                yield from earlier.result() if earlier else ()


def _joined(frames: Iterable[av.AudioFrame]) -> Iterator[av.AudioFrame]:
    """Long frames, since a codec's short ones cost more to hand to the resampler than to resample."""
    waiting = av.AudioFifo()
    for frame in frames:
        frame.pts = None  # Else it refuses a gap in the timestamps.
        waiting.write(frame)
        if waiting.samples >= _BLOCK:
            yield cast(av.AudioFrame, waiting.read())
    if rest := waiting.read():
        yield rest


def _mix(blocks: list[np.ndarray]) -> list[np.ndarray]:
    if len(blocks[0]) == 1:
        return [block[0] for block in blocks]
    covariance = np.sum([block.shape[1] * np.cov(block, bias=True) for block in blocks], axis=0)
    power = covariance.diagonal()
    loudest = power.argmax()
    live = power >= _SILENT_POWER * power[loudest]
    opposed = covariance[loudest] < -0.5 * np.sqrt(power * power[loudest])
    weights = (np.where(opposed, -1, 1) * live / live.sum()).astype(np.float32)
    return [weights @ block for block in blocks]
