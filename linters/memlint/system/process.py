"""Run another program with a time limit."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping
from typing import NamedTuple

_GRACE_SECONDS = 1
_POLL_SECONDS = 0.1


class Finished(NamedTuple):
    status: int | None  # None: it ran out of time, or was cancelled
    output: bytes
    errors: str


def run_program(
    command: list[str] | str,
    seconds: float,
    *,
    stdin: bytes = b"",
    folder: str | None = None,
    env: Mapping[str, str] | None = None,
    cancel: threading.Event | None = None,
) -> Finished:
    """Run a program, or a shell command if `command` is a string. After `seconds`, stop it and its children.

    It gets a session of its own, so it has no terminal to prompt on. Its streams are files, since a grandchild could
    hold a pipe open. Safe to call from several threads; Ctrl-C reaches only the main one, which can set `cancel`.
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
            status = process.wait(seconds) if cancel is None else _wait(process, seconds, cancel)
        except subprocess.TimeoutExpired:
            status = None
        finally:
            if process.returncode is None:
                _stop(process)
        output.seek(0)
        errors.seek(0)
        return Finished(status, output.read(), errors.read().decode("utf-8", "replace"))


@contextlib.contextmanager
def interruptible() -> Iterator[None]:
    """Within the block, SIGTERM and a closed terminal raise `KeyboardInterrupt`, as Ctrl-C does.

    After an interruption further signals do nothing, past the block too: a closing terminal sends several, and they
    must not cut short the saving of work.
    """
    names = ("SIGINT", "SIGTERM", "SIGHUP")
    before = {number: signal.getsignal(number) for number in signal.Signals if number.name in names}
    received: list[int] = []

    def interrupt(number: int, _: object) -> None:
        received.append(number)
        if len(received) == 1:
            raise KeyboardInterrupt

    for number, handler in before.items():
        if handler is not signal.SIG_IGN:  # As under `nohup`.
            signal.signal(number, interrupt)
    try:
        yield
    except KeyboardInterrupt:
        received.append(signal.SIGINT)
        raise
    finally:
        for number, handler in () if received else before.items():
            signal.signal(number, handler)


def _wait(process: "subprocess.Popen[bytes]", seconds: float, cancel: threading.Event) -> int | None:
    deadline = time.monotonic() + seconds
    while not cancel.is_set() and time.monotonic() < deadline:
        with contextlib.suppress(subprocess.TimeoutExpired):
            return process.wait(_POLL_SECONDS)
    return None


def _stop(process: "subprocess.Popen[bytes]") -> None:
    """SIGTERM comes first, so that git removes its locks and half-made clones."""
    if sys.platform == "win32":
        process.kill()
    else:
        for way in (signal.SIGTERM, signal.SIGKILL):
            with contextlib.suppress(OSError, subprocess.TimeoutExpired):
                os.killpg(process.pid, way)
                process.wait(_GRACE_SECONDS)
