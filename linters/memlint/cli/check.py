"""The commands that lint and fix: `check`, `compact`, `baseline`, `undo` and `rule`."""

import os
import sys
from typing import Any, NamedTuple

import click

from memlint.cli import console
from memlint.cli.lint import lint
from memlint.cli.options import LintCommand, as_paths, global_option, lint_options, rule_options, store_options
from memlint.disk.journal import new_run
from memlint.disk.undo import ledgers_at, ledgers_near, undo, undo_in
from memlint.engine import baseline
from memlint.engine.check import check_project
from memlint.engine.linter import Finding, in_order
from memlint.engine.options import BASELINE, Options, Policy, check_names
from memlint.engine.stores import global_stores, open_stores
from memlint.errors import MemlintError
from memlint.report.terminal import printable, safe
from memlint.report.text import findings_text, rule_list, rule_page, rules_document
from memlint.rules.catalog import FAMILIES, RULES
from memlint.rules.rule import ERROR, Tier
from memlint.store.snapshot import Snapshot
from memlint.system.paths import shell_word, shown
from memlint.system.spelling import stored_path
from memlint.units import counted


@click.command("check", cls=LintCommand, short_help="Report faults; with --fix, repair the mechanical ones.")
@click.option("--fix", is_flag=True, help="Make the mechanical repairs. They remove no knowledge.")
@lint_options
def check_command(**values: Any) -> int:
    """Lint the memory stores at or under each PATH (default: the current folder).

    The most harmful findings come first, and the summary says what to run next. Doubtful warnings are only counted:
    --all lists them, and `memlint review` goes through them.
    """
    return lint(policy_of(values), values)


def policy_of(values: dict[str, Any]) -> Policy | None:
    return Policy(Tier.FIX) if values["fix"] or values["preview"] else None


@click.command("compact", cls=LintCommand, short_help="Repair, and move changelog to the archive.")
@click.option("--aggressive", is_flag=True, help="Archive `likely-changelog` entries too.")
@lint_options
def compact_command(aggressive: bool, **values: Any) -> int:
    """Make the --fix repairs, then remove what only records work done.

    Everything removed goes to .memlint/archive/, or to .memlint/private/ if git ignores or encrypts its note.
    `memlint recall` finds it, and `memlint undo` takes the whole run back.
    """
    return lint(Policy(Tier.AGGRESSIVE if aggressive else Tier.COMPACT), values)


@click.command("baseline", short_help="Accept the current findings, and fail only on later ones.")
@click.argument("paths", metavar="[PATH]...", nargs=-1, callback=as_paths)
@click.option("--prune", is_flag=True, help="Only remove the findings that are fixed; add none.")
@click.option("-q", "--quiet", is_flag=True, help="Print only what could not be recorded.")
@rule_options
@store_options
def baseline_command(paths: tuple[str, ...], prune: bool, quiet: bool, **values: Any) -> int:
    """Record today's findings in each store's .memlint/baseline.json. Commit it: later runs leave them out.

    A recorded oversize file fails again when it grows. A secret is never recorded, and neither is mirror drift.
    Findings in notes that git ignores or encrypts are recorded in .memlint/private/, which is not committed.
    """
    options = Options.from_flags(values)
    opened, run_id = open_stores(paths, options), new_run()
    refused: list[Finding] = []
    for snapshot in opened.snapshots:
        with console.ProgressLine(quiet) as progress:
            recorded, notices = _write_baseline(snapshot, options._replace(progress=progress), prune, run_id)
        console.notify(notices)
        refused += recorded.refused
        if not quiet:
            console.say([f"{printable(shown(snapshot.store.path(BASELINE)))}: {_outcome(recorded)}"])
    refused += (f for project in opened.projects for f in check_project(project, options)[0] if f.severity == ERROR)
    if refused:
        console.say(["", *findings_text(in_order(refused), console.style_of(sys.stdout))])
        console.say([f"{counted(len(refused), 'finding')} not recorded: a secret or mirror drift has to be fixed."])
    elif not (opened.snapshots or quiet):
        console.say(["No store here, so nothing to record."])
    return int(any(finding.severity == ERROR for finding in refused))


