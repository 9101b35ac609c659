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
    status: int | None  # None: it ran out of time
    output: bytes
    errors: str


def run_program(
    command: list[str] | str,
    seconds: float,
    *,
    stdin: bytes = b"",
    folder: str | None = None,
    env: Mapping[str, str] | None = None,
) -> Finished:
    """Run a program, or a shell command if `command` is a string. After `seconds`, stop it and its children.

    It gets a session of its own, so it has no terminal to prompt on. Its streams are files, since a grandchild could
    hold a pipe open. Safe to call from several threads.
    """
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        given.write(stdin)
        given.seek(0)
        process = subprocess.Popen(
            command,
            shell=isinstance(command, str),
            stdin=given,
            stdout=output,
            stderr=errors,
            cwd=folder,
            env=env,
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
    """SIGTERM comes first, so that git removes its locks and half-made clones."""
    if sys.platform == "win32":
        process.kill()
    else:
        for way in (signal.SIGTERM, signal.SIGKILL):
            with contextlib.suppress(OSError, subprocess.TimeoutExpired):
                os.killpg(process.pid, way)
                process.wait(_GRACE_SECONDS)
