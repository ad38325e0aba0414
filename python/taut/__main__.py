"""The taut command. It is the C program, which here can open Parquet too."""

import os
import signal
import sys

from . import _core


def main() -> int:
    """Runs the command line, and returns the exit status."""
    # Python has taken these signals for itself, but leaves alone an interrupt that is ignored.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _core.run_command((b"taut", *map(os.fsencode, sys.argv[1:])))


if __name__ == "__main__":
    sys.exit(main())
