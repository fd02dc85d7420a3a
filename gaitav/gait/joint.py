"""Our method: one ensemble a split gives gender, age group and age, and so serves all six experiments."""

import dataclasses
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from gaitav.errors import GaitavError
from gaitav.evaluation.splits import Split
from gaitav.gait.ensemble import member_name, train_ensembles
from gaitav.gait.protocol import EXPERIMENTS
from gaitav.gait.results import Ages, Predictions, Scored, SplitResult
from gaitav.training.steps import Progress
from gaitav.gait.walk_learner import WalkRecipe
from gaitav.gait.walk_network import WalkSizes
from gaitav.gait.walker import Walker, WalkPredictions, calibrated
from gaitav.training.waves import Outcome, train_runs
from gaitav.io.checkpoints import FINAL, load_checkpoint
from gaitav.io.paths import AnyPath, as_path
from gaitav.io.recordings import SAMPLE_RATE, Corpus, fingerprint_corpus
from gaitav.io.runs import claim_run, read_results
from gaitav.progress import OnProgress, ignore_progress

__all__ = ["BEST", "FAST", "PRESETS", "FittedWalker", "Joint", "fit_walker", "load_walker"]


@dataclasses.dataclass(frozen=True)
class Joint:
    sizes: WalkSizes = dataclasses.field(default_factory=WalkSizes)
    recipe: WalkRecipe = dataclasses.field(default_factory=WalkRecipe)

    shortest = SAMPLE_RATE

    @property
    def title(self) -> str:
        """The nearer of `best` and `fast`, with the settings that differ from it."""
        own = self.describe()
        changes = {
            name: [f"{key}={own[key]}" for key, value in preset.describe().items() if own[key] != value]
            for name, preset in PRESETS.items()
        }
        name = min(changes, key=lambda name: len(changes[name]))
        return f"{name}, with {', '.join(changes[name])}" if changes[name] else name

    def describe(self) -> dict[str, Any]:
        return {"name": "joint", **dataclasses.asdict(self.sizes), **dataclasses.asdict(self.recipe)}

    def fit_and_score(
        self,
        corpus: Corpus,
        splits: Mapping[int, Split],
        experiments: Sequence[str],
        train: Callable[..., list[Outcome]],
    ) -> Scored:
        """`train` is `gaitav.training.waves.train_runs`, bound to a folder."""
        ids = [subject.id for subject in corpus.subjects]
        trained_on = {_name(seed): [id for id in ids if splits[seed].get(id) == "train"] for seed in splits}
        ensembles = train_ensembles(corpus, trained_on, self.sizes, self.recipe, train)
        results, ages = {}, {}
        for seed, split in splits.items():
            _, (numbers, logits), slopes, members, epochs = ensembles[_name(seed)]
            progress = _mean_progress(members)
            p_male, p_teen, years = calibrated(logits, slopes)
            subjects = [corpus.recordings[number].subject for number in numbers]
            roles = np.array([split.get(subject.id, "") for subject in subjects])
            scored = {role: roles == role for role in ("test", "validation") if role in roles}
            true_ages = np.array([subject.age for subject in subjects])
            aged = {role: rows & ~np.isnan(true_ages + years) for role, rows in scored.items()}
            if aged["test"].any():
                ages[seed] = {
                    role: Ages(numbers[rows], true_ages[rows], years[rows])
                    for role, rows in aged.items()
                    if rows.any()
                }
            for name in experiments:
                experiment = EXPERIMENTS[name]
                included = np.array(list(map(experiment.includes, subjects)))
                labels = np.array(list(map(experiment.label, subjects)))
                columns = (
                    numbers,
                    np.zeros_like(numbers),
                    labels,
                    p_male if experiment.task == "gender" else p_teen,
                )
                predictions = {
                    role: {"recording": Predictions(*(column[rows & included] for column in columns))}
                    for role, rows in scored.items()
                }
                results[name, seed] = SplitResult(predictions, progress, epochs)
        steps = sum(len(member.loss) for ensemble in ensembles.values() for member in ensemble.progress)
        networks = sum(len(ensemble.progress) for ensemble in ensembles.values())
        return Scored(
            results, steps, networks, ages, {seed: ensembles[_name(seed)].slopes for seed in splits}
        )


