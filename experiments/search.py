"""The flags of a sweep: `--vary` and its kin, for any command that has a method."""

import contextlib
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from absl import flags

from experiments import cli, options
from gaitav.cluster import Cluster
from gaitav.errors import GaitavError, naming
from gaitav.evaluation.selection import METRICS
from gaitav.gait.search import MAX_TRIALS, Range, grid, random_search
from gaitav.io.paths import as_path
from gaitav.io.runs import default_run_dir
from gaitav.report.sweep import sweep_tables
from gaitav.report.tables import Table
from gaitav.study.sweep import Sweep, run_sweep
from gaitav.training.waves import Execution

__all__ = ["OWN_FLAGS", "Point", "define_flags", "flags_at", "run_search"]

FLAGS = flags.FLAGS
OWN_FLAGS = ("vary", "random_trials", "search_seed", "select_by")
Point = Mapping[str, Any]


def define_flags(select_by: str) -> None:
    flags.DEFINE_multi_string(
        "vary",
        [],
        "A flag and its values, as epochs=5,10 or filters=[8,8],[16,16]; in a random search also "
        "dropout_rate=0..0.5 or learning_rate=log:1e-4..1e-2. Give it once for each flag.",
        **cli.OWNER,
    )
    flags.DEFINE_integer(
        "random_trials", 0, "How many trials to draw; 0 for the whole grid.", 0, MAX_TRIALS, **cli.OWNER
    )
    flags.DEFINE_integer("search_seed", 0, "Seeds the random search.", 0, 10**9, **cli.OWNER)
    flags.DEFINE_enum(
        "select_by", select_by, METRICS, "What chooses the winners, on validation subjects.", **cli.OWNER
    )


def _points() -> list[dict[str, Any]]:
    if not FLAGS.vary:
        raise GaitavError("a sweep needs a flag to vary, such as --vary=learning_rate=1e-4,1e-3")
    space: dict[str, Any] = {}
    for text in FLAGS.vary:
        name, _, values = text.partition("=")
        with naming(f"--vary={text}"):
            if name not in cli.setting_flags() or name in (*OWN_FLAGS, *vars(Execution())):
                raise GaitavError(f"{name!r} is no flag of this command that decides a result")
            if name in space or FLAGS[name].present:
                raise GaitavError(f"{name} is given twice, here and in another flag or a --flagfile")
            space[name] = _parse_values(name, values)
    if FLAGS.random_trials:
        return random_search(space, FLAGS.random_trials, FLAGS.search_seed)
    cli.refuse_flags(["search_seed"], "a grid")
    return grid(space)


def _parse_values(name: str, text: str) -> list[Any] | Range:
    def parsed(value: str) -> Any:
        with flags_at({name: value}):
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
def flags_at(point: Point) -> Iterator[None]:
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


def _agreed(settings: Sequence[Point]) -> dict[str, Any]:
    return {name: value for name, value in settings[0].items() if all(s.get(name) == value for s in settings)}


def run_search(
    command: str,
    method_flag: str,
    load_sweep: Callable[[Sequence[Point]], tuple[Sweep, list[dict[str, Any]]]],
    tables: Callable[[Mapping[str, Any]], list[Table]],
) -> None:
    """Flags other than a method's change who is validated and tested, so each combination is a sweep of its own."""
    chosen_flags = {method_flag, *options.METHOD_FLAGS}
    points, execution = _points(), cli.config_from_flags(Execution())
    cli.configure_libraries(cli.config_from_flags(Cluster()))
    by_data: dict[str, tuple[Point, list[Point]]] = {}
    for point in points:
        data: Point = {name: value for name, value in point.items() if name not in chosen_flags}
        by_data.setdefault(repr(data), (data, []))[1].append(
            {n: v for n, v in point.items() if n not in data}
        )
    sweeps, defaults = [], []
    for data, chosen in by_data.values():  # all are checked before any trains
        with flags_at(data):
            sweep, settings = load_sweep(chosen)
        sweeps.append((data, sweep))
        defaults += settings
    fixed = {name: value for name, value in _agreed(defaults).items() if name not in points[0]}
    flag_file = cli.flag_file(command, fixed)
    for data, sweep in sweeps:
        out_dir = as_path(
            default_run_dir(
                "sweep", {**sweep.settings, **sweep.fixed, "vary": sorted(points[0]), "code": sweep.code}
            )
        )
        if FLAGS.out_dir:
            out_dir = as_path(FLAGS.out_dir) / out_dir.name if data else as_path(FLAGS.out_dir)
        named = "".join(f" --{name}={cli.as_flag_text(value)}" for name, value in data.items())
        options.announce(sweep.first, out_dir, f"Trials: {len(sweep.trials)}{named and f', with{named}'}")
        results = run_sweep(sweep, out_dir, None, execution, cli.progress_bar, flag_file)
        cli.print_results(sweep_tables(results, tables(results)), sweep.first.source, out_dir)
