"""One whole run: open the stores, fix them if asked, and check what is left."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from memlint.engine.checking import check_project, check_store
from memlint.engine.findings import Finding, in_order
from memlint.engine.opening import open_stores
from memlint.engine.options import Options, Policy
from memlint.rules.catalog import RULES
from memlint.rules.model import ERROR
from memlint.store.paths import shown
from memlint.store.snapshot import Snapshot

if TYPE_CHECKING:
    from memlint.engine.plan import Plan


class Result(NamedTuple):
    findings: list[Finding]  # in order of path and line
    snapshots: list[Snapshot]  # the stores, as the fixes leave them
    plans: "list[Plan]"
    notices: list[str]
    projects: int = 0

    @property
    def files(self) -> int:
        return sum(len(snapshot.focus) for snapshot in self.snapshots)

    @property
    def errors(self) -> int:
        return sum(finding.severity == ERROR for finding in self.findings)

    @property
    def warnings(self) -> int:
        return len(self.findings) - self.errors

    @property
    def fixed(self) -> int:
        return sum(plan.counts.total() for plan in self.plans)


def run(paths: Sequence[str], options: Options) -> Result:
    opened = open_stores(paths, options)
    plans = _fix(opened.snapshots, options, options.policy) if options.policy else []
    snapshots = [plan.after for plan in plans] or opened.snapshots
    notices = [notice for plan in plans for notice in plan.notices]
    findings = []
    for snapshot in snapshots:
        findings += check_store(snapshot, options)
        if snapshot.store.has_interrupted_run:
            notices.append(f"{shown(snapshot.store.root)}: a run was interrupted; `memlint --fix` or `undo` settles it")
    for project in opened.projects:
        drift, remarks = check_project(project, options)
        findings += drift
        notices += remarks
    if options.policy:  # What has just survived a fix must not be promised to it again.
        tier = options.policy.tier
        findings = [f.fixed_by(None) if (RULES[f.rule].fixed_by or tier + 1) <= tier else f for f in findings]
    return Result(in_order(findings), snapshots, plans, notices, len(opened.projects))


def _fix(snapshots: list[Snapshot], options: Options, policy: Policy) -> "list[Plan]":
    from memlint.disk.journal import new_run
    from memlint.engine.planning import plan_fixes
    from memlint.engine.writing import plan_and_write

    def make_plan(snapshot: Snapshot, busy: frozenset[str]) -> "Plan":
        return plan_fixes(snapshot, options, policy._replace(frozen=policy.frozen | busy))

    if options.preview:
        return [make_plan(snapshot, frozenset()) for snapshot in snapshots]
    run_id = new_run()
    return [plan_and_write(snapshot, make_plan, policy.tier.command, run_id) for snapshot in snapshots]
