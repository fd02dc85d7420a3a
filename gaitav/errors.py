"""The one exception that commands show as a message, without a traceback."""

__all__ = ["GaitavError"]


class GaitavError(ValueError):
    """A fault that the user can mend. The message names the file or setting, and the cause."""
