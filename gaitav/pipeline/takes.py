"""What one file, or one row of a manifest, offers to each modality."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from gaitav.errors import AmbiguousSubjectError, GaitavError
from gaitav.pipeline.settings import Reading
from gaitav.pipeline.sources import MODALITIES, modality_module, row_sources

__all__ = ["Take", "read_take"]


class Take(NamedTuple):
    found: dict[str, Any]  # by modality: walks, speech or heads
    missed: dict[
        str, str
    ]  # by modality, or "file" if that is unknown: the file's name, and why it gave nothing
    faulty: bool = False  # a file could not be read, as opposed to holding nothing to judge


def read_take(files: Mapping[str, Path], reading: Reading, wanted: Collection[str] = MODALITIES) -> Take:
    """Reads a row's `files`, by column. A bad file is noted in the result, and raises nothing."""
    sources, faults = row_sources(files)
    found, missed, faulty = {}, {"file": "; ".join(faults)} if faults else {}, bool(faults)
    for modality, path in sources.items():
        if modality not in wanted:
            missed[modality] = f"{path}: the model was not trained on {modality}, only on {', '.join(wanted)}"
            continue
        module = modality_module(modality)
        try:
            content = module.read(path, reading)
        except (GaitavError, OSError) as error:
            missed[modality], faulty = str(error), True
            continue
        try:
            found[modality] = module.select(content, reading)
        except GaitavError as error:
            missed[modality] = f"{path}: {error}"
            if isinstance(error, AmbiguousSubjectError) and sources.get("voice") == path:
                found.pop("voice", None)  # it may be any of those people's
                missed["voice"] = missed[modality]
    return Take(found, missed, faulty)
