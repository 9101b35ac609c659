"""Run another program with a time limit."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from typing import NamedTuple

_GRACE_SECONDS = 1


class Finished(NamedTuple):
    status: int | None  # None: it was stopped
    output: bytes
    errors: str


def run_unattended(command: list[str], folder: str, variables: Mapping[str, str] | None, seconds: float) -> Finished:
    """Its own session has no terminal to prompt on. It writes to files, since a grandchild could hold a pipe open."""
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=errors,
            cwd=folder,
            env=variables,
            start_new_session=True,
        )
        try:
            status = process.wait(seconds)
        except subprocess.TimeoutExpired:
            status = None
        finally:
            if process.returncode is None:
                _stop(process)
        output.seek(0)
        errors.seek(0)
        return Finished(status, output.read(), errors.read().decode("utf-8", "replace"))


def _stop(process: "subprocess.Popen[bytes]") -> None:
    """Gently first, so that git removes its locks and half-made clones."""
    if sys.platform == "win32":
        process.kill()
    else:
        for way in (signal.SIGTERM, signal.SIGKILL):
            with contextlib.suppress(OSError, subprocess.TimeoutExpired):
                os.killpg(process.pid, way)
                process.wait(_GRACE_SECONDS)
