"""What the commands share: common flags, JAX's set-up, and faults shown as one line."""

import copy
import dataclasses
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from logging import getLogger
from pathlib import Path
from typing import Any, TypeVar

from absl import app, flags, logging

from experiments.help import help_text
from gaitav.cluster import Cluster, join_cluster, process_number, sharing_faults
from gaitav.commands.console import progress_bar
from gaitav.commands.data import DATA_DIR_HELP, DATASET_HELP
from gaitav.commands.startup import announce_devices, configure_jax, escape_what_cannot_be_printed
from gaitav.errors import GaitavError
from gaitav.io.data_folders import absolute_folders
from gaitav.io.models import READY_MADE_PREFIX
from gaitav.io.paths import AnyPath, as_path
from gaitav.report.tables import Table, as_text

__all__ = [
    "OWNER",
    "as_flag_text",
    "config_from_flags",
    "configure_libraries",
    "define",
    "define_common_flags",
    "define_config_flags",
    "flag_file",
    "print_results",
    "progress_bar",
    "refuse_flags",
    "run",
    "setting_flags",
    "split_seeds",
]

FLAGS = flags.FLAGS
Config = TypeVar("Config")
OWNER: dict[str, Any] = {"module_name": sys.argv[0]}  # the command, so that its --help lists a flag
_PATH_FLAGS = (
    "data_dir",
    "manifest",
    "test_data_dir",
    "test_manifest",
    "init",
    "splits_file",
    "noise_files",
    "room_files",
)
_DATASET_FLAGS = {"data_dir": "dataset", "test_data_dir": "test_dataset"}


def define_common_flags(datasets: list[str] | None, default_seeds: int) -> None:
    """Call this and `define_config_flags` only under `if __name__ == "__main__"`: flag names are global."""
    default = "Without this, --data_dir and --manifest, synthetic data."
    if datasets:
        flags.DEFINE_enum("dataset", None, datasets, default, **OWNER)
    else:
        flags.DEFINE_string("dataset", None, f"{DATASET_HELP} {default}", **OWNER)
    folder = "The folder of your copy of the data set." if datasets else DATA_DIR_HELP
    flags.DEFINE_string("data_dir", None, folder, **OWNER)
    flags.DEFINE_string("manifest", None, "A table of your own recordings, instead of a data set.", **OWNER)
    flags.DEFINE_string(
        "out_dir",
        None,
        "A folder, or gs://BUCKET/FOLDER. Default: in runs/, named after the settings.",
        **OWNER,
    )
    flags.DEFINE_integer("split_seeds", default_seeds, "How many splits to draw.", 1, 10_000, **OWNER)
    flags.DEFINE_integer("first_seed", 0, "The first split's seed; the others count up.", 0, 10**9, **OWNER)


def split_seeds() -> range:
    return range(FLAGS.first_seed, FLAGS.first_seed + FLAGS.split_seeds)


def define_config_flags(*configs: Any, **presets: Sequence[Any]) -> None:
    """A flag for each field of the dataclasses, with the field's `metadata["help"]`.

    `configs` give their values as the defaults. The flags of `presets`, such as each model's configs, have no
    default of their own, and their help lists each preset's.
    """
    for config in configs:
        for field in dataclasses.fields(config):
            define(
                field.name,
                type(field.default),
                as_flag_text(getattr(config, field.name)),
                field.metadata["help"],
            )
    uses = defaultdict(list)
    for name, preset in presets.items():
        for config in preset:
            for field in dataclasses.fields(config):
                uses[field.name].append((field, f"{name}: {as_flag_text(getattr(config, field.name))}"))
    for (field, default), *others in uses.values():
        define(
            field.name,
            type(field.default),
            None,
            f"{field.metadata['help']} ({'; '.join([default, *(text for _, text in others)])})",
        )


def config_from_flags(config: Config) -> Config:
    """`config`, with the values of its fields' flags."""
    values = {}
    for field in dataclasses.fields(config):  # type: ignore[arg-type]
        if (value := FLAGS[field.name].value) is None:
            continue
        if isinstance(field.default, tuple):
            item_type = type(field.default[0]) if field.default else str
            try:
                value = tuple(item_type(item) for item in value)
            except ValueError:
                listed = ",".join(value)
                raise GaitavError(f"--{field.name}={listed}: each must be {item_type.__name__}") from None
        values[field.name] = value
    return dataclasses.replace(config, **values)  # type: ignore[type-var]


