"""`python -m gaitav` is the command `gaitav`."""

import sys

from gaitav.commands import main

if __name__ == "__main__":
    sys.exit(main())
