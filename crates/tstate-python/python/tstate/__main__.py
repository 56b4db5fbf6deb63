"""`python -m tstate` is the `tstate` command."""

import sys

from ._program import main

if __name__ == "__main__":
    sys.exit(main())
