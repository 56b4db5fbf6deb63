"""The `tstate` command."""

from __future__ import annotations

import signal
import sys

from . import _native


def main() -> int:
    # The command ends a run with its report on Ctrl-C. Python's handler would add a KeyboardInterrupt after that.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(["tstate", *sys.argv[1:]], launcher())


def launcher() -> list[str]:
    """The words that start the command. This package may have been found by a path that only this process knows."""
    path = [entry for entry in sys.path if isinstance(entry, str)]
    return [
        sys.executable or "",
        "-c",
        f"import sys; sys.path[:] = {path!a}; import {__name__} as p; sys.exit(p.main())",
    ]
