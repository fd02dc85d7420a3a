"""The walks of a file that are trained on or judged."""

import numpy as np

from gaitav.gait.bouts import walking_bouts
from gaitav.io.inertial import Motion, Stretch
from gaitav.io.recordings import SAMPLE_RATE
from gaitav.spans import spread

__all__ = ["chosen_walks"]

_LONGEST = 30 * SAMPLE_RATE
_MOST = 40


def chosen_walks(motion: Motion) -> list[Stretch]:
    """The walking bouts in pieces of up to 30 s, so that each has one posture; of more than 40, an even sample."""
    pieces = []
    for start, signal in walking_bouts(motion.stretches):
        for piece in np.array_split(signal, -(-len(signal) // _LONGEST)):
            pieces.append(Stretch(start, piece))
            start += len(piece) / SAMPLE_RATE
    # Copies, so that a day's signal can be freed.
    return [pieces[n]._replace(signal=pieces[n].signal.copy()) for n in spread(len(pieces), _MOST)]
