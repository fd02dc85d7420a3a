"""What the commands share: common flags, JAX's set-up, and faults shown as one line."""

import dataclasses
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from absl import app, flags, logging

from gaitav.commands.console import configure_jax, configure_tfds, progress_bar
from gaitav.errors import GaitavError

__all__ = [
    "config_from_flags",
    "configure_libraries",
    "define_common_flags",
    "define_config_flags",
    "progress_bar",
    "refuse_flags",
    "run",
    "split_seeds",
]

FLAGS = flags.FLAGS
Config = TypeVar("Config")


def define_common_flags(datasets: list[str], default_seeds: int) -> None:
    """Call this and `define_config_flags` only under `if __name__ == "__main__"`: flag names are global."""
    owner: dict[str, Any] = {"module_name": sys.argv[0]}  # so that --help lists them
    flags.DEFINE_enum(
        "dataset", None, datasets, "Without this, --data_dir and --manifest, synthetic data.", **owner
    )
    flags.DEFINE_string("data_dir", None, "The folder of your copy of the data set.", **owner)
    flags.DEFINE_string("manifest", None, "A table of your own recordings, instead of a data set.", **owner)
    flags.DEFINE_string("out_dir", None, "Default: a folder in runs/, named after the settings.", **owner)
    flags.DEFINE_integer("split_seeds", default_seeds, "How many splits to draw.", 1, 10_000, **owner)
    flags.DEFINE_integer("first_seed", 0, "The first split's seed; the others count up.", 0, 10**9, **owner)


def split_seeds() -> range:
    return range(FLAGS.first_seed, FLAGS.first_seed + FLAGS.split_seeds)


def define_config_flags(*configs: Any, **presets: Sequence[Any]) -> None:
    """A flag for each field of the dataclasses, with the field's `metadata["help"]`.

    `configs` give their values as the defaults. The flags of `presets`, such as each model's configs, have no
    default of their own, and their help lists each preset's.
    """
    for config in configs:
        for field in dataclasses.fields(config):
            _define(field, _as_text(getattr(config, field.name)), field.metadata["help"])
    uses = defaultdict(list)
    for name, preset in presets.items():
        for config in preset:
            for field in dataclasses.fields(config):
                uses[field.name].append((field, f"{name}: {_as_text(getattr(config, field.name))}"))
    for (field, default), *others in uses.values():
        _define(
            field, None, f"{field.metadata['help']} ({'; '.join([default, *(text for _, text in others)])})"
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


def _define(field: dataclasses.Field, default: str | None, help: str) -> None:
    definers: dict[type, Callable] = {
        bool: flags.DEFINE_boolean,
        int: flags.DEFINE_integer,
        float: flags.DEFINE_float,
        str: flags.DEFINE_string,
        tuple: flags.DEFINE_list,
    }
    definers[type(field.default)](field.name, default, help, module_name=sys.argv[0])


def _as_text(value: Any) -> str:
    return ",".join(map(str, value)) if isinstance(value, tuple) else str(value)


def run(main: Callable[..., None], arguments: Sequence[str] = ()) -> None:
    """Parses the flags, and calls `main` with the positional arguments that `arguments` names."""

    def guarded(command: list[str]) -> None:
        if extra := command[1 + len(arguments) :]:
            sys.exit(f"error: unexpected argument {extra[0]!r}; settings are given as --name=value")
        if missing := arguments[len(command) - 1 :]:
            sys.exit(f"error: {' and '.join(missing)} must be given; see --help")
        if not FLAGS["verbosity"].present:
            logging.set_verbosity(logging.ERROR)  # TFDS and Orbax narrate every step
        try:
            main(*command[1:])
        except (GaitavError, OSError) as error:
            sys.exit(f"error: {error}")
        except KeyboardInterrupt:
            print("Interrupted.", file=sys.stderr)
            sys.exit(130)

    app.run(guarded)


def configure_libraries() -> None:
    """A JAX device for each core, and a cache of compiled programs. Call it before any JAX operation."""
    configure_tfds()
    configure_jax()
