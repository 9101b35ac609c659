"""One whole run: open the stores, fix them if asked, check what is left, and keep the findings that are new."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from memlint.engine.check import check_project, check_store
from memlint.engine.linter import Finding, in_order, with_lists_joined
from memlint.engine.options import BASELINE, Options, Policy
from memlint.engine.stores import open_stores, untracked
from memlint.rules.catalog import RULES
from memlint.rules.rule import ERROR
from memlint.store.snapshot import Snapshot
from memlint.store.visibility import private_name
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
    known: int = 0  # findings left out: those in the baseline, or those that the changed files had at `since`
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
    """Modules that only fixing, `--since` or a baseline need are imported where they are used, to start quickly."""
    snapshots, projects, notices = open_stores(paths, options)

    plans = []
    if options.policy or options.since is not None:
        _validate_since_and_baselines(snapshots, options)
    if options.policy:
        plans = _fix(snapshots, options, options.policy)
        snapshots = [plan.after for plan in plans]
    notices += [notice for plan in plans for notice in plan.notices]

    findings, known, outdated, resized = [], 0, 0, []
    for snapshot in snapshots:
        if options.since is not None:
            from memlint.engine.since import new_in_store

            found, left_out, changed = new_in_store(snapshot, options.since, options)
            known += left_out
            resized += changed
        elif _has_baseline(snapshot, options):
            from memlint.engine.baseline import not_in_baseline

            every = check_store(snapshot, options)
            found, fixed = not_in_baseline(snapshot, every, options)
            known += len(every) - len(found)
            outdated += fixed
        else:
            found = check_store(snapshot, options)
        findings += found
        if _was_interrupted(snapshot):
            notices.append(f"{shown(snapshot.store.root)}: a run was interrupted; `memlint --fix` or `undo` settles it")

    for project in projects:
        found, remarks = check_project(project, options)
        if options.since is not None:
            from memlint.engine.since import new_in_project

            found = new_in_project(project, found, options.since)
        findings += found
        notices += remarks

    if options.policy:  # A finding that this command has just left is not offered as fixable by it.
        tier = options.policy.tier
        findings = [f.fixed_by(None) if RULES[f.rule].is_fixed_at(tier) else f for f in findings]
    return Result(
        with_lists_joined(in_order(findings)), snapshots, plans, notices, len(projects), known, outdated, resized
    )


def _validate_since_and_baselines(snapshots: list[Snapshot], options: Options) -> None:
    """An unknown commit or a broken baseline must stop the run before it writes, not after."""
    for snapshot in snapshots:
        if options.since is not None and options.policy:
            from memlint.engine.since import commit_of

            commit_of(snapshot.repo, options.since, snapshot.store.root)
        # Also under `since`, or a pull request could break it unnoticed.
        if _has_baseline(snapshot, options):
            from memlint.engine.baseline import read

            read(snapshot)


def _fix(snapshots: list[Snapshot], options: Options, policy: Policy) -> "list[Plan]":
    """Plan each store's fixes and, unless this is a preview, write them."""
    from memlint.disk.journal import new_run
    from memlint.engine.write import write

    if options.preview:
        return [_plan(snapshot, options, policy) for snapshot in snapshots]

    def make_plan(current: Snapshot, busy: frozenset[str]) -> "Plan":
        return _plan(current, options, policy._replace(frozen=policy.frozen | busy))

    plans, run_id = [], new_run()
    for snapshot in snapshots:
        plan, notices = write(snapshot, policy.tier.command, make_plan, run_id)
        plans.append(plan._replace(notices=notices + plan.notices))
    return plans


def _plan(snapshot: Snapshot, options: Options, policy: Policy) -> "Plan":
    from memlint.engine.plan import plan_fixes

    if options.pre_commit:
        policy = policy._replace(frozen=policy.frozen | untracked(snapshot))
    return plan_fixes(snapshot, options, policy)


def _has_baseline(snapshot: Snapshot, options: Options) -> bool:
    paths = map(snapshot.store.path, (BASELINE, private_name(BASELINE)))
    return not options.no_baseline and any(map(os.path.lexists, paths))


def _was_interrupted(snapshot: Snapshot) -> bool:
    if not snapshot.store.has_interrupted_run:
        return False
    from memlint.disk.journal import Ledger, was_interrupted

    return was_interrupted(Ledger.of_store(snapshot.store.root))
