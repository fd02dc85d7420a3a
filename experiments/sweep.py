"""A grid or a random search over the flags of experiments.gait. docs/sweeps.md has the details.

python -m experiments.sweep --vary=learning_rate=3e-4,1e-3,3e-3 --vary=dropout_rate=0.05,0.3
python -m experiments.sweep --model=fast --vary=learning_rate=log:1e-3..3e-2 --random_trials=8
"""

import contextlib
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from absl import flags

from experiments import cli, gait
from gaitav.cluster import Cluster
from gaitav.errors import GaitavError, naming
from gaitav.gait.search import MAX_TRIALS, Range, grid, random_search
from gaitav.gait.selection import METRICS
from gaitav.gait.sweep import VALIDATION_SHARE, Sweep, Trial, plan_sweep, run_sweep
from gaitav.training.waves import Execution
from gaitav.io.paths import as_path
from gaitav.io.recordings import Corpus
from gaitav.io.runs import default_run_dir
from gaitav.report.sweep import sweep_tables

FLAGS = flags.FLAGS
OWN_FLAGS = ("vary", "random_trials", "search_seed", "select_by")
# Other flags change who is validated and tested, so each of their combinations is a sweep of its own.
CHOSEN_FLAGS = {"model", "training_parts", *gait.MODEL_FLAGS}
Point = Mapping[str, Any]


def define_flags() -> None:
    gait.define_flags()
    FLAGS.set_default("validation_share", VALIDATION_SHARE)
    flags.DEFINE_multi_string(
        "vary",
        [],
        "A flag and its values, as epochs=5,10 or filters=[8,8],[16,16]; in a random search also "
        "dropout_rate=0..0.5 or learning_rate=log:1e-4..1e-2. Give it once for each flag.",
    )
    flags.DEFINE_integer("random_trials", 0, "How many trials to draw; 0 for the whole grid.", 0, MAX_TRIALS)
    flags.DEFINE_integer("search_seed", 0, "Seeds the random search.", 0, 10**9)
    flags.DEFINE_enum("select_by", "accuracy", METRICS, "What chooses the winners, on validation subjects.")


def search_points() -> list[dict[str, Any]]:
    if not FLAGS.vary:
        raise GaitavError("a sweep needs a flag to vary, such as --vary=learning_rate=1e-4,1e-3")
    space: dict[str, Any] = {}
    for text in FLAGS.vary:
        name, _, values = text.partition("=")
        with naming(f"--vary={text}"):
            if name not in cli.setting_flags() or name in (*OWN_FLAGS, *vars(Execution())):
                raise GaitavError(f"{name!r} is no flag of experiments.gait that decides a result")
            if name in space or FLAGS[name].present:
                raise GaitavError(f"{name} is given twice, here and in another flag or a --flagfile")
            space[name] = _parse_values(name, values)
    if FLAGS.random_trials:
        return random_search(space, FLAGS.random_trials, FLAGS.search_seed)
    cli.refuse_flags(["search_seed"], "a grid")
    return grid(space)


def _parse_values(name: str, text: str) -> list[Any] | Range:
    def parsed(value: str) -> Any:
        with _flags_at({name: value}):
            return FLAGS[name].value

    if FLAGS[name].flag_type() in ("int", "float") and (ends := re.fullmatch(r"(log:)?(.+?)\.\.(.+)", text)):
        return Range(parsed(ends[2]), parsed(ends[3]), log=bool(ends[1]))
    values = [value.strip() for value in re.split(r",(?![^\[]*\])", text)]
    if not all(values):
        raise GaitavError("a value is empty")
    if isinstance(FLAGS[name].parser, flags.ListParser):
        if not all(re.fullmatch(r"\[[^\[\]]*\]", value) for value in values):
            raise GaitavError(f"{name} takes lists, so each value goes in brackets, as [1,2],[3,4]")
        values = [value[1:-1] for value in values]
    return list(map(parsed, values))


@contextlib.contextmanager
def _flags_at(point: Point) -> Iterator[None]:
    # Not absl's flagsaver, which deletes the flags of any library that is first imported meanwhile.
    before = {name: (FLAGS[name].value, FLAGS[name].present) for name in point}
    try:
        for name, value in point.items():
            FLAGS[name].parse(cli.as_flag_text(value))
        yield
    except flags.IllegalFlagValueError as error:
        raise GaitavError(str(error)) from error
    finally:
        for name, (value, present) in before.items():
            FLAGS[name].value, FLAGS[name].present = value, present


def load_sweep(points: Sequence[Point]) -> tuple[Sweep, dict[str, Any]]:
    """Also returns the settings that the flags left to defaults, where all trials agree."""
    corpora: dict[str, Corpus] = {}
    trials, defaults = [], []
    for point in points:
        with _flags_at(point):
            method = gait.load_method()
            if (walks := repr([FLAGS.training_parts, FLAGS.model])) not in corpora:
                corpora[walks] = gait.load_corpus()
            corpus = corpora[walks]
            protocol = gait.load_protocol(corpus)
            defaults.append(gait.resolved_settings(corpus, protocol))
            flag_file = cli.flag_file("experiments.gait", defaults[-1], without=OWN_FLAGS)
            trials.append(Trial(point, method, corpus.training_only, flag_file))
    sweep = plan_sweep(corpus, trials, gait.named_seeds(), protocol, FLAGS.splits_file, FLAGS.select_by)
    return sweep, _agreed(defaults)


def _agreed(settings: Sequence[Point]) -> dict[str, Any]:
    return {name: value for name, value in settings[0].items() if all(s.get(name) == value for s in settings)}


def main() -> None:
    points, execution = search_points(), cli.config_from_flags(Execution())
    cli.configure_libraries(cli.config_from_flags(Cluster()))
    by_data: dict[str, tuple[Point, list[Point]]] = {}
    for point in points:
        data: Point = {name: value for name, value in point.items() if name not in CHOSEN_FLAGS}
        by_data.setdefault(repr(data), (data, []))[1].append(
            {n: v for n, v in point.items() if n not in data}
        )
    sweeps, defaults = [], []
    for data, chosen in by_data.values():  # all are checked before any trains
        with _flags_at(data):
            sweep, agreed = load_sweep(chosen)
        sweeps.append((data, sweep))
        defaults.append(agreed)
    fixed = {name: value for name, value in _agreed(defaults).items() if name not in points[0]}
    flag_file = cli.flag_file("experiments.sweep", fixed)
    for data, sweep in sweeps:
        out_dir = as_path(
            default_run_dir("sweep", {**sweep.settings, **sweep.fixed, "vary": sorted(points[0])})
        )
        if FLAGS.out_dir:
            out_dir = as_path(FLAGS.out_dir) / out_dir.name if data else as_path(FLAGS.out_dir)
        named = "".join(f" --{name}={cli.as_flag_text(value)}" for name, value in data.items())
        gait.announce(sweep.first, out_dir, f"Trials: {len(sweep.trials)}{named and f', with{named}'}")
        results = run_sweep(sweep, out_dir, None, execution, cli.progress_bar, flag_file)
        cli.print_results(sweep_tables(results), sweep.first.source, out_dir)


if __name__ == "__main__":
    define_flags()
    cli.run(main)