def _write_baseline(
    snapshot: Snapshot, options: Options, prune: bool, run_id: str
) -> tuple[baseline.Recorded, list[str]]:
    from memlint.engine.plan import Plan
    from memlint.engine.write import write

    class Attempt(NamedTuple):
        plan: Plan
        recorded: baseline.Recorded

    def attempt(current: Snapshot, _busy: frozenset[str]) -> Attempt:
        recorded = baseline.record(current, options, prune)
        return Attempt(Plan.replacing(current, recorded.files(current.store)), recorded)

    written, notices = write(snapshot, "memlint baseline", attempt, run_id)
    return written.recorded, notices


def _outcome(recorded: baseline.Recorded) -> str:
    total = len(recorded.baseline.marks)
    if not total:
        return "removed, since all its findings are fixed" if recorded.dropped else "not written; nothing to record"
    return f"{counted(total, 'finding')} recorded ({recorded.added:,} new, {recorded.dropped:,} dropped)"


@click.command("undo", short_help="Take back the last run that wrote.")
@click.argument("paths", metavar="[PATH]...", nargs=-1, callback=as_paths)
@click.option("--dry-run", is_flag=True, help="List the files, and write nothing.")
@global_option
def undo_command(paths: tuple[str, ...], dry_run: bool, **values: Any) -> int:
    """Restore the files that memlint last changed, in the stores in or around PATH (default: the current folder).

    With no PATH, an `add` that ran in this project counts too, wherever it wrote. Text that would be left nowhere is
    archived. If a file was edited since, nothing is changed. Run it again to go further back, up to 20 runs.
    """
    ledgers = set()
    for path in map(stored_path, paths or ["."]):
        if not os.path.exists(path):
            raise MemlintError(f"{shown(path)}: no such file or folder")
        ledgers.update(ledgers_near(path if os.path.isdir(path) else os.path.dirname(path)))
    if (options := Options.from_flags(values)).global_stores:
        ledgers.update(ledgers_at([snapshot.store.root for snapshot in global_stores(paths, options)]))
    undone = undo(sorted(ledgers), dry_run) if paths else undo_in(os.getcwd(), sorted(ledgers), dry_run)
    console.notify(undone.notices)
    verbs = ("Would remove", "Would restore") if dry_run else ("Removed", "Restored")
    lines = [
        f"{verbs[c.after is not None]} {printable(shown(c.path))}" for c in sorted(undone.changes, key=lambda c: c.path)
    ]
    for store, record in undone.archived:
        source = printable(shown(store.path(record.file)))
        lines.append(f"{'Would archive' if dry_run else 'Archived'} from {source}, as {record.id}:")
        lines += [f"    {line}" for line in safe(record.text).split("\n")]
    if undone.archived and not dry_run:
        root = shell_word(undone.archived[0][0].root)
        lines.append(printable(f"`memlint recall --path {root} --restore ID` puts it back."))
    if undone.command and not dry_run:
        lines.append(console.style_of(sys.stdout).paint(f"Undid `{printable(undone.command)}`.", "bold"))
    console.say(lines)
    return 0


@click.command("rule", short_help="List the rules, or explain one.")
@click.argument("name", required=False)
@click.option("--markdown", is_flag=True, help="Print every manual page, as in docs/rules.md.")
def rule_command(name: str | None, markdown: bool) -> int:
    """Explain the rule NAME. With a family's name, list its rules; with no NAME, list them all."""
    check_names([name] if name else [], "rule")
    if markdown:
        console.say([rules_document()], utf8=True)
    elif name in RULES:
        console.say([rule_page(RULES[name])])
    else:
        console.say(rule_list(console.style_of(sys.stdout), name if name in FAMILIES else None))
    return 0
