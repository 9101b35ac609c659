"""The command line: one thin module per command, imported on demand."""

import gc
import os
import sys


def main() -> None:
    """Every failure ends here as a message and an exit code."""
    # A run makes many objects and few cycles, so the collector's usual pace only costs time.
    gc.set_threshold(200_000)
    from memlint.cli.entry import dispatch

    try:
        code = dispatch(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        code = 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = 141
    except Exception as error:
        from memlint.cli.console import notify
        from memlint.errors import explained

        notify([explained(error)])
        code = 2
    gc.freeze()  # Spares the last collection, at exit.
    sys.exit(code)
