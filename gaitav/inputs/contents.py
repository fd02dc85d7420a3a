"""What one recording offers to each modality, and whether it is a copy of another."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from gaitav.errors import AmbiguousSubjectError, GaitavError, WeightsError
from gaitav.inputs.reading import Reading
from gaitav.inputs.sources import MODALITIES, modality_module, sources_of
from gaitav.io.recordings import Recording

__all__ = ["Take", "load_input", "read_take", "refuse_absent", "refuse_copies"]


class Take(NamedTuple):
    found: dict[str, Any]  # by modality: walks, speech or heads
    # By modality, or "file" if that is unknown: the file's name, and why it gave nothing.
    missed: dict[str, str]
    digests: list[int]  # of the decoded content behind `found`
    notes: list[str]  # on how it was read
    faulty: bool  # a file could not be read, as opposed to holding nothing to judge


def load_input(modality: str, source: Any, reading: Reading) -> Any:
    """The content of one of `sources_of` a recording."""
    if isinstance(source, Path):
        return modality_module(modality).read(source, reading)
    return source() if callable(source) else source


def read_take(
    recording: Recording, reading: Reading, wanted: Collection[str] = MODALITIES, digested: bool = True
) -> Take:
    """A bad file is noted in the result, and raises nothing, whatever its decoder does."""
    sources, fault = sources_of(recording)
    take, faulty = Take({}, {"file": fault} if fault else {}, [], [], False), bool(fault)
    for modality, source in sources.items():
        name = source if isinstance(source, Path) else recording.name
        if modality not in wanted:
            take.missed[modality] = (
                f"{name}: the model was not trained on {modality}, only on {', '.join(wanted)}"
            )
            continue
        module = modality_module(modality)
        try:
            content = load_input(modality, source, reading)
        except Exception as error:
            if not isinstance(source, Path):  # a corpus's own loader, whose faults are not a file's
                raise
            known = isinstance(error, GaitavError | OSError)
            take.missed[modality], faulty = str(error) if known else f"{name}: unreadable ({error!r})", True
            continue
        try:
            take.found[modality] = module.select(content, reading)
            take.digests.extend(module.digests(content) if digested else ())
            take.notes.extend(getattr(content, "notes", ()))
        except WeightsError:  # no fault of this file's
            raise
        except GaitavError as error:
            take.missed[modality] = f"{name}: {error}"
            if isinstance(error, AmbiguousSubjectError) and sources.get("voice") is source:
                take.found.pop("voice", None)  # it may be any of those people's
                take.missed["voice"] = take.missed[modality]
    return take._replace(faulty=faulty)


def refuse_absent(recordings: Iterable[Recording]) -> None:
    """Before minutes of reading."""
    for recording in recordings:
        for path in recording.inputs.values():
            if isinstance(path, Path) and not path.exists():
                place = recording.facts.get("place", recording.name)
                raise GaitavError(f"{place}: {path}: no such file; a manifest's paths count from its folder")


def refuse_copies(digested: Iterable[tuple[Recording, Sequence[int]]]) -> None:
    """One recording under two subjects would be both trained on and tested."""
    first_with: dict[int, Recording] = {}
    for recording, digests in digested:
        for first in (first_with.setdefault(digest, recording) for digest in digests):
            if first.subject.id != recording.subject.id:
                raise GaitavError(
                    f"one recording under two subjects: {recording.name} of {recording.subject.id} "
                    f"holds the same as {first.name} of {first.subject.id}"
                )
