"""`memlint mirror`."""

import os
import sys

import click

from memlint.cli import console
from memlint.errors import MemlintError, did_you_mean
from memlint.mirror.compare import compare
from memlint.mirror.pairs import Pair, locate, refusal
from memlint.mirror.sync import Reconciliation, carry_out, new_in_copy, plan_adopt, plan_sync
from memlint.report import mirror as report
from memlint.report.data import dumps

_PLANNERS = {"sync": plan_sync, "adopt": plan_adopt}
_ACTIONS = ["status", "diff", *_PLANNERS]


@click.command("mirror", short_help="Compare and reconcile a config folder and its copy.")
@click.argument("words", metavar="[status|diff|sync|adopt] [SOURCE_PATH]...", nargs=-1)
@click.option("--force", is_flag=True, help="sync, adopt: also overwrite edits that exist nowhere else.")
@click.option("--dry-run", is_flag=True, help="sync, adopt: list the changes, and write nothing.")
@click.option(
    "--allow-target", metavar="PATH", multiple=True, help="Allow a target that may hold credentials, such as ~/.ssh."
)
@click.option("--format", "output", type=click.Choice(["text", "json"]), default="text", help="How to report.")
@click.option("--config", metavar="FILE", help="Use this config file instead of the nearest one.")
def mirror_command(
    words: tuple[str, ...], force: bool, dry_run: bool, allow_target: tuple[str, ...], output: str, config: str | None
) -> int:
    """Compare .opencode/ with ~/.config/opencode/, or the pairs of the config's [[mirror]] tables.

    \b
      status   which files differ, and which side to trust (the default)
      diff     the differences, from the source to the copy
      sync     update the copy; files that were edited there stay
      adopt    bring the copy's edits, or a named new file, into the repo

    `memlint undo` takes back sync and adopt. Exits with 1 if drift remains, or a file was skipped.
    """
    action, paths = _action_and_paths(words)
    picked = locate(paths, config)
    allowed = tuple(os.path.realpath(os.path.expanduser(path)) for path in allow_target)
    for pair, _ in picked:
        if refused := refusal(pair, allowed):
            raise MemlintError(refused)
    stream = sys.stdout if output == "text" else sys.stderr
    style = console.style_of(stream)
    plans: list[Reconciliation] = []
    if action in _PLANNERS:
        console.say([report.heading(pair, action, style) for pair, _ in picked], stream)

        def make_plans() -> list[Reconciliation]:
            return [_plan(action, pair, names, force) for pair, names in picked]

        pairs = [pair for pair, _ in picked]
        plans, notices = (make_plans(), []) if dry_run else carry_out(pairs, make_plans, f"memlint mirror {action}")
        console.notify(notices)
    comparisons = [compare(pair, names) for pair, names in picked]
    if output == "json":
        console.say([dumps(report.as_data(comparisons, plans, action == "diff"))], utf8=True)
    elif plans:
        console.say(report.outcome_lines(plans, dry_run, style))
        console.say([] if dry_run else report.remaining_lines(comparisons, plans, style))
    else:
        lines = report.diff_lines if action == "diff" else report.status_lines
        for comparison in comparisons:
            console.say([report.heading(comparison.pair, action, style), *lines(comparison, style)])
    unfinished = any(step.held or dry_run for plan in plans for step in plan.steps)
    return int(unfinished or any(comparison.drift for comparison in comparisons))


def _action_and_paths(words: tuple[str, ...]) -> tuple[str, tuple[str, ...]]:
    if words and words[0] in _ACTIONS:
        return words[0], words[1:]
    if words and words[0].isalpha() and not os.path.lexists(words[0]):
        hint = did_you_mean(words[0], _ACTIONS) or f"; the actions are {', '.join(_ACTIONS)}"
        raise MemlintError(f"`{words[0]}` is neither an action nor a file{hint}")
    return "status", words


def _plan(action: str, pair: Pair, names: set[str], force: bool) -> Reconciliation:
    new = new_in_copy(pair, names) if action == "adopt" else set()
    return _PLANNERS[action](compare(pair, names, new), names | new, force)
