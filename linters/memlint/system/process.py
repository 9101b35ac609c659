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
from typing import Any, NamedTuple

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
        options = {"stdin": given, "stdout": output, "stderr": errors, "cwd": folder, "env": env}
        with _process_tree(command, shell=isinstance(command, str), **options) as process:
            try:
                status = process.wait(seconds) if cancel is None else _wait(process, seconds, cancel)
            except subprocess.TimeoutExpired:
                status = None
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


@contextlib.contextmanager
def _process_tree(command: list[str] | str, **options: Any) -> "Iterator[subprocess.Popen[bytes]]":
    """Start a program. If it still runs when the block ends, stop it and all that it has started."""
    if sys.platform == "win32":
        from memlint.system import windows

        process = subprocess.Popen(command, creationflags=windows.SUSPENDED, **options)
        with contextlib.closing(windows.Job(process._handle)) as job:  # type: ignore[attr-defined]
            try:
                yield process
            finally:
                if process.returncode is None:
                    job.stop()
                    process.kill()  # In case the system has refused it a job.
    else:
        process = subprocess.Popen(command, start_new_session=True, **options)
        try:
            yield process
        finally:
            if process.returncode is None:
                # SIGTERM comes first, so that git removes its locks and half-made clones.
                for way in (signal.SIGTERM, signal.SIGKILL):
                    with contextlib.suppress(OSError, subprocess.TimeoutExpired):
                        os.killpg(process.pid, way)
                        process.wait(_GRACE_SECONDS)
