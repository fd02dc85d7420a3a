"""A trained model: a system for each modality, and a card that says what to expect of them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from gaitav.errors import GaitavError
from gaitav.fusion import fuse_answers
from gaitav.inputs.sources import modality_module
from gaitav.io.recordings import Recording
from gaitav.methods.base import Answers, no_answers
from gaitav.methods.domain import Domain, Verdict, guarded
from gaitav.profiles import Profile
from gaitav.targets import Target

__all__ = ["Model", "Part"]


class Part(NamedTuple):
    system: Any  # a `System`
    targets: tuple[str, ...]  # that it answers for the model
    experiments: tuple[str, ...] = ()  # that it served in its run


class Model(NamedTuple):
    """Of the `card`, answers depend on "targets", "weights" by target and modality, and "withheld" by modality."""

    card: dict[str, Any]
    # By modality, a function that gives the parts, so that only the libraries that a file needs are loaded.
    systems: Mapping[str, Callable[[], Sequence[Part]]]
    trained_on: np.ndarray | None = None  # the digests of its training recordings, where they are known
    domains: Mapping[str, Domain] = {}  # by modality; a model of format 1 has none

    @property
    def targets(self) -> list[Target]:
        return list(map(Target.from_json, self.card["targets"]))

    @property
    def knows_its_recordings(self) -> bool:
        """A model of format 1 does not, nor one that was fine-tuned from it."""
        return self.trained_on is not None and not self.card.get("unknown_origin")

    def refuse_known(self, recording: Recording, digests: Sequence[int], advice: str = "") -> None:
        """Raises if it trained on the recording, on which any figure would flatter it."""
        # In this order, NumPy scans the training digests for the few, and does not sort them for each recording.
        if self.trained_on is not None and np.isin(self.trained_on, digests).any():
            raise GaitavError(
                f"the model trained on {recording.name}, or on a copy of it: give it other subjects than "
                f"{recording.subject.id} and the rest of its training data{advice}"
            )

    def verdicts(self, found: Mapping[str, Any]) -> dict[str, Verdict]:
        """By modality, how far what was `found` in one recording lies from the training data."""
        return {
            modality: domain.judge(self._profile(modality, found[modality]))
            for modality, domain in self.domains.items()
            if modality in found
        }

    def _profile(self, modality: str, content: Any) -> Profile:
        own = [part.system for part in self.systems[modality]() if hasattr(part.system, "profile")]
        return (own[0] if own else modality_module(modality)).profile(content)

    def answer(
        self,
        found: Sequence[Mapping[str, Any]],
        answer_all: bool = False,
        verdicts: Sequence[Mapping[str, Verdict]] | None = None,
    ) -> tuple[Answers, dict[str, Answers]]:
        """The fused answers, and each modality's, for what was `found` in each recording.

        A modality gives no answer where it did not beat the baseline, or for a recording that is unlike its training
        data, unless `answer_all` is set. The recordings' `verdicts` may be given, to save computing them twice.
        """
        verdicts = verdicts or list(map(self.verdicts, found))
        apart = {modality: no_answers(self.targets, len(found)) for modality in self.systems}
        for modality, parts in self.systems.items():
            rows = [row for row, each in enumerate(found) if modality in each]
            withheld = () if answer_all else self.card["withheld"].get(modality, ())
            for part in parts() if rows else ():
                if names := [name for name in part.targets if name not in withheld]:
                    answers = part.system.answer([found[row][modality] for row in rows])
                    for name in names:
                        apart[modality][name][rows] = answers[name]
            own = [each.get(modality, Verdict()) for each in verdicts]
            apart[modality] = guarded(self.targets, apart[modality], own, answer_all)
        fused = {
            name: fuse_answers(
                np.stack([each[name] for each in apart.values()]),
                [self.card["weights"].get(name, {}).get(modality, 1.0) for modality in apart],
                bool(classes),
            )
            for name, _, classes, *_ in self.targets
        }
        return fused, apart
