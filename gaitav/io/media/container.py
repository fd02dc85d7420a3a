"""Opens a sound or video file with FFmpeg, through PyAV, and walks its packets."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition, Stream

from gaitav.errors import GaitavError
from gaitav.io.limits import FilePath, check_seconds, first_line, local_file
from gaitav.io.media.truncation import cut_short, stated_seconds

__all__ = ["open_container", "packets", "select_track", "track_kinds"]

# Self-contained formats only: playlists and scripts (HLS, DASH, concat, SDP) open other files and hosts.
_FORMATS = (
    "aac,ac3,aiff,amr,au,caf,flac,mp3,nistsphere,ogg,w64,wav,wv,"
    "asf,avi,dv,flv,matroska,mov,mpeg,mpegts,mpegvideo"
)
# Before version 19, PyAV fails on tags that are not UTF-8 unless told otherwise. Since then it has no such option.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
_SLACK_SECONDS = 0.2


@contextmanager
def open_container(path: FilePath) -> Iterator[InputContainer]:
    """The open file. Whatever is raised, here or in the body, comes out as a `GaitavError`."""
    options = {"protocol_whitelist": "file", "format_whitelist": _FORMATS}
    problem = "corrupt, truncated, or not a sound or video file"
    try:
        file = local_file(path)
        if cut_short(file):
            raise GaitavError(f"{path}: truncated: the file ends before its header says")
        with av.open(f"file:{file}", container_options=options, **_ANY_TAGS) as container:
            problem = "the recording is corrupt or truncated"
            yield container
    except GaitavError:
        raise
    except PermissionError as error:
        raise GaitavError(f"{path}: permission denied") from error
    except Exception as error:  # PyAV raises more than FFmpeg's errors.
        raise GaitavError(f"{path}: {problem} ({first_line(error)})") from error


def track_kinds(path: FilePath) -> frozenset[str]:
    """Which of "audio" and "video" a sound or video file holds. Cover art is not video."""
    with open_container(path) as container:
        return frozenset(kind for kind in ("audio", "video") if _tracks(container, kind))


def select_track(path: FilePath, container: InputContainer, kind: str, max_seconds: float) -> Stream:
    """The default track of a kind, or else the first, if the header says that it is short enough."""
    tracks = _tracks(container, kind)
    if not tracks:
        raise GaitavError(f"{path}: the file has no {kind} track")
    decodable = [track for track in tracks if track.codec_context is not None]
    if not decodable:
        raise GaitavError(f"{path}: the {kind} track is corrupt, or in a codec that FFmpeg lacks")
    check_seconds(path, (container.duration or 0) / av.time_base, max_seconds)
    return max(decodable, key=lambda track: Disposition.default in track.disposition)


def packets(path: FilePath, container: InputContainer, track: Stream) -> Iterator[av.Packet]:
    """A track's packets in file order. Whoever takes them all learns if the file is truncated."""
    seconds = 0.0
    # A WAV file written to a pipe has no length, so FFmpeg flags its last packet. `cut_short` covers WAV.
    flags_count = container.format.name != "wav"
    for packet in container.demux():
        if packet.is_corrupt and flags_count:
            raise GaitavError(f"{path}: the recording is corrupt or truncated (a packet is incomplete)")
        if packet.pts is not None and packet.time_base:
            tick = float(packet.time_base)
            seconds = max(seconds, packet.pts * tick + (packet.duration * tick if packet.duration else 1.0))
        if packet.size and packet.stream_index == track.index:
            yield packet
    if seconds < stated_seconds(container) - _SLACK_SECONDS:
        raise GaitavError(f"{path}: truncated: it holds {seconds:.2f} of {stated_seconds(container):.2f} s")


def _tracks(container: InputContainer, kind: str) -> list[Stream]:
    return [s for s in container.streams if s.type == kind and Disposition.attached_pic not in s.disposition]
