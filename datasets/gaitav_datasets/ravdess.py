"""RAVDESS, from the official folders of video, audio or both."""

from gaitav.io.ravdess import list_ravdess
from gaitav_datasets.audio_visual import FolderBuilder

__all__ = ["Ravdess"]


class Ravdess(FolderBuilder):
    DESCRIPTION = "RAVDESS acted speech (Livingstone and Russo 2018), with its two statements as the sessions"
    _list = staticmethod(list_ravdess)
