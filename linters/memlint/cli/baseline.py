"""`memlint baseline`."""

import sys
from typing import Any

import click

from memlint.cli import console
from memlint.cli.options import rule_options, store_options
from memlint.disk.journal import new_run
from memlint.engine import baseline
from memlint.engine.checking import check_project
from memlint.engine.findings import Finding, in_order
from memlint.engine.opening import open_stores
from memlint.engine.options import BASELINE, Options
from memlint.report.terminal import printable
from memlint.report.text import findings_text
from memlint.rules.model import ERROR
from memlint.store.paths import shown
from memlint.units import counted


@click.command("baseline", short_help="Accept the current findings, and fail only on later ones.")
@click.argument("paths", metavar="[PATH]...", nargs=-1)
@click.option("--prune", is_flag=True, help="Only drop what is fixed; record nothing new.")
@click.option("-q", "--quiet", is_flag=True, help="Print only what could not be recorded.")
@rule_options
@store_options
def command(paths: tuple[str, ...], prune: bool, quiet: bool, **values: Any) -> int:
    """Record today's findings in each store's .memlint/baseline.json. Commit it: later runs leave them out.

    A recorded oversize file fails again when it grows. A secret is never recorded, and neither is mirror drift.
    """
    options = Options.from_flags(values)
    opened, run_id = open_stores(paths, options), new_run()
    refused: list[Finding] = []
    for snapshot in opened.snapshots:
        recorded, notices = baseline.write(snapshot, options, prune, run_id)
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


def _outcome(recorded: baseline.Recorded) -> str:
    total = len(recorded.known.marks)
    if not total:
        return "removed, since all its findings are fixed" if recorded.dropped else "not written; nothing to record"
    return f"{counted(total, 'finding')} recorded ({recorded.added:,} new, {recorded.dropped:,} dropped)"
