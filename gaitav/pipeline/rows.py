"""A manifest or a corpus as one stream of labelled takes, for training."""

import math
from collections.abc import Callable, Iterator, Sequence, Sized
from typing import NamedTuple

from gaitav.errors import GaitavError
from gaitav.io import recordings, takes
from gaitav.io.manifest import Manifest, fingerprint_manifest
from gaitav.io.recordings import Recording, Subject, fingerprint_corpus
from gaitav.pipeline.settings import Reading
from gaitav.pipeline.sources import modality_module
from gaitav.pipeline.takes import Take, read_take

__all__ = ["Data", "Rows", "labelled_rows"]

Data = Manifest | recordings.Corpus | takes.Corpus


class Rows(NamedTuple):
    description: str
    synthetic: bool
    fingerprint: str
    length: int
    takes: Callable[[], Iterator[tuple[Subject, Take]]]  # read one at a time
    training_only: Sequence[Recording] = ()  # as in a gait corpus


def labelled_rows(data: Data, reading: Reading) -> Rows:
    if isinstance(data, Manifest):
        return _of_manifest(data, reading)
    return _of_walks(data) if isinstance(data, recordings.Corpus) else _of_takes(data, reading)


def _of_manifest(manifest: Manifest, reading: Reading) -> Rows:
    def read() -> Iterator[tuple[Subject, Take]]:
        return ((entry.subject, read_take(entry.files, reading)) for entry in manifest.entries)

    fingerprint = fingerprint_manifest(manifest)
    return Rows(manifest.description, manifest.synthetic, fingerprint, len(manifest.entries), read)


def _of_walks(corpus: recordings.Corpus) -> Rows:
    def read() -> Iterator[tuple[Subject, Take]]:
        for name, reason in corpus.excluded.items():
            yield Subject("", "", math.nan), Take({}, {"gait": f"{name}: {reason}"})
        yield from ((subject, Take({"gait": [signal]}, {})) for _, subject, signal in corpus.recordings)

    fingerprint = fingerprint_corpus(corpus)
    count = len(corpus.recordings) + len(corpus.excluded)
    return Rows(corpus.description, corpus.synthetic, fingerprint, count, read, corpus.training_only)


def _of_takes(corpus: takes.Corpus, reading: Reading) -> Rows:
    subjects = {
        r.name: Subject(r.subject, "male" if r.male else "female", math.nan) for r in corpus.recordings
    }

    def read() -> Iterator[tuple[Subject, Take]]:
        for name, media in corpus.media():
            take = Take({}, {})
            contents: dict[str, Sized] = {"voice": media.waveform, "face": media.images}
            for modality, content in contents.items():
                try:
                    if len(content):
                        take.found[modality] = modality_module(modality).select(content, reading)
                except GaitavError as error:
                    take.missed[modality] = f"{name}: {error}"
            yield subjects[name], take

    return Rows(
        corpus.description.rstrip("."), corpus.synthetic, corpus.fingerprint, len(corpus.recordings), read
    )
