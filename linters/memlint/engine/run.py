"""One whole run: open the stores, fix them if asked, and check what is left."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from memlint.engine.check import check_project, check_store
from memlint.engine.linter import Finding, in_order
from memlint.engine.options import BASELINE, Options, Policy
from memlint.engine.stores import open_stores
from memlint.rules.catalog import RULES
from memlint.rules.rule import ERROR
from memlint.store.snapshot import Snapshot
from memlint.system.paths import shown

if TYPE_CHECKING:
    from memlint.engine.plan import Plan
    from memlint.engine.since import Resized


class Result(NamedTuple):
    findings: list[Finding]  # in order of path and line
    snapshots: list[Snapshot]  # the stores, as the fixes leave them
    plans: "list[Plan]"
    notices: list[str]
    projects: int = 0
    known: int = 0  # findings left out, since the baseline or the `since` commit has them
    outdated: int = 0  # records of the baseline whose findings are fixed
    resized: "Sequence[Resized]" = ()  # the files that changed after the `since` commit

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
    if options.policy or options.since is not None:
        _try_references(opened.snapshots, options)
    plans = _fix(opened.snapshots, options, options.policy) if options.policy else []
    snapshots = [plan.after for plan in plans] or opened.snapshots
    notices = [notice for plan in plans for notice in plan.notices]
    findings, found, outdated, resized = [], 0, 0, []
    for snapshot in snapshots:
        in_store = check_store(snapshot, options)
        found += len(in_store)
        if options.since is not None:
            from memlint.engine.since import sift_store

            in_store, changed = sift_store(snapshot, in_store, options.since, options)
            resized += changed
        elif _has_baseline(snapshot, options):
            from memlint.engine.baseline import sift

            in_store, fixed = sift(snapshot, in_store, options)
            outdated += fixed
        findings += in_store
        if _was_interrupted(snapshot):
            notices.append(f"{shown(snapshot.store.root)}: a run was interrupted; `memlint --fix` or `undo` settles it")
    for project in opened.projects:
        drift, remarks = check_project(project, options)
        found += len(drift)
        if options.since is not None:
            from memlint.engine.since import sift_project

            drift = sift_project(project, drift, options.since)
        findings += drift
        notices += remarks
    if options.policy:  # What has just survived a fix must not be promised to it again.
        tier = options.policy.tier
        findings = [f.fixed_by(None) if (RULES[f.rule].fixed_by or tier + 1) <= tier else f for f in findings]
    known = found - len(findings)
    return Result(in_order(findings), snapshots, plans, notices, len(opened.projects), known, outdated, resized)


def _was_interrupted(snapshot: Snapshot) -> bool:
    if not snapshot.store.has_interrupted_run:
        return False
    from memlint.disk.journal import Ledger, was_interrupted

    return was_interrupted(Ledger.of_store(snapshot.store.root))


def _has_baseline(snapshot: Snapshot, options: Options) -> bool:
    return not options.no_baseline and os.path.lexists(snapshot.store.path(BASELINE))


def _try_references(snapshots: list[Snapshot], options: Options) -> None:
    """An unknown commit or a broken baseline must stop the run before it writes, not after."""
    for snapshot in snapshots:
        if options.since is not None:
            from memlint.engine.since import commit_of

            commit_of(snapshot.repo, options.since, snapshot.store.root)
        # Also under `since`, or a pull request could break it unnoticed.
        if _has_baseline(snapshot, options):
            from memlint.engine.baseline import read

            read(snapshot)


def _fix(snapshots: list[Snapshot], options: Options, policy: Policy) -> "list[Plan]":
    from memlint.disk.journal import new_run
    from memlint.engine.plan import plan_fixes
    from memlint.engine.write import plan_and_write

    def make_plan(snapshot: Snapshot, busy: frozenset[str]) -> "Plan":
        if options.pre_commit:
            from memlint.engine.stores import untracked

            busy |= untracked(snapshot)
        return plan_fixes(snapshot, options, policy._replace(frozen=policy.frozen | busy))

    if options.preview:
        return [make_plan(snapshot, frozenset()) for snapshot in snapshots]
    run_id = new_run()
    return [plan_and_write(snapshot, make_plan, policy.tier.command, run_id) for snapshot in snapshots]
