"""What the corpora of photos and clips share: files that are listed but not decoded, and a split of their own."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from gaitav.errors import GaitavError
from gaitav.io.recordings import Corpus, Recording

__all__ = ["PARTS", "Part", "file_of", "listed_corpus", "named_part"]


class Part(NamedTuple):
    description: str
    splits: tuple[str, ...]  # the values of its subjects' label `split`


PARTS = {
    "all": Part("training and test sets", ("train", "test")),
    "train": Part("training set", ("train",)),
    "test": Part("test set", ("test",)),
}


def named_part(name: str, dataset: str) -> Part:
    if name not in PARTS:
        raise GaitavError(f"{dataset} has no part {name!r}; its parts are {', '.join(PARTS)}")
    return PARTS[name]


def file_of(recording: Recording) -> Path:
    (path,) = recording.inputs.values()
    return path


def listed_corpus(
    title: str, part: Part, folder: Path, recordings: Iterable[Recording], excluded: Mapping[str, str] = {}
) -> Corpus:
    """Leaves out each recording whose file the copy lacks."""
    present, absent = [], {}
    for recording in recordings:
        if file_of(recording).is_file():
            present.append(recording)
        else:
            absent[recording.name] = "no such file"
    if not present:
        cause = f"it lacks the listed files, such as {next(iter(absent))}" if absent else "none is labelled"
        raise GaitavError(f"{folder}: no recording for the {part.description}: {cause}")
    return Corpus(f"{title}, {part.description}", present, {**excluded, **absent})
