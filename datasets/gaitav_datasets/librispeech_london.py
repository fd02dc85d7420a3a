"""Real voices paired with other people's real faces."""

from gaitav.io.librispeech_london import NOISE_FILES, ROOM_FILES, list_librispeech_london
from gaitav_datasets.audio_visual import FolderBuilder

__all__ = ["LibrispeechLondon"]


class LibrispeechLondon(FolderBuilder):
    DESCRIPTION = (
        "LibriSpeech voices with London Set faces. The pairs are artificial, "
        "which makes the modalities' errors independent and flatters fusion"
    )
    _list = staticmethod(list_librispeech_london)
    SOUNDS = (("noise_files", NOISE_FILES), ("room_files", ROOM_FILES))
