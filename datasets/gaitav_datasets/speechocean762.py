"""speechocean762's clips, from the user's copy."""

from gaitav.io import speechocean762
from gaitav_datasets.listed import ListedBuilder

__all__ = ["Speechocean762"]


class Speechocean762(ListedBuilder):
    CREDIT = speechocean762.CREDIT
    FACTS = ("language",)
    _read = staticmethod(speechocean762.read_speechocean762)
