"""FairFace: a table of labels and a folder of photos for training, and the same for validation."""

import functools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from gaitav.errors import GaitavError
from gaitav.io.data_folders import source_folder
from gaitav.io.fingerprint import fingerprint_content
from gaitav.io.gait_trials import find_root
from gaitav.io.labels import read_age, read_gender
from gaitav.io.listed_corpora import file_of, listed_corpus, named_part
from gaitav.io.recordings import Corpus, Recording, Subject
from gaitav.io.tables import read_table

__all__ = ["CREDIT", "read_fairface"]

CREDIT = (
    'FairFace is by Kärkkäinen and Joo, "FairFace: Face Attribute Dataset for Balanced Race, Gender, and Age for '
    'Bias Measurement and Mitigation", 2021, under CC BY 4.0, at github.com/joojs/fairface.'
)
_NAME, _TITLE = "fairface", "FairFace (Kärkkäinen and Joo, 2021)"
_FOLDERS = {"train": "train", "test": "val"}  # by split
_TABLE = "fairface_label_{}.csv"
_BANDS_AS_DATES = {"03-Sep": "3-9", "3-Sep": "3-9", "Oct-19": "10-19"}  # in copies that a spreadsheet saved
_NO_TARGET = "FairFace's {} cannot be a target: it serves only to report errors by group"


def read_fairface(source_dir: str | Path | None, part: str = "all") -> Corpus:
    """Each photo is a subject, since the corpus tells no identities. Its validation set is the test set.

    Copies are dropped, and `facts["copies"]` names each with the reason. A recording's
    `facts["origin"]` is the column `race`.
    """
    chosen = named_part(part, _NAME)
    root = find_root(source_folder(source_dir, _NAME), "FairFace", *map(_TABLE.format, _FOLDERS.values()))
    photos = (photo for split in chosen.splits for photo in _photos(root, split))
    corpus = listed_corpus(_TITLE, chosen, root, photos)
    copies = _copies(corpus.recordings, _photo_folder(root, "test"))
    return corpus._replace(
        recordings=[photo for photo in corpus.recordings if photo.name not in copies],
        faults={name: _NO_TARGET.format(name) for name in ("race", "origin")},
        facts={"copies": copies},
    )


def _photo_folder(root: Path, split: str) -> Path:
    """Beside the tables, or one level down, where the photos' archive puts it."""
    name = _FOLDERS[split]
    folders = [*root.glob(f"{name}/")] or sorted(root.glob(f"*/{name}/"))
    if not folders:
        raise GaitavError(f"{root} is not a whole copy of FairFace: it has no folder {name}")
    if len(folders) > 1:
        raise GaitavError(f"{root} holds several sets of photos: move {folders[0]} or {folders[1]} away")
    return folders[0]


def _photos(root: Path, split: str) -> Iterator[Recording]:
    folder, names = _photo_folder(root, split), set[str]()
    for row in read_table(root / _TABLE.format(folder.name), ["file", "age", "gender", "race"]):
        path = folder / row.cells["file"].rpartition("/")[2]
        if (name := f"{folder.name}/{path.name}") in names:
            raise GaitavError(f"{row.place}: {name} was listed before")
        names.add(name)
        row.cells["age"] = _BANDS_AS_DATES.get(row.cells["age"], row.cells["age"])
        subject = Subject(
            f"{folder.name}_{path.stem}", read_gender(row), read_age(row), {"split": split}, _NAME
        )
        yield Recording(name, subject, None, {"face": path}, {"origin": row.cells["race"]})


def _copies(photos: Sequence[Recording], validation: Path) -> dict[str, str]:
    """By name, why a photo is dropped. Of equal files the first stays, and a validation photo comes first.

    Training photos whose labels disagree all go. The test set is not chosen by its labels.
    """
    content_of = functools.cache(fingerprint_content)
    tested = {content_of(path): path for path in sorted(validation.glob("*.jpg"), key=str)}
    by_content = defaultdict(list)
    for photo in photos:
        by_content[content_of(file_of(photo)), photo.subject.labels["split"]].append(photo)
    copies: dict[str, str] = {}
    for (content, split), equals in by_content.items():
        first, *others = equals
        if split == "train" and content in tested:
            copies |= {each.name: f"a copy of {validation.name}/{tested[content].name}" for each in equals}
        elif split == "train" and any(each.subject.labels != first.subject.labels for each in others):
            copies |= {each.name: "its copies' labels disagree" for each in equals}
        else:
            copies |= {each.name: f"a copy of {first.name}" for each in others}
    return copies
