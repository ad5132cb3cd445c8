"""The command line, as ``python -m evograph``."""

import sys

from evograph.cli import main

if __name__ == "__main__":
    sys.exit(main())
