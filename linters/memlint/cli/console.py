"""Standard output and error: encodings, colour, closed pipes and progress."""

import contextlib
import errno
import os
import sys
import time
from collections.abc import Iterable
from typing import TextIO

from memlint.report.terminal import Style, clipped, safe

_PROGRESS_AFTER_SECONDS = 2


def style_of(stream: TextIO) -> Style:
    try:
        is_terminal, width = True, os.get_terminal_size(stream.fileno()).columns
    except OSError:  # `isatty` would not do: on Windows it holds for NUL too.
        is_terminal, width = False, 0
    wanted = os.environ.get("FORCE_COLOR") or (is_terminal and os.environ.get("TERM") != "dumb")
    return Style(colour=bool(wanted) and not os.environ.get("NO_COLOR"), width=width or Style().width)


def encoding_of(stream: TextIO) -> str:
    """A pipe on Windows gets a legacy code page that nobody chose, and that holds few of the notes' scripts."""
    is_unchosen = sys.platform == "win32" and not stream.isatty() and not os.environ.get("PYTHONIOENCODING")
    return "utf-8" if is_unchosen else stream.encoding


def say(lines: Iterable[str], stream: TextIO | None = None, utf8: bool = False) -> None:
    """Print lines that are already safe. `utf8` is for output that a program reads, whatever the locale.

    A reader that has left, as `head` does, changes neither the work nor the exit code.
    """
    stream = stream or sys.stdout
    text = "".join(f"{line}\n" for line in lines)
    if os.name == "nt" and stream.isatty():
        import click

        return click.echo(text, file=stream, nl=False)  # It translates colours for older consoles.
    encoding = "utf-8" if utf8 or stream.encoding in ("ascii", "ANSI_X3.4-1968") else encoding_of(stream)
    try:
        stream.flush()
        stream.buffer.write(text.encode(encoding, "backslashreplace"))
        stream.buffer.flush()
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # The latter is how Windows tells of a closed pipe.
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    return None


def notify(notices: Iterable[str]) -> None:
    say((f"memlint: {safe(notice)}" for notice in notices), sys.stderr)


class ProgressLine:
    """A counter on the terminal, once a run has taken a while. Leaving the `with` block wipes it."""

    def __init__(self, quiet: bool = False) -> None:
        # pre-commit gives a hook a terminal, but only shows what it printed once it has ended.
        is_watched = sys.stderr.isatty() and not quiet and not os.environ.get("PRE_COMMIT")
        self._start = time.monotonic()
        self._due = self._start + _PROGRESS_AFTER_SECONDS if is_watched else None
        self._files = ""
        self._width = 0

    def __enter__(self) -> "ProgressLine":
        self._set_timer(_PROGRESS_AFTER_SECONDS)
        return self

    def __call__(self, done: int, total: int) -> None:
        if self._due is not None:
            self._files = f"{done:,} of {total:,} files, " if done < total else ""
            self._refresh()

    def show(self, text: str) -> None:
        """For progress that is not counted in files."""
        self._files = f"{text}, "
        self._refresh()

    def __exit__(self, *_: object) -> None:
        self._set_timer(0)
        self._due = None
        self.wipe()

    def wipe(self) -> None:
        """Make way for a line that stays."""
        if self._width:
            self._draw("")

    def _set_timer(self, seconds: float) -> None:
        """One huge file or a slow model reports no steps, so a timer keeps the line moving."""
        if self._due is not None and sys.platform != "win32":
            import signal

            signal.signal(signal.SIGALRM, lambda *_: self._refresh())
            signal.setitimer(signal.ITIMER_REAL, seconds, 0.5)

    def _refresh(self) -> None:
        if self._due is not None and (now := time.monotonic()) >= self._due:
            self._due = now + 0.1
            self._draw(f"memlint: working ({self._files}{now - self._start:.0f} s)")

    def _draw(self, text: str) -> None:
        """A line that wraps could not be wiped. A terminal that has closed must not stop the work."""
        with contextlib.suppress(OSError):
            text = clipped(text, style_of(sys.stderr).width - 1)
            before, self._width = self._width, len(text)
            os.write(sys.stderr.fileno(), f"\r{text:{before}}\r{text}".encode())
