"""The paper's six experiments: who takes part, what is asked, and who trains or is tested."""

import dataclasses
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from gaitav.errors import GaitavError
from gaitav.evaluation.splits import Split, shuffled, stratified_split
from gaitav.io.recordings import Corpus, Recording, Subject, file_name
from gaitav.settings import check_settings, setting

__all__ = [
    "EXPERIMENTS",
    "Experiment",
    "Protocol",
    "check_splits",
    "draw_splits",
    "possible_experiments",
    "usable_corpus",
]


class Experiment(NamedTuple):
    task: str  # "gender" or "age"
    group: str  # who takes part: "all", a gender or an age group

    @property
    def classes(self) -> tuple[str, str]:
        """The negative class, then the positive one."""
        return ("female", "male") if self.task == "gender" else ("adult", "teen")

    def includes(self, subject: Subject) -> bool:
        labels = (subject.gender, subject.age_group)
        return self.group in ("all", *labels) and any(name in labels for name in self.classes)

    def label(self, subject: Subject) -> int:
        return int(self.classes[1] in (subject.gender, subject.age_group))


EXPERIMENTS = {
    f"{task}_{group}": Experiment(task, group)
    for task, groups in {"gender": ("all", "teen", "adult"), "age": ("all", "female", "male")}.items()
    for group in groups
}


@dataclasses.dataclass(frozen=True)
class Protocol:
    experiments: tuple[str, ...] = setting(tuple(EXPERIMENTS), "The experiments to run.")
    train_share: float = setting(0.7, "The share of each stratum's subjects that is not tested on.", 0, 1)
    validation_share: float = setting(0.0, "The part of that share that is held out for validation.", 0, 1)
    max_excluded_share: float = setting(0.05, "Stop if a larger share of the recordings is unusable.", 0, 1)
    shuffle_labels: bool = setting(False, "A control: deal the labels out among the subjects at random.")

    def __post_init__(self) -> None:
        check_settings(self)
        if not self.experiments or not set(self.experiments) <= set(EXPERIMENTS):
            named = ",".join(self.experiments)
            raise GaitavError(f"experiments is {named!r}; choose from {', '.join(EXPERIMENTS)}")
        object.__setattr__(
            self, "experiments", tuple(name for name in EXPERIMENTS if name in self.experiments)
        )


def usable_corpus(corpus: Corpus, protocol: Protocol, shortest: int) -> Corpus:
    """Leaves out recordings under `shortest` samples, and shuffles the labels if the protocol says so.

    Raises:
      GaitavError: if too many recordings are left out, or the rest could leak between subjects.
    """
    recordings = [recording for recording in corpus.recordings if len(recording.signal) >= shortest]
    excluded = dict(corpus.excluded) | {
        recording.name: f"too short: {len(recording.signal)} samples, for a window of {shortest}"
        for recording in corpus.recordings
        if len(recording.signal) < shortest
    }
    total = len(set(map(file_name, recordings))) + len(excluded)
    if not recordings or len(excluded) > protocol.max_excluded_share * total:
        reasons = Counter(reason.partition(":")[0] for reason in excluded.values())
        counted = ", ".join(f"{count} {reason}" for reason, count in reasons.items())
        examples = "; ".join(f"{name}: {reason}" for name, reason in list(excluded.items())[:3])
        raise GaitavError(
            f"{len(excluded)} of {total} recordings are unusable ({counted}), and max_excluded_share allows "
            f"{protocol.max_excluded_share:.0%}. The first: {examples}"
        )
    corpus = corpus._replace(recordings=recordings, excluded=dict(sorted(excluded.items())))
    _check_identities(corpus)
    return _with_shuffled_labels(corpus) if protocol.shuffle_labels else corpus


def possible_experiments(subjects: Sequence[Subject]) -> tuple[str, ...]:
    """Those with at least four subjects of each class, for data that may lack a label, or children."""

    def smaller_class(experiment: Experiment) -> int:
        counts = Counter(experiment.label(subject) for subject in subjects if experiment.includes(subject))
        return min(counts[0], counts[1])

    if not (names := tuple(name for name, each in EXPERIMENTS.items() if smaller_class(each) >= 4)):
        raise GaitavError(
            "too few subjects: an experiment needs 4 of each gender, or 4 under 20 and 4 adults"
        )
    return names


def draw_splits(subjects: Sequence[Subject], seeds: Iterable[int], protocol: Protocol) -> dict[int, Split]:
    """One split a seed, stratified by gender and age group, which serves every experiment and model."""
    strata = {subject.id: subject.stratum for subject in subjects}
    return {
        seed: stratified_split(strata, seed, protocol.train_share, protocol.validation_share)
        for seed in seeds
    }


def check_splits(subjects: Sequence[Subject], splits: Mapping[int, Split], protocol: Protocol) -> None:
    """Raises unless every experiment has both of its classes in every role of every split."""
    if not splits:
        raise GaitavError("there is no split to run")
    for name in protocol.experiments:
        experiment = EXPERIMENTS[name]
        members = [subject for subject in subjects if experiment.includes(subject)]
        for seed, split in splits.items():
            if lacking := [subject.id for subject in members if subject.id not in split]:
                raise GaitavError(f"split {seed} gives no role to subject {lacking[0]}, whom {name} needs")
            counts = Counter((experiment.label(subject), split[subject.id]) for subject in members)
            for role in sorted({"train", "test", *split.values()}):
                for label, class_name in enumerate(experiment.classes):
                    if not counts[label, role]:
                        size = sum(experiment.label(subject) == label for subject in members)
                        raise GaitavError(
                            f"{name}: the class {class_name} is too small to split: none of its {size} "
                            f"subjects is in the {role} set of split {seed}. Add subjects, or leave {name} out."
                        )


def _check_identities(corpus: Corpus) -> None:
    if repeated := [id for id, count in Counter(each.id for each in corpus.subjects).items() if count > 1]:
        raise GaitavError(f"subject {repeated[0]} has recordings with different labels")
    first_with_samples: dict[int, Recording] = {}
    for recording in (*corpus.recordings, *corpus.training_only):
        first = first_with_samples.setdefault(hash(recording.signal.tobytes()), recording)
        if first.subject.id != recording.subject.id:
            raise GaitavError(f"{first.name} and {recording.name} hold the same samples under two subjects")


def _with_shuffled_labels(corpus: Corpus) -> Corpus:
    subjects = {subject.id: subject for subject in corpus.subjects}
    donors = dict(zip(subjects, shuffled(subjects, "labels"), strict=True))
    recordings = [
        recording._replace(subject=subjects[donors[recording.subject.id]]._replace(id=recording.subject.id))
        for recording in corpus.recordings
    ]
    return corpus._replace(description=f"{corpus.description}, with LABELS SHUFFLED", recordings=recordings)
