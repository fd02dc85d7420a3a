"""Tells a cut-off recording from a whole one. FFmpeg reads most of them to their end without complaint."""

from pathlib import Path

import av
from av.container import InputContainer

__all__ = ["cut_short", "ends_inside_box", "stated_seconds"]

# The other formats' lengths are FFmpeg's guess from the bit rate or the file's size.
_STATING_FORMATS = {"aiff", "au", "flac", "matroska", "mov"}
_OPEN_ENDED_RIFF = 0x7FFF0000  # Programs that write to a pipe put a size this large in the header.
_RIFF_SLACK = 256  # Some writers count the header twice.
_OGG_PAGE_LIMIT = 2**16


def stated_seconds(container: InputContainer) -> float:
    """The length that the file's header states, or 0."""
    name = container.format.name.split(",")[0]
    # An MP3 states its length and its encoder's delay in the same optional header.
    stated = name in _STATING_FORMATS or (name == "mp3" and container.start_time)
    return (container.duration or 0) / av.time_base if stated else 0.0


def cut_short(file: Path) -> bool:
    """Whether a WAV or AVI file has fewer bytes than its header says, or an Ogg file stops inside a page."""
    size = file.stat().st_size
    with file.open("rb") as stream:
        head = stream.read(8)
        if head.startswith(b"RIFF"):
            return size + _RIFF_SLACK < int.from_bytes(head[4:], "little") < _OPEN_ENDED_RIFF
        if head.startswith(b"OggS"):
            stream.seek(max(size - _OGG_PAGE_LIMIT, 0))
            page = stream.read().rpartition(b"OggS\0")[2]
            # 21 more bytes of header, a count of segments, their sizes, and the segments.
            return len(page) < 22 or len(page) < 22 + page[21] + sum(page[22 : 22 + page[21]])
    return False


def ends_inside_box(file: Path) -> bool:
    """Whether a HEIF file stops inside its box of pictures. Phones may append bytes of their own after the boxes."""
    end, size = 0, file.stat().st_size
    with file.open("rb") as stream:
        while head := stream.read(16):
            length = int.from_bytes(head[8:] if head[:4] == b"\0\0\0\1" else head[:4])
            end += length
            if end > size or length < 8:  # A length of 0 means "to the end".
                return end > size and head[4:8] == b"mdat"
            stream.seek(end)
    return False
