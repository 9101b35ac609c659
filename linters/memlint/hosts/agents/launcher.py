"""How an installed hook starts memlint, whatever the agent's PATH is."""

import os
import sys


def launcher() -> list[str]:
    """The script that is running, or else this Python. `-P` keeps a project's own files off its import path."""
    script = os.path.abspath(sys.argv[0])
    if os.path.basename(script) == "memlint" and os.access(script, os.X_OK) and os.path.isfile(script):
        return [script.replace(os.sep, "/")]
    return [sys.executable.replace(os.sep, "/"), "-P", "-m", "memlint"]
