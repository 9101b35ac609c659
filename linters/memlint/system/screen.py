"""The whole terminal as a screen to draw on, read a key at a time."""

import contextlib
import os
import re
import select
import sys
from collections.abc import Iterator

# The second screen, no cursor, no wrapping, and pasted text in brackets.
_ENTER = "\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?2004h"
_LEAVE = "\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?1049l"
# A paste or an arrow is one key, so that the letters in it are not taken for commands.
_KEY = r"(?s)\x1b\[200~.*?\x1b\[201~|\x1b\[(?!200~)\[?[0-?]*[ -/]*[@-Z\\-~]|\x1bO.|\x1b[^\[O\x1b]|[^\x1b]"
_NAMES = {"\x1b[A": "up", "\x1bOA": "up", "\xe0H": "up", "\x1b[B": "down", "\x1bOB": "down", "\xe0P": "down"}
_NAMES |= {"\x1b[5~": "page-up", "\x1b[6~": "page-down", "\r": "enter", "\n": "enter"}
_WAIT_SECONDS = 0.25


class Screen:
    """Ctrl-C, Ctrl-D and the loss of the terminal all raise `KeyboardInterrupt`."""

    def __init__(self) -> None:
        self._typed = ""
        self._restore = contextlib.ExitStack()

    def __enter__(self) -> "Screen":
        if sys.platform != "win32":
            import termios
            import tty

            # Raw throughout: `click.getchar` switches for each key, and drops what is typed in between.
            self._restore.enter_context(contextlib.suppress(termios.error))
            self._restore.callback(termios.tcsetattr, 0, termios.TCSANOW, termios.tcgetattr(0))
            tty.setraw(0, termios.TCSANOW)
        self._restore.callback(self._write, _LEAVE)
        self._write(_ENTER)
        return self

    def __exit__(self, *_: object) -> None:
        self._restore.close()

    @contextlib.contextmanager
    def suspended(self) -> Iterator[None]:
        """Lend the terminal to another program."""
        self.__exit__()
        try:
            yield
        finally:
            self.__enter__()

    def size(self) -> os.terminal_size:
        try:
            columns, lines = os.get_terminal_size(1)
        except OSError:
            columns = lines = 0
        return os.terminal_size((columns or 80, lines or 24))

    def draw(self, rows: list[str]) -> None:
        """The rows must be safe to print, and fit."""
        self._write("\x1b[H" + "\r\n".join(f"\x1b[2K{row}" for row in rows))

    def key(self) -> str:
        """A character or a key's name. Empty if the window has changed its size."""
        if sys.platform == "win32":
            import click

            key = click.getchar()
        else:
            key = self._read_key()
        if key in ("\x03", "\x04"):
            raise KeyboardInterrupt
        return _NAMES.get(key, key)

    def _read_key(self) -> str:
        size = self.size()
        while not (match := re.match(_KEY, self._typed)):
            if select.select([0], [], [], _WAIT_SECONDS)[0]:
                data = b""
                with contextlib.suppress(OSError):
                    data = os.read(0, 4096)
                if not data:
                    raise KeyboardInterrupt
                self._typed += data.decode("utf-8", "replace")
            else:
                self._typed = ""  # Escape alone, or a sequence that never ended.
                if self.size() != size:
                    return ""
        self._typed = self._typed[match.end() :]
        return match[0]

    def _write(self, text: str) -> None:
        data = text.encode(sys.stdout.encoding, "replace")
        with contextlib.suppress(OSError):  # The next read tells that the terminal is gone.
            if sys.platform == "win32":
                sys.stdout.buffer.write(data)
                sys.stdout.buffer.flush()
            else:
                while data:  # Unbuffered, so that nothing is left to fail at exit.
                    data = data[os.write(1, data) :]
