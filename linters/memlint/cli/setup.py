"""`memlint setup`."""

import sys

import click

from memlint.cli import console
from memlint.errors import MemlintError
from memlint.hosts.git_network import ANSWER_SECONDS
from memlint.hosts.memory_repo import origin
from memlint.hosts.memory_repo.diagnosis import Verdict
from memlint.hosts.memory_repo.setup import STEPS, set_up
from memlint.report.terminal import printable, safe

_LABELS = {Verdict.NOTE: ("warning", "yellow"), Verdict.PROBLEM: ("error", "red")}

timeout_option = click.option(
    "--timeout",
    metavar="SECONDS",
    type=click.FloatRange(min=0, max=3600, min_open=True),
    default=ANSWER_SECONDS,
    help=f"How long to wait for the remote to answer (default: {ANSWER_SECONDS}).",
)


@click.command("setup", short_help="Make the memory repo ready on this machine.")
@click.option("--remote", metavar="URL", help=f"The memory repo's remote (default: ${origin.REMOTE_VARIABLE}).")
@click.option(
    "--dir",
    "folder",
    metavar="FOLDER",
    help=f"Where it lives (default: ${origin.FOLDER_VARIABLE}, or {origin.DEFAULT_FOLDER}).",
)
@timeout_option
def command(remote: str | None, folder: str | None, timeout: float) -> int:
    """Clone or update the memory repo, correct its origin, install its git hooks and build its search index.

    It never prompts, resets or deletes, and is safe to run again.

    Exit code: 0 if the repo is ready, even offline; 1 if a step needs you; 2 if there is no repo to work with.
    """
    if (url := origin.wanted_remote(remote)) is None:
        raise MemlintError(f"no remote: set {origin.REMOTE_VARIABLE} or pass --remote URL. Nothing was changed.")
    style, failed = console.style_of(sys.stdout), False
    for number, step in enumerate(set_up(origin.memory_folder(folder), url, timeout)):
        label = f"{style.paint(*_LABELS[step.verdict], 'bold')}: " if step.verdict in _LABELS else ""
        console.say([f"[{number + 1}/{len(STEPS)}] {STEPS[number]:6}  {label}{printable(safe(step.text))}"])
        failed |= step.verdict is Verdict.PROBLEM
    return int(failed)
