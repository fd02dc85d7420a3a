"""Sound, photos and video from local files. Every fault in a file is a `GaitavError` that names it."""

from gaitav.io.media.audio import audio_format, read_audio
from gaitav.io.media.container import track_kinds
from gaitav.io.media.image import is_image, read_image
from gaitav.io.media.video import read_frames, read_pictures

__all__ = [
    "audio_format",
    "is_image",
    "read_audio",
    "read_frames",
    "read_image",
    "read_pictures",
    "track_kinds",
]
