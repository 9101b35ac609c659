"""Time whole processes, in turn, so that a slow spell of the machine hits all of them alike."""

import contextlib
import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple


class Command(NamedTuple):
    words: list[str]
    folder: Path
    stdin: bytes = b""
    env: dict[str, str] | None = None
    before: Callable[[], object] | None = None  # not timed


def best_times(commands: dict[str, Command], rounds: int) -> dict[str, float]:
    """Seconds. A first round, which compiles and fills caches, does not count."""
    times: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(rounds + 1):
        for name, command in commands.items():
            if command.before:
                command.before()
            start = time.perf_counter()
            process = _start(command)
            errors = process.communicate(command.stdin)[1]
            times[name].append(time.perf_counter() - start)
            if process.returncode not in (0, 1) or b"Traceback" in errors:
                raise SystemExit(f"{name} failed: {errors.decode(errors='replace')}")
    return {name: min(seconds[1:]) for name, seconds in times.items()}


def peak_megabytes(command: Command) -> float:
    """The most memory that the process and its workers held at once, shared pages counted once. Linux only."""
    process, peak = _start(command), 0
    while process.poll() is None:
        with contextlib.suppress(OSError, IndexError):
            children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
            maps = [Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in (process.pid, *children)]
            peak = max(peak, sum(int(text.split("Pss:")[1].split()[0]) for text in maps))
        time.sleep(0.01)
    return peak / 1024


def _start(command: Command) -> "subprocess.Popen[bytes]":
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    return subprocess.Popen(command.words, cwd=command.folder, env={**os.environ, **(command.env or {})}, **pipes)
