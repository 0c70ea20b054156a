"""`python -m rushlight` is the `rushlight` command."""

import sys

from rushlight.cli import main

if __name__ == "__main__":
    sys.exit(main())
