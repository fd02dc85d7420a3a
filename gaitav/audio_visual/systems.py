"""The paper's systems and ours, as data: what each one is made of, and what it is called."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from gaitav import svm
from gaitav.errors import GaitavError
from gaitav.fusion import RULES
from gaitav.methods.robust import RobustFace, RobustVoice
from gaitav.subspace import Subspace, trim
from gaitav.vision import CROP_SHAPE, fit_eigenfaces, fit_fisherfaces

__all__ = [
    "METHODS",
    "ROBUST",
    "SYSTEMS",
    "Fusion",
    "MeanSystem",
    "SvmSystem",
    "fusions",
    "needed_blocks",
    "papers_systems",
    "select_systems",
]


class SvmSystem(NamedTuple):
    """An SVM on feature blocks side by side."""

    modality: str  # "audio" or "visual"
    blocks: tuple[str, ...]
    fit_projection: svm.FitProjection = svm.standardise


class MeanSystem(NamedTuple):
    """The sum rule over other systems of one modality, frame by frame."""

    modality: str
    parts: tuple[str, ...]


class RobustSystem(NamedTuple):
    """One of ours, which judges whole files and uses no development data."""

    modality: str  # or "fusion", which has parts
    parts: tuple[str, ...] = ()


class Fusion(NamedTuple):
    audio: str
    visual: str
    rule: str = "sum"
    tuned: bool = False

    @property
    def name(self) -> str:
        return f"{self.audio}+{self.visual}_{self.rule}{'_tuned' if self.tuned else ''}"


def _as_projection(subspace: Subspace) -> svm.Projection:
    mean, components, *_ = trim(subspace)
    return svm.Projection(np.asarray(mean, np.float64), np.asarray(components, np.float64))


def _eigenfaces(pixels: np.ndarray, labels: np.ndarray) -> svm.Projection:
    return _as_projection(fit_eigenfaces(pixels.reshape(-1, *CROP_SHAPE), 0.99))


def _fisherfaces(pixels: np.ndarray, labels: np.ndarray) -> svm.Projection:
    """Plain LDA, as in the paper, though a shrunk covariance carries over better to new faces."""
    return _as_projection(fit_fisherfaces(pixels.reshape(-1, *CROP_SHAPE), labels, shrinkage=0.0))


def _with_deltas(cepstra: str) -> SvmSystem:
    return SvmSystem("audio", (cepstra, f"{cepstra}_deltas"))


METHODS = {method.name: method for method in (RobustVoice(), RobustFace())}
ROBUST = {
    "robust_voice": RobustSystem("audio"),
    "robust_face": RobustSystem("visual"),
    "robust": RobustSystem("fusion", tuple(METHODS)),
}

# A system comes after its parts.
SYSTEMS: dict[str, SvmSystem | MeanSystem | RobustSystem] = {
    "f0": SvmSystem("audio", ("f0",)),
    **{name: SvmSystem("audio", (name,)) for name in ("plp9", "plp13", "plp19")},
    **{f"{name}_delta": _with_deltas(name) for name in ("plp9", "plp13", "plp19")},
    "f0_plp_joint": SvmSystem("audio", ("f0", "plp19", "plp19_deltas")),
    "f0_plp_sum": MeanSystem("audio", ("f0", "plp19_delta")),
    **{f"{name}_delta": _with_deltas(name) for name in ("mfcc19", "lpcc19")},
    "formants": SvmSystem("audio", ("formants",)),
    "eigenfaces": SvmSystem("visual", ("face",), _eigenfaces),
    "fisherfaces": SvmSystem("visual", ("face",), _fisherfaces),
    **ROBUST,
}


def papers_systems(systems: Collection[str], modality: str) -> list[str]:
    return [name for name in systems if name not in ROBUST and SYSTEMS[name].modality == modality]


def fusions(systems: Collection[str]) -> list[Fusion]:
    """Each of the paper's audio systems with each visual one, by each rule, with equal and tuned weights."""
    return [
        Fusion(first, second, rule, tuned)
        for first in papers_systems(systems, "audio")
        for second in papers_systems(systems, "visual")
        for rule in RULES
        for tuned in (False, True)
    ]


def needed_blocks(systems: Collection[str]) -> set[str]:
    """What `compute_features` must give. A modality of `robust` has evidence under its own name."""
    blocks = {block for name in systems if isinstance(s := SYSTEMS[name], SvmSystem) for block in s.blocks}
    return blocks | (set(systems) & set(METHODS))


def select_systems(names: Sequence[str]) -> list[str]:
    """Those of `SYSTEMS` that these names need, in running order. No name, or "all", means all."""
    fused = {fusion.name: fusion for fusion in fusions(SYSTEMS)}
    needed: set[str] = set()

    def add(name: str) -> None:
        if name not in SYSTEMS:
            raise GaitavError(f"there is no system {name!r}; choose from {', '.join(SYSTEMS)}")
        needed.add(name)
        if not isinstance(system := SYSTEMS[name], SvmSystem):
            needed.update(system.parts)

    for name in [name.strip().lower() for name in names] or ["all"]:
        for part in SYSTEMS if name == "all" else fused[name][:2] if name in fused else [name]:
            add(part)
    return [name for name in SYSTEMS if name in needed]
