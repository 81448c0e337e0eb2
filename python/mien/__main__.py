"""The command `mien`."""

import os
import signal
import sys

from ._lib import native


def main() -> int:
    # Python's own handlers would keep these from the engine.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    return native.main([b"mien", *map(os.fsencode, sys.argv[1:])])


if __name__ == "__main__":
    sys.exit(main())
