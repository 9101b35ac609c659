"""Time whole processes, in turn, so that a slow spell of the machine hits all of them alike."""

import contextlib
import os
import resource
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


class Seconds(NamedTuple):
    wall: float
    cpu: float  # user and system, with that of workers and of git


def best_times(commands: dict[str, Command], rounds: int) -> dict[str, Seconds]:
    """A first round, which compiles and fills caches, does not count."""
    times: dict[str, list[Seconds]] = {name: [] for name in commands}
    for _ in range(rounds + 1):
        for name, command in commands.items():
            if command.before:
                command.before()
            start, cpu = time.perf_counter(), _cpu_of_children()
            process = _start(command)
            errors = process.communicate(command.stdin)[1]
            times[name].append(Seconds(time.perf_counter() - start, _cpu_of_children() - cpu))
            if process.returncode not in (0, 1) or b"Traceback" in errors:
                raise SystemExit(f"{name} failed: {errors.decode(errors='replace')}")
    return {name: Seconds(*map(min, zip(*seconds[1:], strict=True))) for name, seconds in times.items()}


def _cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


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
