"""Draws the README's picture from the cards of the ready-made face and voice models.

python -m benchmarks.readme_figure docs/accuracy_by_age.png
"""

import sys

import numpy as np
from matplotlib.figure import Figure

import gaitav
from gaitav.io.recordings import AGE_BANDS

PANELS = {
    "Face (FairFace)": ["fairface"],
    "Voice (Common Voice, speechocean762)": ["common_voice", "speechocean762"],
}
COLOURS = {"female": "#E69F00", "male": "#0072B2"}


def accuracy(expected: dict, corpora: list[str], group: str) -> float:
    """Over the corpora's test subjects together."""
    listed = [each for name in corpora if (each := expected[name]["gender"]["errors"].get(group))]
    return (
        1 - np.average([each["mean"] for each in listed], weights=[each["subjects"] for each in listed])
        if listed
        else np.nan
    )


if __name__ == "__main__":
    expected, figure = gaitav.load().card["expected"], Figure((8, 2.6), layout="constrained")
    for axes, (title, corpora) in zip(figure.subplots(1, 2, sharey=True), PANELS.items(), strict=True):
        for gender, colour in COLOURS.items():
            values = [accuracy(expected, corpora, f"{gender}, aged {band}") for band in AGE_BANDS]
            axes.plot(AGE_BANDS, values, "o-", color=colour, label=gender)
        axes.axhline(0.5, color="grey", linestyle=":", label="chance")
        axes.set(title=title, xlabel="Age of the test subjects, years", ylim=(0, 1.04))
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set_ylabel("Gender accuracy")
    figure.axes[0].legend(frameon=False, ncols=3, loc="lower center")
    figure.savefig(sys.argv[1], dpi=110)
