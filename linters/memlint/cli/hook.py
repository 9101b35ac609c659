"""`memlint hook`. Each commit runs two of these commands, so they import only what they use."""

import contextlib
import os

import click

from memlint.cli import console
from memlint.errors import MemlintError
from memlint.report.terminal import safe
from memlint.system.git import Repo, repo_root
from memlint.system.paths import shown


def _command_or_none(_context: click.Context, _option: click.Parameter, value: str | None) -> str | None:
    if value is not None and not value.strip():
        raise click.BadParameter("name claude, opencode or a shell command")
    return value and value.strip()


judge_option = click.option(
    "--with",
    "judge",
    metavar="COMMAND",
    callback=_command_or_none,
    help="After a git commit, have this model shorten a note that is over its limit: claude, opencode or any command.",
)


@click.group("hook", short_help="Run as a git or agent hook, or install one.")
def hook_command() -> None:
    """Check memory as an agent writes it, or as git commits it. Start with `memlint hook install NAME`."""


@hook_command.command("git", short_help="As git's pre-commit hook: fix the staged notes.")
@click.option("--blocked-status", type=int, default=1, hidden=True)
@click.option("--review", is_flag=True, hidden=True)
def git_hook(blocked_status: int, review: bool) -> int:
    """Fix the staged notes, archive new entries that are surely changelog, and compact a note over its limit.

    Exit code: 1 if the commit holds a secret, and otherwise 0, whatever went wrong.
    """
    if review:
        from memlint.commands.background_review import review_oversize_notes

        review_oversize_notes(_repository("."))
        return 0
    from memlint.hooks.git_commit import before_commit

    outcome = before_commit()
    with contextlib.suppress(OSError):  # Keep the exit code even if standard error is closed.
        console.notify(outcome.messages)
    return blocked_status * outcome.blocked


@hook_command.command("push", short_help="As git's post-commit hook: push, and record a failure.")
@click.option("--background", is_flag=True, help="Return at once; push if that is on, and start the judge if any.")
def push_hook(background: bool) -> int:
    """Push the current branch. A failure is kept for `memlint doctor`."""
    from memlint.hooks import git_judge, git_push

    repo = _repository(".")
    if background:
        console.notify(git_push.start_push(repo) + git_judge.start_review(repo))
    elif failure := git_push.push(repo):
        console.notify([f"not pushed: {failure}"])
        return 1
    return 0


@hook_command.command("claude", short_help="As Claude Code's hook on writes: check the new text.")
def claude_hook() -> int:
    """Read a Write or Edit call as JSON on standard input, stop a secret, and advise on the rest of the new text."""
    from memlint.hooks.agent import run_hook

    return run_hook("claude")


@hook_command.command("opencode", short_help="For the opencode plugin: check the new text.")
def opencode_hook() -> int:
    """Read {"tool", "args", "directory", "before"} as JSON on standard input, and print advice on the new text."""
    from memlint.hooks.agent import run_hook

    return run_hook("opencode")


@hook_command.command("install", short_help="Add or remove the hooks for claude, opencode or git.")
@click.argument("name", type=click.Choice(["claude", "opencode", "git"]))
@click.option("--remove", is_flag=True, help="Take the hooks out again.")
@click.option("--project", is_flag=True, help="claude, opencode: for this project only, not for the user.")
@click.option("--dir", "folder", metavar="FOLDER", help="git: the repository (default: the current one).")
@judge_option
def install(name: str, remove: bool, project: bool, folder: str | None, judge: str | None) -> int:
    """Add memlint's hooks to Claude Code, opencode or a git repository. All other hooks and settings stay."""
    if folder is not None and name != "git":
        raise click.UsageError("--dir is for the git hooks; use --project for one project")
    if judge is not None and (name != "git" or remove):
        raise click.UsageError("--with is for installing the git hooks")
    remarks: list[str] = []
    if name == "claude":
        from memlint.hooks import agent_install

        what, place = "the hooks for writes and session start", agent_install.claude_settings_path(project)
        skill = agent_install.claude_skill_path(project)
        is_users = agent_install.is_users_skill(skill)
        changed = agent_install.set_hooks(place, wanted=not remove)
        if agent_install.set_skill(skill, wanted=not remove):
            changed, remarks = True, [f"and the memlint skill ({shown(skill)})"]
        elif is_users:
            remarks = [f"{shown(skill)} is your own skill, and stays as it is"]
    elif name == "opencode":
        from memlint.hooks.agent_install import opencode_plugin_path, set_plugin

        what, place = "the opencode plugin", opencode_plugin_path(project)
        changed = set_plugin(place, wanted=not remove)
    else:
        from memlint.hooks import git_install, git_judge, git_push

        repo = _repository(folder or ".")
        what, place = "the pre-commit and post-commit hooks", Repo(repo).hooks_folder()
        changed, remarks = (git_install.remove(repo), []) if remove else git_install.install(repo)
        if judge:
            changed |= judge != git_judge.judge_of(repo)
            git_judge.set_judge(repo, judge)
        remarks += [] if remove else [git_push.describe_pushing(repo), git_judge.describe_judge(repo)]
        if not remove and (warning := git_install.rejection_warning(repo)):
            remarks.append(f"warning: {warning}")
    outcome = (("Already installed", "Installed"), ("Not installed", "Removed"))[remove][changed]
    console.say(map(safe, [f"{outcome}: {what} ({shown(place)})", *(f"  {remark}" for remark in remarks)]))
    return 0


def _repository(folder: str) -> str:
    path = os.path.realpath(os.path.expanduser(folder))
    if not os.path.isdir(path) or (repo := repo_root(path)) is None:
        raise MemlintError(f"{path} is not in a git repository; go to the memory repo, or name it with --dir")
    return repo
