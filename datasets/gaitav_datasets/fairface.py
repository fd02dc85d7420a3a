"""FairFace's photos, from the user's copy."""

from gaitav.io import fairface
from gaitav_datasets.listed import ListedBuilder

__all__ = ["Fairface"]


class Fairface(ListedBuilder):
    CREDIT = fairface.CREDIT
    FACTS = ("origin",)
    _read = staticmethod(fairface.read_fairface)
