"""BANCA's English part, from a licensed user's copy."""

from gaitav.io.banca import list_banca
from gaitav_datasets.audio_visual import FolderBuilder

__all__ = ["Banca"]


class Banca(FolderBuilder):
    DESCRIPTION = "BANCA, English part, with the paper's sessions and subjects drawn at random"
    _list = staticmethod(list_banca)
