"""The one exception that commands show as a message, without a traceback."""

import contextlib
from collections.abc import Iterator

__all__ = ["AmbiguousSubjectError", "GaitavError", "WeightsError", "naming", "needing_extra"]


class GaitavError(ValueError):
    """A fault that the user can mend. The message names the file or setting, and the cause."""


class AmbiguousSubjectError(GaitavError):
    """A recording shows several people, and nothing says who is meant."""


class WeightsError(GaitavError):
    """Pretrained weights cannot be had. That is no fault of the file at hand, so a batch should end."""


@contextlib.contextmanager
def naming(place: object) -> Iterator[None]:
    """Puts a file's name before the faults of code that sees only its content."""
    try:
        yield
    except GaitavError as error:
        if isinstance(error, WeightsError) or str(error).startswith(f"{place}: "):
            raise
        raise GaitavError(f"{place}: {error}") from error


@contextlib.contextmanager
def needing_extra(extra: str, what: str) -> Iterator[None]:
    """Around the imports of packages that a plain install lacks."""
    try:
        yield
    except ImportError as error:
        raise GaitavError(f'{what} needs an extra: pip install "gaitav[{extra}]"') from error
