"""A corpus, read once and checked: the way in for every experiment, study and model."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from gaitav.errors import GaitavError
from gaitav.evaluation.splits import shuffled
from gaitav.inputs.contents import read_take, refuse_absent, refuse_copies
from gaitav.inputs.reading import Reading
from gaitav.inputs.sources import refuse_unused
from gaitav.io.fingerprint import digest, fingerprint_value
from gaitav.io.identities import identified, relabelled
from gaitav.io.recordings import AGE_BANDS, Corpus, Recording, Subject, fingerprint_recordings
from gaitav.methods.base import Examples, Method
from gaitav.profiles import Profile
from gaitav.progress import Stages, ignore_stages
from gaitav.targets import Target

__all__ = ["Data", "read_data"]

_INSTEAD = (
    "; or start from random weights: no --init, and --media_model=scratch or, in a study, --nopretrained"
)


class _Row(NamedTuple):
    features: dict[str, Any]  # by `Method.preparation`
    digests: list[int]  # that a copy shares
    contents: list[int]  # that any change alters
    offered: set[str]  # the modalities that it has a file for, usable or not
    profiles: dict[str, Profile]  # by `Method.preparation`


class Data(NamedTuple):
    corpus: Corpus  # with the recordings that take part
    rows: Sequence[_Row]  # for those, then for the `training_only` ones
    places: np.ndarray  # of the recordings, among those that were given
    left_out: Mapping[str, int]  # by modality, the unusable files
    notes: Sequence[str]  # on files that were read otherwise than was asked

    @property
    def recordings(self) -> list[Recording]:
        return [*self.corpus.recordings, *self.corpus.training_only]

    @property
    def source(self) -> str:
        corpus = self.corpus
        counts = f"{len(corpus.subjects)} subjects, {len(corpus.recordings)} recordings"
        more = f" {len(corpus.training_only)} more serve for training only, never against their own subject."
        return f"{corpus.description}: {counts}, {len(corpus.excluded)} left out." + more * bool(
            corpus.training_only
        )

    def summary(self, fingerprint: str) -> dict[str, Any]:
        """For `results.json`. The subjects are counted by age and gender, where both are known."""
        subjects = self.corpus.subjects
        counts = {group: {"female": 0, "male": 0} for group in ("teen", "adult", *AGE_BANDS)}
        for subject in (each for each in subjects if each.gender and each.age_group):
            for group in filter(None, (subject.age_group, subject.age_band)):
                counts[group][subject.gender] += 1
        return {
            "source": self.source,
            "corpora": sorted({subject.corpus for subject in subjects}),
            "synthetic": self.corpus.synthetic,
            "fingerprint": fingerprint,
            "subjects": counts,
            "excluded": self.corpus.excluded,
        }

    def fingerprints(self) -> list[str]:
        """Of the scored recordings, and of the others."""

        def fingerprint(rows: slice) -> str:
            recordings = self.recordings[rows]
            if not any(recording.inputs for recording in recordings):
                return fingerprint_recordings(recordings)
            named = [(name, subject.id, subject.gender, str(subject.age)) for name, subject, _ in recordings]
            return fingerprint_value([named, [row.contents for row in self.rows[rows]]])

        return [fingerprint(slice(len(self.places))), fingerprint(slice(len(self.places), None))]

    def examples(self, method: Method) -> tuple[Examples, np.ndarray]:
        """The method's, and each one's row."""
        key, recordings = method.preparation, self.recordings
        rows = [n for n, row in enumerate(self.rows) if key in row.features]
        features, subjects = [self.rows[n].features[key] for n in rows], [recordings[n].subject for n in rows]
        return Examples(features, subjects, np.array(rows) < len(self.places)), np.array(rows, int)

    def with_extra(self, wanted: bool) -> "Data":
        without = self._replace(
            corpus=self.corpus._replace(training_only=()), rows=self.rows[: len(self.places)]
        )
        return self if wanted else without

    def with_shuffled_labels(self) -> "Data":
        subjects = {subject.id: subject for subject in self.corpus.subjects}
        others = {
            (own.corpus, id): Subject(
                id, labels={**subjects[donor].labels, "split": own.labels.get("split")}, corpus=own.corpus
            )
            for (id, own), donor in zip(subjects.items(), shuffled(subjects, "labels"), strict=True)
        }
        description = f"{self.corpus.description}, with LABELS SHUFFLED"
        return self._replace(corpus=relabelled(self.corpus, others)._replace(description=description))


def read_data(
    corpus: Corpus,
    methods: Sequence[Method],
    targets: Sequence[Target],
    reading: Reading | None = None,
    max_excluded_share: float = 0.2,
    keep_unusable: bool = False,
    progress: Stages = ignore_stages,
    on_note: Callable[[str], None] = lambda message: None,
) -> Data:
    """Each method's features of each recording that has a label for one of the targets.

    Args:
      keep_unusable: a recording in which nothing can be judged stays, to count as unanswered.
      on_note: is told of each file that is unusable, or that was read otherwise than `reading` asks.

    Raises:
      GaitavError: if a file is absent, one recording stands under two subjects, a model to be fine-tuned trained
        on one, or too many are unusable.
    """
    corpus, reading = identified(corpus), reading or Reading()
    preparing = {method.preparation: method for method in methods}
    shortest = max(method.shortest for method in methods)  # too short for one method is left out of all
    given = [*corpus.recordings, *(corpus.training_only if any(each.takes_extra for each in methods) else ())]
    refuse_absent(given)
    refuse_unused(reading, given, {method.modality for method in methods})
    subjects = [recording.subject for recording in given]
    labelled: Any = ~np.isnan([target.values(subjects) for target in targets]).all(axis=0)
    rows, excluded = {}, dict(corpus.excluded)
    unusable: dict[str, list[str]] = defaultdict(list)
    unusable["gait" if any(each.modality == "gait" for each in methods) else "file"] = [
        f"{name}: {why}" for name, why in excluded.items() if not why.startswith("unlabelled")
    ]
    usable, remarks = Counter[str](), []
    with progress("Reading", "recording") as on_progress:
        for place, recording in enumerate(given):
            if recording.inputs:  # arrays take no time
                on_progress(place + 1, len(given))
            if not labelled[place]:
                excluded[recording.name] = (
                    f"unlabelled: its subject has no {' or '.join(t.name for t in targets)}"
                )
                on_note(f"Left out: subject {recording.subject.id} has no label")
                continue
            row, missed, notes = _read(recording, preparing, reading, shortest)
            remarks += notes
            for note in [
                *notes,
                *(f"Left out of {name}: {why}".replace(" of file", "") for name, why in missed.items()),
            ]:
                on_note(note)
            if place < len(corpus.recordings):
                usable.update({preparing[key].modality for key in row.features} | ({"file"} - missed.keys()))
                for modality, message in missed.items():
                    unusable[modality].append(message)
                if missed and not row.features:
                    excluded[recording.name] = "; ".join(_cause(recording, why) for why in missed.values())
            if row.features or (missed and keep_unusable and place < len(corpus.recordings)):
                rows[place] = row
    _refuse_unusable(unusable, usable, max_excluded_share)
    refuse_copies((given[place], row.digests) for place, row in rows.items())
    for method in (each for each in methods if each.origin):
        for place in (place for place in rows if place < len(corpus.recordings)):
            method.origin.refuse_known(
                given[place], rows[place].digests, _INSTEAD * (method.modality != "gait")
            )
    places = [place for place in rows if place < len(corpus.recordings)]
    if not any(rows[place].features for place in places):
        wanted = " or ".join(dict.fromkeys(method.modality for method in methods))
        raise GaitavError(f"{corpus.description}: no usable, labelled recording of {wanted}")
    scored = {given[place].subject for place in places}
    own = {subject.corpus for subject in scored}
    extra = [
        p
        for p in rows
        if p >= len(corpus.recordings) and (subjects[p] in scored or subjects[p].corpus not in own)
    ]
    corpus = corpus._replace(
        recordings=[given[place] for place in places],
        training_only=[given[place] for place in extra],
        excluded=dict(sorted(excluded.items())),
    )
    counts = {modality: len(messages) for modality, messages in unusable.items() if messages}
    return Data(corpus, [rows[place] for place in places + extra], np.array(places), counts, remarks)


def _read(
    recording: Recording, methods: Mapping[str, Method], reading: Reading, shortest: int
) -> tuple[_Row, dict[str, str], list[str]]:
    wanted = {method.modality for method in methods.values()}
    take, features = read_take(recording, reading, wanted), dict[str, Any]()
    missed = {modality: why for modality, why in take.missed.items() if modality in (*wanted, "file")}
    found, walks = dict(take.found), take.found.get("gait", [])
    if walks:
        found["gait"] = [walk for walk in walks if len(walk) >= shortest]
        if not found["gait"]:
            del found["gait"]
            missed["gait"] = (
                f"{recording.name}: too short: {max(map(len, walks))} samples, for a window of {shortest}"
            )
    for key, method in methods.items():
        try:
            features |= {key: method.prepare(found[method.modality])} if method.modality in found else {}
        except GaitavError as error:
            missed[method.modality] = f"{recording.name}: {error}"
    profiles = {key: methods[key].profile(found[methods[key].modality]) for key in features}
    contents = [*take.digests, *map(digest, walks)] if recording.inputs else []
    offered = wanted if "file" in missed else {*take.found, *missed}
    return (
        _Row(features, take.digests, contents, offered, profiles),
        missed,
        [f"{recording.name}: {note}" for note in take.notes],
    )


def _cause(recording: Recording, message: str) -> str:
    for name in (*recording.inputs.values(), recording.name):
        message = message.removeprefix(f"{name}: ")
    return message


def _refuse_unusable(unusable: Mapping[str, Sequence[str]], usable: Mapping[str, int], share: float) -> None:
    for modality, messages in unusable.items():
        if len(messages) > share * (total := len(messages) + usable[modality]):
            causes = Counter(message.partition(": ")[2].partition(":")[0] for message in messages)
            counted = ", ".join(f"{count} {cause}" for cause, count in causes.most_common(3))
            raise GaitavError(
                f"{len(messages)} of {total} recordings{f' for {modality}' * (modality != 'file')} are unusable "
                f"({counted}), and --max_excluded_share allows {share:.0%}. The first: {'; '.join(messages[:3])}"
            )