def refuse_flags(names: Iterable[str], context: str) -> None:
    """A flag that would be ignored is an error: a sweep over it would look like a finding."""
    for name in names:
        if FLAGS[name].value != FLAGS[name].default:
            raise GaitavError(f"--{name} does not apply to {context}")


def setting_flags() -> list[str]:
    """The names of the command's flags, but for those that say where it runs and writes."""
    owned = {flag.name for flag in FLAGS.get_flags_for_module(OWNER["module_name"])}
    return sorted(owned - {"out_dir", *vars(Cluster())})


def flag_file(command: str, resolved: Mapping[str, Any], without: Collection[str] = ()) -> str:
    """The flags that repeat this run from any folder: those given, and `resolved`, whose defaults might change."""
    lines = [f"# python -m {command} --flagfile=THIS_FILE"]
    for name in setting_flags():
        if name in without or not (FLAGS[name].present or name in resolved):
            continue
        flag = copy.deepcopy(FLAGS[name])
        if not flag.present:
            flag.parse(as_flag_text(resolved[name]))
        if name in _DATASET_FLAGS and flag.value and "," in (FLAGS[_DATASET_FLAGS[name]].value or ""):
            flag.value = absolute_folders(flag.value)
        elif name in _PATH_FLAGS and flag.value and not str(flag.value).startswith(READY_MADE_PREFIX):
            flag.value = (
                list(map(_absolute, flag.value)) if isinstance(flag.value, list) else _absolute(flag.value)
            )
        for value in flag.value if isinstance(flag.value, list) else [flag.value]:
            # absl would read a second line as another flag, and strips each line.
            if isinstance(value, str) and (value != value.strip() or "\n" in value or "\r" in value):
                raise GaitavError(
                    f"--{name}={value!r}: a flag file cannot hold a line break or an outer space"
                )
        lines.append(flag.serialize())
    return "\n".join(lines) + "\n"


def print_results(tables: Iterable[Table], source: str, out_dir: AnyPath) -> None:
    if not process_number():
        print(*map(as_text, tables), f"Data: {source}\nReport: {out_dir / 'report.html'}", sep="\n\n")


def _absolute(name: str) -> str:
    return str(path.absolute() if isinstance(path := as_path(name), Path) else path)


def define(name: str, kind: type, default: str | None, help: str) -> None:
    definers: dict[type, Callable] = {
        bool: flags.DEFINE_boolean,
        int: flags.DEFINE_integer,
        float: flags.DEFINE_float,
        str: flags.DEFINE_string,
        tuple: flags.DEFINE_list,
    }
    definers[kind](name, default, help, **OWNER)


def as_flag_text(value: Any) -> str:
    return ",".join(map(str, value)) if isinstance(value, tuple | list) else str(value)


def run(main: Callable[..., None], arguments: Sequence[str] = ()) -> None:
    """Parses the flags, and calls `main` with the positional arguments that `arguments` names.

    A last name of "..." takes any more.
    """

    def guarded(command: list[str]) -> None:
        if "..." not in arguments and (extra := command[1 + len(arguments) :]):
            sys.exit(f"error: unexpected argument {extra[0]!r}; settings are given as --name=value")
        if missing := [name for name in arguments[len(command) - 1 :] if name != "..."]:
            sys.exit(f"error: {' and '.join(missing)} must be given; see --help")
        if not FLAGS["verbosity"].present:
            logging.set_verbosity(logging.ERROR)  # TFDS and Orbax narrate every step
            getLogger("jax").setLevel("WARNING")
        try:
            with sharing_faults():
                main(*command[1:])
        except (GaitavError, OSError) as error:
            sys.exit(f"error: {error}")
        except KeyboardInterrupt:
            print("Interrupted.", file=sys.stderr)
            sys.exit(130)

    def parsed(command: list[str]) -> list[str]:
        if any(re.fullmatch(r"--?(h|\?|help(short)?)", each) for each in command[1:]):
            print(help_text())
            sys.exit(0)
        try:
            return app.parse_flags_with_usage(command)
        except SystemExit:  # absl exits with 1 after it has shown the help
            if any(re.fullmatch(r"--?help(full|xml)", each) for each in command):
                sys.exit(0)
            raise

    escape_what_cannot_be_printed()
    app.run(guarded, flags_parser=parsed)


def configure_libraries(cluster: Cluster | None = None) -> None:
    """A JAX device for each core, and a cache of compiled programs. Call it before any JAX operation."""
    configure_jax()
    join_cluster(cluster or Cluster())
    announce_devices()
