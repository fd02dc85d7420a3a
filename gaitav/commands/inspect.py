"""Say what was read from a file, and plot what a model would use."""

import argparse
from pathlib import Path

from gaitav.commands.flags import define_settings, settings_from
from gaitav.commands.startup import configure_jax
from gaitav.errors import GaitavError
from gaitav.pipeline import Reading

__all__ = ["define_flags", "run"]


def define_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", type=Path, metavar="FILE", help="A sensor table, zip or folder, sound, photo or video."
    )
    parser.add_argument(
        "--out", type=Path, help="The plot: .png, .pdf or .svg. Default: NAME.inspect.png, here."
    )
    define_settings(parser, "for files that are ambiguous", Reading)


def run(flags: argparse.Namespace) -> int:
    from gaitav.pipeline.inspection import inspect_file  # loads matplotlib

    out = (flags.out or Path(f"{flags.file.resolve().name}.inspect.png")).expanduser()
    if out.suffix.lower() not in (".png", ".pdf", ".svg") or out.resolve() == flags.file.resolve():
        raise GaitavError(f"--out={out} must end in .png, .pdf or .svg, and not be the file itself")
    configure_jax()
    facts, figure, usable = inspect_file(flags.file, settings_from(flags, Reading))
    for heading, text in {"File": flags.file, **facts}.items():
        print(f"{heading}: {text}")
    out.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(out, dpi=110)
    print(f"Plot: {out}")
    return int(not usable)
