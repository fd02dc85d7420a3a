"""Commands: flags -> config -> library calls -> report."""

from gaitav.commands.startup import configure_python

configure_python()  # here, to come before each command's imports
