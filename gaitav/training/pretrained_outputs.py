"""What a network keeps of the one that it starts from, when their targets differ."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from flax import traverse_util

from gaitav.targets import Target
from gaitav.training.heads import head_width, split_logits

__all__ = ["inherited_edges", "inherited_outputs", "with_outputs"]


def inherited_outputs(theirs: Sequence[Target], heads: Sequence[Target]) -> np.ndarray:
    """For each logit of `heads`, its place among those of the start's heads, or -1."""
    places = np.arange(sum(map(head_width, theirs)))[None]
    known = dict(zip(theirs, split_logits(theirs, places), strict=True))
    return np.hstack([known.get(head, np.full((1, head_width(head)), -1)) for head in heads])[0]


def with_outputs(variables: Any, columns: np.ndarray, is_output: Callable[[Sequence[str]], bool]) -> Any:
    """The variables, with output layers of these `inherited_outputs`. New ones are zeros."""
    flat = traverse_util.flatten_dict(variables)
    for path, leaf in flat.items():
        if path[0] == "params" and is_output(path[1:]):
            flat[path] = np.pad(leaf, [(0, 0)] * (leaf.ndim - 1) + [(0, 1)])[..., columns]
    return traverse_util.unflatten_dict(flat)


def inherited_edges(
    theirs: Sequence[Target], settings: Mapping[str, Any], number: Target, values: np.ndarray
) -> np.ndarray | None:
    """The edges of the start's bands for this number, if it has any and they still span the training `values`."""
    if number not in theirs:
        return None
    edges = settings[f"target_{theirs.index(number)}"]
    return None if ((values < edges[0]) | (values > edges[-1])).any() else edges