BEST = Joint()
FAST = Joint(
    WalkSizes(crop=64, filters=(16, 32, 48), kernels=(5, 5, 3), strides=(2, 2, 2), hidden=32),
    WalkRecipe(
        members=1, steps=448, batch_size=48, learning_rate=0.012, dropout_rate=0.0, channel_dropout=0.0
    ),
)
PRESETS = {"best": BEST, "fast": FAST}


class FittedWalker(NamedTuple):
    """With answers for recordings by members that did not train on their subjects: an eighth of them a member."""

    walker: Walker
    recordings: np.ndarray  # by number in the corpus
    predictions: WalkPredictions


def fit_walker(
    corpus: Corpus, method: Joint, folder: AnyPath | str, on_progress: OnProgress = ignore_progress
) -> FittedWalker:
    """Trains on everyone. `folder` holds the checkpoints, from which the same call resumes.

    A subject's unknown gender is "", and an unknown age is `math.nan`.
    """
    folder, everyone = as_path(folder), {"everyone": [subject.id for subject in corpus.subjects]}
    with claim_run(folder, {"model": method.describe(), "data_fingerprint": fingerprint_corpus(corpus)}):
        train = functools.partial(train_runs, folder=folder / "networks", on_progress=on_progress)
        (ensemble,) = train_ensembles(corpus, everyone, method.sizes, method.recipe, train).values()
        walker = Walker(method.sizes, _variables(folder, "everyone"), ensemble.slopes)
    return FittedWalker(
        walker, ensemble.held_out.recording, calibrated(ensemble.held_out.values, ensemble.slopes)
    )


def load_walker(run_folder: AnyPath | str, seed: int, experiment: str | None = None) -> Walker:
    """The model of one split of a finished `best` or `fast` run.

    Of a sweep, it is that split's winner of `experiment`: by default the first one, or "years" for age in years.
    """
    folder = as_path(run_folder)
    results = read_results(folder)
    stored = {"model": results["config"].get("model"), "calibration": results.get("calibration", {})}
    if sweep := results.get("sweep"):
        experiment = experiment or results["config"]["experiments"][0]
        if not (winner := sweep["winners"].get(experiment, {}).get(str(seed))):
            raise GaitavError(f"{run_folder} holds no winner of {experiment} for split {seed}")
        stored = next(trial for trial in sweep["trials"] if trial["name"] == winner)
        folder = folder / "trials" / winner
        if "networks" not in stored:
            raise GaitavError(
                f"{run_folder} does not list its winners' settings: run the sweep again to add them"
            )
    elif experiment:
        raise GaitavError(f"{run_folder} is no sweep: one model serves all of its experiments")
    if str(seed) not in stored.get("calibration", {}):
        raise GaitavError(f"{run_folder} holds no best or fast model for split {seed}")
    model: Any = {name: tuple(v) if isinstance(v, list) else v for name, v in stored["model"].items()}
    sizes = WalkSizes(**{field.name: model[field.name] for field in dataclasses.fields(WalkSizes)})
    return Walker(sizes, _variables(folder, _name(seed)), np.array(stored["calibration"][str(seed)], float))


def _name(seed: int) -> str:
    return f"split_{seed}"


def _variables(run_folder: AnyPath, ensemble: str) -> Any:
    members = sum(path.name.startswith("member_") for path in (run_folder / "networks" / ensemble).iterdir())
    folders = [run_folder / "networks" / member_name(ensemble, member) / FINAL for member in range(members)]
    return jax.tree.map(lambda *leaves: np.stack(leaves), *(load_checkpoint(f)["variables"] for f in folders))


def _mean_progress(members: Sequence[Progress]) -> Progress:
    steps = min(len(member.loss) for member in members)
    return jax.tree.map(lambda *curves: np.mean([curve[:steps] for curve in curves], axis=0), *members)
