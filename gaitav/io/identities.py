"""Who is who, within a corpus and across corpora."""

import dataclasses
from collections import Counter
from collections.abc import Mapping

from gaitav.errors import GaitavError
from gaitav.io.recordings import Corpus, Recording, Subject

__all__ = ["identified", "relabelled"]


def identified(corpus: Corpus) -> Corpus:
    """The corpus with one id for each person: `CORPUS/ID` where the id alone would not tell.

    Raises:
      GaitavError: if a subject's labels disagree, or two recordings have one name.
    """
    if not corpus.recordings:
        raise GaitavError(f"{corpus.description}: no recordings")
    people: dict[tuple[str, str], dict] = {}
    for recording in (*corpus.recordings, *corpus.training_only):
        subject = recording.subject
        labels = people.setdefault((subject.corpus, subject.id), {})
        if clashes := [
            name for name, value in subject.labels.items() if labels.setdefault(name, value) != value
        ]:
            raise GaitavError(
                f"subject {subject.id} has recordings with different labels: {recording.name} has the {clashes[0]} "
                f"{subject.labels[clashes[0]]}, not {labels[clashes[0]]}. If they are two people, give each Subject "
                "its corpus"
            )
    names = Counter((each.subject.corpus, each.subject.id, each.name) for each in corpus.recordings)
    if repeated := [name for (*_, name), count in names.items() if count > 1]:
        raise GaitavError(f"two recordings of one subject are named {repeated[0]}")
    scored = {recording.subject.corpus for recording in corpus.recordings}

    def unique(name: str, id: str) -> str:
        return id if scored == {name} or id.startswith(f"{name}/") else f"{name}/{id}"

    return relabelled(
        corpus, {key: Subject(unique(*key), labels=labels, corpus=key[0]) for key, labels in people.items()}
    )


def relabelled(corpus: Corpus, subjects: Mapping[tuple[str, str], Subject]) -> Corpus:
    """With other subjects in the place of those with these corpora and ids."""

    def changed(recording: Recording) -> Recording:
        old = recording.subject
        new = subjects.get((old.corpus, old.id), old)
        same = new == old and str(new.age) == str(old.age)  # a band equals its middle
        return recording if same else dataclasses.replace(recording, subject=new)

    return corpus._replace(
        recordings=list(map(changed, corpus.recordings)),
        training_only=list(map(changed, corpus.training_only)),
    )
