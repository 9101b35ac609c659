"""`memlint setup` and `memlint doctor`."""

import sys

import click

from memlint.cli import console
from memlint.cli.hook import judge_option
from memlint.commands import memory_repo
from memlint.commands.doctor import diagnose, repo_to_check
from memlint.commands.memory_repo import Status
from memlint.commands.setup import STEPS, set_up
from memlint.errors import MemlintError
from memlint.report.terminal import printable, safe
from memlint.system.remote import ANSWER_SECONDS
from memlint.units import counted

_LABELS = {Status.NOTE: ("warning", "yellow"), Status.PROBLEM: ("error", "red")}

timeout_option = click.option(
    "--timeout",
    metavar="SECONDS",
    type=click.FloatRange(min=0, max=3600, min_open=True),
    default=ANSWER_SECONDS,
    help=f"How long to wait for the remote to answer (default: {ANSWER_SECONDS}).",
)

_COLOURS = {Status.OK: "green", Status.NOTE: "yellow", Status.PROBLEM: "red"}


@click.command("setup", short_help="Make the memory repo ready on this machine.")
@click.option("--remote", metavar="URL", help=f"The memory repo's remote (default: ${memory_repo.REMOTE_VARIABLE}).")
@click.option(
    "--dir",
    "folder",
    metavar="FOLDER",
    help=f"Where it lives (default: ${memory_repo.FOLDER_VARIABLE}, or {memory_repo.DEFAULT_FOLDER}, "
    f"or {memory_repo.PLUGIN_FOLDER} if the store is already there).",
)
@judge_option
@timeout_option
def setup_command(remote: str | None, folder: str | None, judge: str | None, timeout: float) -> int:
    """Clone or update the memory repo, correct its origin, install its git hooks and build its search index.

    It never prompts, resets or deletes, and is safe to run again.

    Exit code: 0 if the repo is ready, even offline; 1 if a step needs you; 2 if there is no repo to work with.
    """
    if (url := memory_repo.wanted_remote(remote)) is None:
        raise MemlintError(f"no remote: set {memory_repo.REMOTE_VARIABLE} or pass --remote URL. Nothing was changed.")
    style, failed = console.style_of(sys.stdout), False
    for number, step in enumerate(set_up(memory_repo.memory_folder(folder), url, timeout, judge)):
        label = f"{style.paint(*_LABELS[step.status], 'bold')}: " if step.status in _LABELS else ""
        console.say([f"[{number + 1}/{len(STEPS)}] {STEPS[number]:6}  {label}{printable(safe(step.text))}"])
        failed |= step.status is Status.PROBLEM
    return int(failed)


@click.command("doctor", short_help="Say what is wrong with the memory repo, and how to mend it.")
@click.argument("path", required=False)
@click.option("--dir", "folder", metavar="FOLDER", help="The same as PATH.")
@click.option("--remote", metavar="URL", help=f"What origin should be (default: ${memory_repo.REMOTE_VARIABLE}).")
@click.option("--offline", is_flag=True, help="Do not ask the remote.")
@timeout_option
def doctor_command(path: str | None, folder: str | None, remote: str | None, offline: bool, timeout: float) -> int:
    """Check the hooks, the remote, unpushed and blocked commits, lint errors and mirror drift. Changes nothing.

    PATH is the memory repo. It defaults to $OPENCODE_MEMORY_DIR, then to the current repo if that is one, then to
    the folder that `memlint setup` uses. With Claude Code alone, this project's memory is checked.

    Exit code: 1 if there is a problem; a line marked `note` is not one.
    """
    wanted = memory_repo.wanted_remote(remote)
    repo = repo_to_check(folder or path, wanted)
    style, problems = console.style_of(sys.stdout), 0
    console.say([style.paint(printable(safe(repo or "This project")), "bold")])
    for status, text, remedy in diagnose(repo, wanted, None if offline else timeout):
        console.say([f"  {style.paint(f'{status.value:7}', _COLOURS[status])}  {printable(safe(text))}"])
        console.say([f"{'':11}{style.paint(printable(safe(remedy)), 'cyan')}"] if remedy else [])
        problems += status is Status.PROBLEM
    console.say([f"{counted(problems, 'problem')}." if problems else "No problems."])
    return int(problems > 0)
