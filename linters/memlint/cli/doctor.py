"""`memlint doctor`."""

import sys

import click

from memlint.cli import console
from memlint.cli.setup import timeout_option
from memlint.hosts.memory_repo import origin
from memlint.hosts.memory_repo.diagnosis import Verdict
from memlint.hosts.memory_repo.doctor import examine, patient
from memlint.report.terminal import printable, safe
from memlint.units import counted

_COLOURS = {Verdict.OK: "green", Verdict.NOTE: "yellow", Verdict.PROBLEM: "red"}


@click.command("doctor", short_help="Say what is wrong with the memory repo, and how to mend it.")
@click.argument("path", required=False)
@click.option("--dir", "folder", metavar="FOLDER", help="The same as PATH.")
@click.option("--remote", metavar="URL", help=f"What origin should be (default: ${origin.REMOTE_VARIABLE}).")
@click.option("--offline", is_flag=True, help="Do not ask the remote.")
@timeout_option
def command(path: str | None, folder: str | None, remote: str | None, offline: bool, timeout: float) -> int:
    """Check the hooks, the remote, unpushed and blocked commits, lint errors and mirror drift. Changes nothing.

    PATH is the memory repo. It defaults to $OPENCODE_MEMORY_DIR, then to the current repo if that is one, then to
    the folder that `memlint setup` uses.

    Exit code: 1 if there is a problem; notes do not count.
    """
    repo, wanted = patient(folder or path), origin.wanted_remote(remote)
    style, problems = console.style_of(sys.stdout), 0
    console.say([style.paint(printable(safe(repo)), "bold")])
    for verdict, text, remedy in examine(repo, wanted, None if offline else timeout):
        console.say([f"  {style.paint(f'{verdict.value:7}', _COLOURS[verdict])}  {printable(safe(text))}"])
        console.say([f"{'':11}{style.paint(printable(safe(remedy)), 'cyan')}"] if remedy else [])
        problems += verdict is Verdict.PROBLEM
    console.say([f"{counted(problems, 'problem')}." if problems else "No problems."])
    return int(problems > 0)
