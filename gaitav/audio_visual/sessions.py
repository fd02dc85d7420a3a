"""Any corpus, such as a manifest's, as the takes and sessions of the audio-visual protocol."""

import dataclasses
from collections.abc import Collection, Mapping
from itertools import groupby, zip_longest
from typing import Any

from gaitav.audio_visual.protocol import EITHER
from gaitav.errors import GaitavError
from gaitav.inputs.contents import load_input, refuse_absent, refuse_copies
from gaitav.inputs.reading import Reading
from gaitav.inputs.sources import modality_module, sources_of
from gaitav.io.audio_visual_files import IMAGES_PER_FILE, MarkedImages, shrunk
from gaitav.io.fingerprint import fingerprint_value
from gaitav.io.recordings import Corpus, Recording

__all__ = ["digests_of", "load_inputs", "with_sessions"]


def load_inputs(recording: Recording, modalities: Collection[str] = ("voice", "face")) -> dict[str, Any]:
    """Its waveform and its images, as far as it has them. Images are as few and as small as a builder's."""
    sources = {modality: source for modality, source in recording.inputs.items() if modality in modalities}
    inputs = {modality: load_input(modality, source, Reading()) for modality, source in sources.items()}
    if "face" in inputs and not isinstance(inputs["face"], MarkedImages):  # which are a builder's
        inputs["face"] = list(map(shrunk, inputs["face"][:IMAGES_PER_FILE]))
    return inputs


def digests_of(inputs: Mapping[str, Any]) -> list[int]:
    return [digest for modality, each in inputs.items() for digest in modality_module(modality).digests(each)]


def with_sessions(corpus: Corpus) -> Corpus:
    """The voices and faces of the subjects with a gender, with sessions and a fingerprint, as a builder gives them.

    Unless the recordings name their sessions, the first half of a subject's takes is the training session. If
    someone has one take only, or the same content in both halves, any take may serve in either.
    """
    if "fingerprint" in corpus.facts and all("session" in each.facts for each in corpus.recordings):
        return corpus
    rows = [_voice_and_face(each) for each in corpus.recordings if each.subject.gender]
    if not (digests := {row: digests_of(load_inputs(row)) for row in rows if row.inputs}):
        raise GaitavError(f"{corpus.description}: no subject has a gender and an audio, image or video file")
    refuse_copies(digests.items())
    contents = [(r.name, r.subject.id, r.subject.gender, r.facts.get("session"), digests[r]) for r in digests]
    facts = {**corpus.facts, "fingerprint": fingerprint_value(contents)}
    corpus = corpus._replace(recordings=list(digests), facts=facts)
    return corpus if all("session" in row.facts for row in digests) else _dealt(corpus, digests)


def _voice_and_face(recording: Recording) -> Recording:
    inputs = {modality: source for modality, source in recording.inputs.items() if modality != "gait"}
    row = dataclasses.replace(recording, inputs=inputs, facts={"condition": "controlled", **recording.facts})
    refuse_absent([row])
    sources, fault = sources_of(row)
    if fault:
        raise GaitavError(f"{row.facts.get('place', row.name)}: {fault}")
    sources.pop("gait", None)
    return dataclasses.replace(row, inputs=sources)


def _dealt(corpus: Corpus, digests: Mapping[Recording, list[int]]) -> Corpus:
    def in_two_sessions(takes: list[list[Recording]]) -> bool:
        halves = takes[: len(takes) // 2], takes[len(takes) // 2 :]
        first, second = ({d for take in half for row in take for d in digests[row]} for half in halves)
        return len(takes) > 1 and not first & second

    by_subject = groupby(sorted(digests, key=lambda row: row.subject.id), lambda row: row.subject)
    takes = {subject: _paired(list(rows)) for subject, rows in by_subject}
    two_sessions, recordings = all(map(in_two_sessions, takes.values())), []
    for subject, each in takes.items():
        for number, take in enumerate(each):
            session = ("train" if number < len(each) // 2 else "test") if two_sessions else EITHER
            inputs = {modality: source for row in take for modality, source in row.inputs.items()}
            facts = {"session": session, "condition": "controlled"}
            recordings.append(Recording(f"{subject.id}#{number + 1}", subject, None, inputs, facts))
    remark = "" if two_sessions else ". Some subjects have one session only, so none is known from training"
    return corpus._replace(description=corpus.description + remark, recordings=recordings)


def _paired(rows: list[Recording]) -> list[list[Recording]]:
    """The rows of each take. Those with a voice alone and those with a face alone are joined, in their order."""
    voices, faces = ([row for row in rows if set(row.inputs) == {alone}] for alone in ("voice", "face"))
    pairs = [[row for row in pair if row] for pair in zip_longest(voices, faces)]
    return [[row] for row in rows if len(row.inputs) == 2] + pairs
