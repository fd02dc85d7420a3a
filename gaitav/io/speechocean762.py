"""speechocean762: Kaldi's lists in `train/` and `test/`, and the clips in `WAVE/`."""

from collections.abc import Iterator
from pathlib import Path

from gaitav.errors import GaitavError
from gaitav.io.data_folders import source_folder
from gaitav.io.gait_trials import find_root
from gaitav.io.labels import read_age, read_gender
from gaitav.io.listed_corpora import listed_corpus, named_part
from gaitav.io.recordings import Corpus, Recording, Subject
from gaitav.io.tables import Row, read_text

__all__ = ["CREDIT", "read_speechocean762"]

CREDIT = (
    'speechocean762 is by Zhang and others, "speechocean762: An Open-Source Non-native English Speech Corpus For '
    'Pronunciation Assessment", Interspeech 2021, under CC BY 4.0, at openslr.org/101.'
)
_NAME, _TITLE = "speechocean762", "speechocean762 (Zhang and others, 2021)"


def read_speechocean762(source_dir: str | Path | None, part: str = "all") -> Corpus:
    """Mandarin speakers who read English, half of them children, with their ages in years."""
    chosen = named_part(part, _NAME)
    root = find_root(source_folder(source_dir, _NAME), _NAME, "WAVE", "*/wav.scp")
    clips = (clip for split in chosen.splits for clip in _clips(root, split))
    return listed_corpus(_TITLE, chosen, root, clips)


def _clips(root: Path, split: str) -> Iterator[Recording]:
    lists = root / split
    genders = {id: read_gender(row) for id, row in _rows(lists / "spk2gender", "gender").items()}
    ages = {id: read_age(row) for id, row in _rows(lists / "spk2age", "age").items()}
    speakers = _rows(lists / "utt2spk", "speaker")
    for name, row in _rows(lists / "wav.scp", "file").items():
        if name not in speakers:
            raise GaitavError(f"{row.place}: utt2spk names no speaker for {name}")
        id = speakers[name].cells["speaker"]
        subject = Subject(id, genders.get(id), ages.get(id), {"split": split}, _NAME)
        yield Recording(name, subject, None, {"voice": root / row.cells["file"]}, {"language": "en"})


def _rows(path: Path, column: str) -> dict[str, Row]:
    """By each line's first word, the rest of it."""
    rows = {}
    for number, line in enumerate(read_text(path).splitlines(), start=1):
        place, words = f"{path}, line {number}", line.strip().split(maxsplit=1)
        if len(words) == 1:
            raise GaitavError(f"{place}: no {column} after {words[0]}")
        if words:
            rows[words[0]] = Row(place, {column: words[1]}, {})
    return rows
