"""Commands: flags -> config -> library calls -> report."""
