"""The mean stride of each class, and how much a system's answers rest on the differences between them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from gaitav.gait.strides import CHANNELS, PHASES, Stride, shifted_walks
from gaitav.methods.base import System
from gaitav.targets import Target

__all__ = ["PARTS", "REGIONS", "Group", "Judge", "groups_of", "mean_strides", "measure_reliance"]

PARTS = 10
_FEWEST = 5  # subjects of a group; the mean of fewer shows those very people
_MOST_GROUPS = 6
_STRIDES = 2.3  # of a walk are judged: a little over the two that stride variability needs
_CERTAIN = 1e-7  # nearer to 0 or 1 than this, a probability in float32 is only rounding


def _regions() -> np.ndarray:
    """Each channel, then each part of the stride. The parts fade into each other, or a model would see edges."""
    distance = np.abs((np.subtract.outer((np.arange(PARTS) + 0.5) / PARTS, PHASES) + 0.5) % 1 - 0.5)
    parts = np.cos(np.pi / 2 * np.minimum(distance * PARTS, 1)) ** 2
    by_channel = np.eye(len(CHANNELS))[:, None].repeat(len(PHASES), axis=1)
    return np.concatenate([by_channel, parts[:, :, None].repeat(len(CHANNELS), axis=2)])


REGIONS = _regions()


class Group(NamedTuple):
    name: str
    place: int  # of its class; for a number, 0 for the lower third and 1 for the upper
    strides: Mapping[str, Stride]  # by subject


class Judge(NamedTuple):
    system: Callable[[], System]
    tested: frozenset[str]  # the subjects that it never met


def groups_of(target: Target, values: Mapping[str, float], strides: Mapping[str, Stride]) -> list[Group]:
    """The six largest classes, or a number's lower and upper third. There are none unless two have five subjects."""
    ids = np.array([id for id in strides if not np.isnan(values.get(id, np.nan))])
    known = np.array([values[id] for id in ids])
    if target.classes or not len(ids):
        members = {name: known == place for place, name in enumerate(target.classes)}
    else:
        low, high = np.quantile(known, [1 / 3, 2 / 3], method="nearest")
        upper = (known >= high) & (known > low)
        members = {f"up to {low:g}": known <= low, f"from {known[upper].min(initial=known.max()):g}": upper}
    groups = [
        Group(name, place, {id: strides[id] for id in ids[inside].tolist()})
        for place, (name, inside) in enumerate(members.items())
        if inside.sum() >= _FEWEST
    ]
    largest = sorted(groups, key=lambda group: -len(group.strides))[:_MOST_GROUPS]
    return sorted(largest, key=lambda group: group.place) if len(groups) > 1 else []


def mean_strides(groups: Sequence[Group]) -> dict[str, Any]:
    """By group, the mean and the standard deviation over its subjects, for each channel that two of them have."""
    summaries = {}
    for group in groups:
        curves = _curves(group.strides.values())
        had = {name: n for n, name in enumerate(CHANNELS) if curves[:, 0, n].count() > 1}
        summaries[group.name] = {"subjects": len(curves)} | {
            figure: {name: np.asarray(values[:, n]).round(4).tolist() for name, n in had.items()}
            for figure, values in {"mean": curves.mean(axis=0), "std": curves.std(axis=0, ddof=1)}.items()
        }
    return summaries


def measure_reliance(
    target: Target, groups: Sequence[Group], judges: Sequence[Judge], walks: int, shortest: int = 1
) -> dict[str, Any] | None:
    """What an answer loses when one channel, or one part of the stride, no longer differs between the groups.

    A group's test subjects are dealt into as many teams as there are walks to judge. One walk of each team is moved,
    in that region alone, by the mean stride of all groups less its team's. That leaves most of what is personal in
    place, so a few walks are enough; and as teams share nobody, the standard error covers the noise in their means.
    Test subjects give the move, so a difference that holds only in training scores zero on average.

    Args:
      judges: each split's system. The walks are dealt out among them.
      walks: to judge, of all groups together. Each takes 17 answers.
      shortest: the samples that a system needs.

    Returns:
      By channel and by part, the mean loss with its standard error over the walks; groups weigh the same. The loss is
      the fall in the true class's log-odds, or the move of a number towards the other third. None if the systems
      answer fewer than two walks of some group.
    """
    centre = np.ma.stack([_curves(group.strides.values()).mean(axis=0) for group in groups]).mean(axis=0)
    losses = []
    for group in groups:
        found = [np.zeros((0, len(REGIONS)))]
        for number, teams in _teams(group, judges, max(walks // len(groups), 2)).items():
            moves = [(team[0], (centre - _curves(team).mean(axis=0)).filled(0)) for team in teams]
            found.append(_losses(judges[number], target, group.place, moves, shortest))
        losses.append(np.concatenate(found))
    if min(map(len, losses)) < 2:
        return None
    figures = {
        "mean": np.mean([each.mean(axis=0) for each in losses], axis=0),
        "error": np.sqrt(sum(each.var(axis=0, ddof=1) / len(each) for each in losses)) / len(losses),
    }
    regions = {"channels": slice(len(CHANNELS)), "parts": slice(len(CHANNELS), None)}
    return {"walks": sum(map(len, losses))} | {
        kind: {name: values[region].round(4).tolist() for name, values in figures.items()}
        for kind, region in regions.items()
    }


def _curves(strides: Iterable[Stride]) -> np.ma.MaskedArray:
    return np.ma.masked_invalid([stride.curves for stride in strides])


def _teams(group: Group, judges: Sequence[Judge], count: int) -> dict[int, list[list[Stride]]]:
    """By judge, teams of the subjects that it never met. Nobody is in two."""
    own: dict[int, list[Stride]] = {}
    for id, stride in group.strides.items():
        if able := [number for number, judge in enumerate(judges) if id in judge.tested]:
            own.setdefault(min(able, key=lambda number: len(own.get(number, ()))), []).append(stride)
    teams = {}
    for turn, (number, strides) in enumerate(sorted(own.items(), key=lambda item: len(item[1]))):
        if share := min(count // (len(own) - turn), len(strides)):
            teams[number], count = [strides[first::share] for first in range(share)], count - share
    return teams


def _losses(
    judge: Judge, target: Target, place: int, moves: Sequence[tuple[Stride, np.ndarray]], shortest: int
) -> np.ndarray:
    """A row for each walk that is answered throughout, and a column for each region in which it is moved."""
    regions = np.concatenate([np.zeros_like(REGIONS[:1]), REGIONS])
    inputs: list[list[np.ndarray]] = []
    for stride, move in moves:
        samples = max(shortest, int(np.sum(stride.phase < stride.phase[0] + _STRIDES)))
        inputs += ([walk] for walk in shifted_walks(stride, regions * move[None], samples))
    answers = judge.system().answer(inputs)[target.name].reshape(len(moves), len(regions), -1)
    if target.classes:
        right = answers[..., place].clip(_CERTAIN, 1 - _CERTAIN)
        merit = np.log(right / (1 - right))
    else:
        merit = answers[..., 0] * (1 if place else -1)
    return (merit[:, :1] - merit[:, 1:])[np.isfinite(merit).all(axis=1)]
