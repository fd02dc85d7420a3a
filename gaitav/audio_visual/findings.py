"""The paper's findings, each as comparisons of mean file accuracy that a run can check."""

from collections.abc import Callable, Iterable, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

from gaitav.audio_visual.systems import Fusion, fusions
from gaitav.io.audio_visual_files import CONDITIONS

__all__ = ["BEST_FUSION", "PAPER_PAIRS", "PLP", "check_findings"]

PLP = "plp19_delta"
PAPER_PAIRS = [
    f for f in fusions(["f0", PLP, "eigenfaces", "fisherfaces"]) if f.rule == "sum" and not f.tuned
]

_CLEAN, _NOISY = CONDITIONS[:1], CONDITIONS[1:]
_CEPSTRA = (PLP, "mfcc19_delta", "lpcc19_delta")
BEST_FUSION = Fusion(PLP, "fisherfaces", tuned=True).name
_FACES = ("eigenfaces", "fisherfaces")
_ROUNDING = 1e-9

Scores = Mapping[str, Any]
Differences = dict[str, float]  # in points, by what was compared


class _Finding(NamedTuple):
    claim: str
    differences: Callable[[Scores], Differences]
    agrees: Callable[[float], bool] = lambda points: points > _ROUNDING


def _no_worse(points: float) -> bool:
    return points > -_ROUNDING


def _within_a_point(points: float) -> bool:
    return abs(points) <= 1


def _accuracy(scores: Scores, system: str, condition: str) -> float:
    return 100 * scores[system][condition]["file"]["all"]["accuracy"]["mean"]


def _beats(pairs: Iterable[tuple[str, str]], conditions: Iterable[str] = CONDITIONS) -> Callable:
    cases = [(*pair, condition) for pair in pairs for condition in conditions]
    return lambda scores: {
        f"{first} - {second}, {condition}": _accuracy(scores, first, condition)
        - _accuracy(scores, second, condition)
        for first, second, condition in cases
    }


def _falls(systems: Iterable[str]) -> Callable:
    return lambda scores: {
        f"{system}, {milder} - {harsher}": _accuracy(scores, system, milder)
        - _accuracy(scores, system, harsher)
        for system in systems
        for milder, harsher in pairwise(CONDITIONS)
    }


def _loses_less(pairs: Iterable[tuple[str, str]]) -> Callable:
    def loss(scores: Scores, system: str, condition: str) -> float:
        return _accuracy(scores, system, "controlled") - _accuracy(scores, system, condition)

    return lambda scores: {
        f"loss of {frail} - loss of {robust}, {c}": loss(scores, frail, c) - loss(scores, robust, c)
        for robust, frail in pairs
        for c in _NOISY
    }


def _weights(scores: Scores) -> dict[str, dict[str, float]]:
    names = [pair._replace(tuned=True).name for pair in PAPER_PAIRS]
    return {name: {c: 100 * scores[name][c]["audio_weight"]["mean"] for c in CONDITIONS} for name in names}


def _audio_weight_over_half(scores: Scores) -> Differences:
    return {f"{name}, {c}": weight[c] - 50 for name, weight in _weights(scores).items() for c in CONDITIONS}


def _audio_weight_growth(scores: Scores) -> Differences:
    return {
        f"{name}, {harsher} - {milder}": weight[harsher] - weight[milder]
        for name, weight in _weights(scores).items()
        for milder, harsher in pairwise(CONDITIONS)
    }


_FINDINGS = (
    _Finding("Cepstra beat formants", _beats((name, "formants") for name in _CEPSTRA)),
    _Finding(
        "PLP, MFCC and LPCC are equal when controlled (within a point)",
        _beats(((PLP, name) for name in _CEPSTRA[1:]), _CLEAN),
        _within_a_point,
    ),
    _Finding("PLP beats MFCC and LPCC in noise", _beats(((PLP, name) for name in _CEPSTRA[1:]), _NOISY)),
    _Finding("Audio accuracy falls as conditions worsen", _falls(["f0", PLP])),
    _Finding("F0 is no worse than PLP when controlled", _beats([("f0", PLP)], _CLEAN), _no_worse),
    _Finding("PLP beats F0 in noise", _beats([(PLP, "f0")], _NOISY)),
    _Finding("More PLP coefficients are better", _beats(pairwise([PLP, "plp13_delta", "plp9_delta"]))),
    _Finding("Deltas help", _beats([(PLP, "plp19")])),
    _Finding("For F0 with PLP, the sum rule beats joined features", _beats([("f0_plp_sum", "f0_plp_joint")])),
    _Finding(
        "F0 with PLP is no worse than either", _beats(("f0_plp_sum", part) for part in ("f0", PLP)), _no_worse
    ),
    _Finding("Visual accuracy falls as conditions worsen", _falls(_FACES)),
    _Finding("Fisherfaces beat eigenfaces when controlled", _beats([("fisherfaces", "eigenfaces")], _CLEAN)),
    _Finding("Eigenfaces beat fisherfaces in noise", _beats([_FACES], _NOISY)),
    _Finding("Audio is more robust than vision", _loses_less([(PLP, face) for face in _FACES])),
    _Finding(
        "The sum rule is no worse than the product rule",
        _beats((pair.name, pair._replace(rule="product").name) for pair in PAPER_PAIRS),
        _no_worse,
    ),
    _Finding(
        "Tuned weights beat equal weights",
        _beats((pair._replace(tuned=True).name, pair.name) for pair in PAPER_PAIRS),
    ),
    _Finding("Audio gets more than half the weight", _audio_weight_over_half),
    _Finding("Audio's weight grows as conditions worsen", _audio_weight_growth),
    _Finding(
        "Fusion is no worse than either modality when controlled",
        _beats(((BEST_FUSION, part) for part in (PLP, "fisherfaces")), _CLEAN),
        _no_worse,
    ),
    _Finding(
        "Fusion beats both modalities in noise",
        _beats(((BEST_FUSION, part) for part in (PLP, "fisherfaces")), _NOISY),
    ),
)


def check_findings(scores: Scores) -> list[dict[str, Any]]:
    """Each finding's `claim`, its `differences` in points, how many are `agreeing`, and a `verdict`.

    The verdict is "holds", "partly", "tied" or "fails", by the means over draws and with no test of
    significance; or "not tested", where the run lacks a system or a condition that the finding is about.
    """
    checked = []
    for claim, compare, agrees in _FINDINGS:
        try:
            differences = compare(scores)
        except KeyError:
            differences = {}
        agreeing = sum(map(agrees, differences.values()))
        verdict = "holds" if agreeing == len(differences) else "partly" if agreeing else "fails"
        if not agreeing and all(abs(points) < _ROUNDING for points in differences.values()):
            verdict = "tied"
        checked.append(
            {
                "claim": claim,
                "verdict": verdict if differences else "not tested",
                "agreeing": agreeing,
                "differences": differences,
            }
        )
    return checked
