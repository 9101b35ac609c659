"""What `check` and `compact` share: their options, the run, and how its result is shown."""

import os
import sys
from typing import Any

import click

from memlint.cli import console
from memlint.cli.options import Command, engine_options, rule_options, store_options
from memlint.engine.options import Options, Policy
from memlint.engine.run import Result, run
from memlint.report.summary import change_lines, summary_lines
from memlint.report.terminal import Style
from memlint.report.text import findings_text
from memlint.rules.model import Tier
from memlint.store.paths import is_within, shell_word

_PATHS_REPEATED = 3


def lint_options(function: Command) -> Command:
    for decorator in (
        click.option("--declare-mirror", is_flag=True, help="Count .opencode/ as mirrored, so drift is an error."),
        click.option("--pre-commit", is_flag=True, help="PATHs are a commit's files; judge its deletions too."),
        store_options,
        rule_options,
        click.option("-q", "--quiet", is_flag=True, help="Print the findings and nothing else."),
        click.option("--all", "show_all", is_flag=True, help="List every finding, even in a flood."),
        click.option("--strict", is_flag=True, help="Fail on warnings too."),
        click.option("--format", "output", type=click.Choice(["text", "json"]), default="text", help="How to report."),
        click.option("--diff", "preview", is_flag=True, help="Show the changes, and write nothing."),
        click.argument("paths", metavar="[PATH]...", nargs=-1),
    ):
        function = decorator(function)
    return function


def lint(policy: Policy | None, values: dict[str, Any]) -> int:
    """Run, report, and return the exit code."""
    with console.ProgressLine() as progress:
        options = engine_options(values)._replace(policy=policy, progress=progress)
        result = run(values["paths"], options)
    console.notify(result.notices)
    if values["output"] == "json":
        from memlint.report import as_json

        diff = "".join(f"{line}\n" for line in _diff(result, Style(), True)) if options.preview else None
        console.say([as_json.render(result, diff)], utf8=True)
    else:
        _show_text(result, options, values)
    has_changes = options.preview and any(plan.changes for plan in result.plans)
    return int(bool(result.errors or has_changes or (values["strict"] and result.findings)))


def _show_text(result: Result, options: Options, values: dict[str, Any]) -> None:
    """With `--diff`, standard output holds the diff alone, so that it can be saved as a patch."""
    style = console.style_of(sys.stdout)
    if options.preview:
        console.say(_diff(result, style, keep_cr=not sys.stdout.isatty()), utf8=not sys.stdout.isatty())
    else:
        console.say(findings_text(result.findings, style, values["show_all"]))
    if values["quiet"]:
        return
    stream = sys.stderr if options.preview else sys.stdout
    style = console.style_of(stream)
    if options.policy:
        with_sizes = options.policy.tier > Tier.FIX
        console.say(change_lines(result.plans, style, with_sizes, options.preview, _undo_command(result)), stream)
    console.say(summary_lines(result, style, _repeated_arguments(values)), stream)


def _diff(result: Result, style: Style, keep_cr: bool) -> list[str]:
    from memlint.report.diff import file_diff
    from memlint.store.paths import shown

    changes = ((plan.before.store, change) for plan in result.plans for change in plan.changes if change.is_note)
    return [
        line for store, c in changes for line in file_diff(shown(store.path(c.name)), c.before, c.after, style, keep_cr)
    ]


def _undo_command(result: Result) -> str:
    here = os.getcwd()
    roots = [plan.before.store.root for plan in result.plans if plan.changes]
    away = [root for root in roots if not is_within(root, here) and not is_within(here, root)]
    return " ".join(["memlint undo", *map(shell_word, away and roots)])


def _repeated_arguments(values: dict[str, Any]) -> str:
    """So that a suggested command, pasted as it is, works on the same files."""
    words = [shell_word(os.path.abspath(path)) for path in values["paths"]]
    words = [] if words == ["."] else words if len(words) <= _PATHS_REPEATED else ["PATH..."]
    if values["profile"]:
        words += ["--profile", values["profile"]]
    if values["config"]:
        words += ["--config", shell_word(os.path.abspath(values["config"]))]
    return "".join(f" {word}" for word in words)
