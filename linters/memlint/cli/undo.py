"""`memlint undo`."""

import os
import sys

import click

from memlint.cli import console
from memlint.disk.undo import ledgers_near, undo
from memlint.errors import MemlintError
from memlint.report.terminal import printable
from memlint.store.paths import shown


@click.command("undo", short_help="Take back the last run that wrote.")
@click.argument("paths", metavar="[PATH]...", nargs=-1)
@click.option("--dry-run", is_flag=True, help="List the files, and write nothing.")
def command(paths: tuple[str, ...], dry_run: bool) -> int:
    """Put back, byte for byte, what memlint last changed at, under or above PATH.

    If one of its files was edited since, nothing is touched. Run it again to go further back, up to 20 runs.
    """
    ledgers = set()
    for path in map(os.path.realpath, paths or ["."]):
        if not os.path.exists(path):
            raise MemlintError(f"{shown(path)}: no such file or folder")
        ledgers.update(ledgers_near(path if os.path.isdir(path) else os.path.dirname(path)))
    undone = undo(sorted(ledgers), preview=dry_run)
    console.notify(undone.notices)
    verbs = ("Would remove", "Would restore") if dry_run else ("Removed", "Restored")
    lines = [
        f"{verbs[c.after is not None]} {printable(shown(c.path))}" for c in sorted(undone.changes, key=lambda c: c.path)
    ]
    if undone.command and not dry_run:
        lines.append(console.style_of(sys.stdout).paint(f"Undid `{printable(undone.command)}`.", "bold"))
    console.say(lines)
    return 0
