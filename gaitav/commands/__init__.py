"""The command `gaitav`: flags -> library calls -> text."""

import argparse
import os
import sys
from collections.abc import Sequence

from gaitav import __version__
from gaitav.commands.startup import configure_python, escape_what_cannot_be_printed
from gaitav.errors import GaitavError

__all__ = ["main"]


def main(arguments: Sequence[str] | None = None) -> int:
    """The exit code: 0, 1 if a file or a setting was at fault, or 2 for flags that make no command."""
    configure_python()
    escape_what_cannot_be_printed()
    from gaitav.commands import evaluate, inspect, predict, train  # only now, and not for the experiments

    parser = argparse.ArgumentParser(
        "gaitav", description="Gender, age or your own labels from a walk, a voice and a face."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, module in [
        ("train", train),
        ("predict", predict),
        ("evaluate", evaluate),
        ("inspect", inspect),
    ]:
        command = commands.add_parser(
            name, help=module.__doc__, description=module.__doc__, allow_abbrev=False
        )
        module.define_flags(command)
        command.set_defaults(run=module.run)
    flags = parser.parse_args(arguments)
    try:
        return flags.run(flags)
    except BrokenPipeError:  # as in `gaitav predict ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (GaitavError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return 130
