"""Common Voice's clips, from the user's copy."""

from gaitav.io import common_voice
from gaitav_datasets.listed import ListedBuilder

__all__ = ["CommonVoice"]


class CommonVoice(ListedBuilder):
    CREDIT = common_voice.CREDIT
    FACTS = ("language",)
    _read = staticmethod(common_voice.read_common_voice)
