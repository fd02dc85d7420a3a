"""Common Voice: for each language, a folder with `validated.tsv` and `clips/`."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from gaitav.errors import GaitavError
from gaitav.io.data_folders import source_folder
from gaitav.io.listed_corpora import listed_corpus, named_part
from gaitav.io.recordings import AgeBand, Corpus, Recording, Subject
from gaitav.io.table_formats import parsing

__all__ = ["CREDIT", "read_common_voice"]

CREDIT = (
    "Common Voice is by Mozilla's contributors and Ardila and others, \"Common Voice: A Massively-Multilingual "
    'Speech Corpus", LREC 2020, under CC0, at commonvoice.mozilla.org.'
)
_NAME, _TITLE = "common_voice", "Common Voice (Ardila and others, 2020)"
_TABLE, _COLUMNS = "validated.tsv", ("client_id", "path", "gender", "age")
_GENDERS = {"female": "female", "female_feminine": "female", "male": "male", "male_masculine": "male"}
_TEST_IDS = tuple("0123")  # an id is a hash, so these start a quarter of them, in any release and language


class _Clip(NamedTuple):
    speaker: str
    file: str
    gender: str
    age: str
    line: int


def read_common_voice(source_dir: str | Path | None, part: str = "all") -> Corpus:
    """The validated clips of the speakers who told a gender or a decade. `facts["language"]` is the folder's name.

    A speaker is a `client_id`, whatever the language, and loses a label on which their rows disagree.
    """
    chosen, folder = named_part(part, _NAME), source_folder(source_dir, _NAME)
    tables, damaged = _tables(folder), dict[str, str]()
    speakers = _speakers(tables, chosen.splits)
    recordings = []
    for table in tables:  # a second pass, since a release has millions of rows that need not be kept
        language, clips = table.parent.resolve().name, table.parent / "clips"
        for clip in _clips(table):
            if isinstance(clip, int):
                damaged[f"{language}/{_TABLE}, line {clip}"] = "damaged: its cells do not match the header"
            elif subject := speakers.get(clip.speaker):
                inputs, facts = {"voice": clips / clip.file}, {"language": language}
                recordings.append(Recording(f"{language}/{clip.file}", subject, None, inputs, facts))
    return listed_corpus(_TITLE, chosen, folder, recordings, damaged)


def _tables(folder: Path) -> list[Path]:
    """Of one language's folder, a release's, or the one that it was unpacked in."""
    for depth in range(3):
        tables = sorted(folder.glob("*/" * depth + _TABLE))
        if len(releases := sorted({table.parent.parent for table in tables})) > 1:
            raise GaitavError(
                f"{folder} holds several copies of Common Voice: name {releases[0]} or {releases[1]}"
            )
        if tables:
            return tables
    raise GaitavError(f"{folder} is not a copy of Common Voice: it has no {_TABLE}, nor do its folders")


def _clips(table: Path) -> Iterator[_Clip | int]:
    """A damaged row gives its line's number. Quotes are a sentence's own, so no CSV parser may see them."""
    with parsing(table):
        lines = table.open(encoding="utf-8-sig", errors="replace", newline="\n")
    with lines:
        rows = (line.rstrip("\r\n").split("\t") for line in lines)
        header = next(rows, [])
        if not set(_COLUMNS) <= set(header):
            raise GaitavError(f"{table}: no header line with the columns {', '.join(_COLUMNS)}")
        speaker, file, gender, age = map(header.index, _COLUMNS)
        for line, cells in enumerate(rows, start=2):
            if len(cells) == len(header):
                yield _Clip(cells[speaker], cells[file], cells[gender], cells[age], line)
            elif any(cells):
                yield line


def _speakers(tables: Sequence[Path], splits: Collection[str]) -> dict[str, Subject]:
    """By id, those of these splits who have a label."""
    genders, ages, bands = defaultdict(set), defaultdict(set), dict[str, AgeBand | None]()
    for table in tables:
        for clip in (each for each in _clips(table) if isinstance(each, _Clip)):
            if clip.gender:
                genders[clip.speaker].add(_GENDERS.get(clip.gender))  # None for any other answer
            if clip.age:
                if clip.age not in bands and bands.setdefault(clip.age, AgeBand.parse(clip.age)) is None:
                    raise GaitavError(f"{table}, line {clip.line}: age is {clip.age!r}, not such as twenties")
                ages[clip.speaker].add(bands[clip.age])
    speakers = {}
    for id in genders.keys() | ages.keys():
        gender, age = _agreed(genders[id]), _agreed(ages[id])
        split = "test" if id.startswith(_TEST_IDS) else "train"
        if split in splits and (gender or age):
            speakers[id] = Subject(id, gender, age, {"split": split}, _NAME)
    return speakers


def _agreed(answers: set[Any]) -> Any:
    return next(iter(answers)) if len(answers) == 1 else None
