"""Small tools for finding stretches in a long signal."""

import numpy as np

__all__ = ["moving_mean", "spans", "spread", "thinned"]


def spans(mask: np.ndarray) -> list[tuple[int, int]]:
    """The start and stop of each run of true values."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def moving_mean(values: np.ndarray, size: int) -> np.ndarray:
    """The mean of the `size` rows around each row. Near the ends, the window stops moving rather than shrink."""
    size = min(size, len(values))
    sums = np.cumsum(values, axis=0, dtype=np.float64)
    means = (sums[size - 1 :] - np.concatenate([np.zeros_like(sums[:1]), sums[:-size]])) / size
    return np.pad(means, [(size // 2, (size - 1) // 2)] + [(0, 0)] * (values.ndim - 1), "edge")


def spread(count: int, most: int) -> list[int]:
    """All numbers below `count`, or `most` of them, evenly spaced."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int).tolist()


def thinned(rows: np.ndarray, most: int) -> np.ndarray:
    return rows if len(rows) <= most else rows[spread(len(rows), most)]
