"""Run the command given to `--summarize-with`. It comes from that flag alone, never from a file."""

import contextlib
import os
import signal
import subprocess
import sys
from functools import cache
from subprocess import DEVNULL, PIPE

from memlint.engine.options import Summarizer

INSTRUCTION = (
    "Shorten the following section of an AI agent's memory. Keep every fact, cause and rule, and keep each code "
    "span, code block, link and PR number exactly. Keep its language. Reply with the new Markdown and nothing else."
)


def command_summarizer(command: str, timeout: float) -> Summarizer:
    @cache  # A retry after a conflict must not pay for the same answer twice.
    def summarize(section: str) -> str | None:
        with subprocess.Popen(
            command, shell=True, start_new_session=True, stdin=PIPE, stdout=PIPE, stderr=DEVNULL
        ) as process:
            try:
                output = process.communicate(f"{INSTRUCTION}\n\n{section}\n".encode(), timeout)[0]
                answer = output.decode("utf-8-sig").replace("\r\n", "\n").replace(INSTRUCTION, "")
                return None if process.returncode else answer
            except (subprocess.TimeoutExpired, UnicodeDecodeError):
                return None
            finally:
                _stop(process)

    return summarize


def _stop(process: "subprocess.Popen[bytes]") -> None:
    """The shell's children too, or they would hold the pipe open."""
    if process.returncode is None:
        with contextlib.suppress(OSError):
            if sys.platform == "win32":
                process.kill()
            else:
                os.killpg(process.pid, signal.SIGKILL)
