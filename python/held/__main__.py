"""The `held` command."""

import signal
import sys

from . import _held


def main() -> int:
    """Runs the command line in `sys.argv`, and returns its exit status."""
    # Python would not look at Ctrl-C before the command has ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _held.run(["held", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
