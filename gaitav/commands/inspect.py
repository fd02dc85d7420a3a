"""Say what was read from a file, and plot what a model would use."""

import argparse
import io
from pathlib import Path

from gaitav.commands.flags import define_settings, settings_from
from gaitav.commands.startup import configure_jax
from gaitav.errors import GaitavError
from gaitav.inputs.sources import refuse_unused
from gaitav.io.atomic import write_atomically
from gaitav.io.paths import as_path
from gaitav.io.recordings import Recording, Subject
from gaitav.pipeline import Reading

__all__ = ["define_flags", "run"]

_CREATOR = "gaitav inspect, which may replace this plot"  # all three formats keep it as plain text


def define_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", type=Path, metavar="FILE", help="A sensor table, zip or folder, sound, photo or video."
    )
    parser.add_argument("--out", help="The plot: .png, .pdf or .svg. Default: NAME.inspect.png, here.")
    define_settings(parser, "for files that are ambiguous", Reading)


def run(flags: argparse.Namespace) -> int:
    from gaitav.pipeline.inspection import inspect_file  # loads matplotlib

    out = as_path(flags.out or f"{flags.file.resolve().name}.inspect.png")
    if out.suffix.lower() not in (".png", ".pdf", ".svg") or out.resolve() == flags.file.resolve():
        raise GaitavError(f"--out={out} must end in .png, .pdf or .svg, and not be the file itself")
    if out.exists() and not (out.is_file() and _CREATOR.encode() in out.read_bytes()):
        raise GaitavError(f"{out} is not a plot of gaitav inspect, and is left as it is: name another --out")
    refuse_unused(settings_from(flags, Reading), [Recording("", Subject(""), inputs={"file": flags.file})])
    configure_jax()
    facts, figure, usable = inspect_file(flags.file, settings_from(flags, Reading))
    for heading, text in {"File": flags.file, **facts}.items():
        print(f"{heading}: {text}")
    figure.savefig(
        plot := io.BytesIO(), format=out.suffix[1:].lower(), dpi=110, metadata={"Creator": _CREATOR}
    )
    write_atomically(out, plot.getvalue())
    print(f"Plot: {out}")
    return int(not usable)
