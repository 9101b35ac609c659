"""Collect all the findings of one store, or of one project. A large store's notes are checked in parallel."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING

from memlint.disk.secrets import learn_secrets
from memlint.engine.linter import Checked, Finding, Linter, make_finding, raw_problems
from memlint.engine.options import KNOWN_NAMES, Options, Policy, Selection
from memlint.errors import Unreadable
from memlint.rules.catalog import RULES, STORE_PARTS
from memlint.rules.integrity.files import archived_secret, secret
from memlint.rules.rule import NOTICE, Rule, Scope, Tier
from memlint.store.discover import Project
from memlint.store.note import Note
from memlint.store.secrets import archive_names, holds_known_secret, leaks_in_archive
from memlint.store.snapshot import Snapshot
from memlint.store.suppressions import Suppressions, is_named
from memlint.system.paths import shown

if TYPE_CHECKING:
    from memlint.engine.cache import Cache

# Below this many named files, loading a whole store's cache costs more than checking them.
_FEWEST_CACHED = 20

_BYTES_PER_WORKER = 400_000
_MOST_WORKERS = 8
_FILES_PER_TASK = 16

Job = tuple[str, bytes | Unreadable]  # a file's name and content


def check_store(snapshot: Snapshot, options: Options) -> list[Finding]:
    """Unsorted, with paths as the user sees them."""
    linter = Linter(snapshot.store, options)
    with _cache_of(snapshot, linter, options) as cache:
        findings = _archive_findings(snapshot, linter, cache)
        findings += _note_findings(snapshot, linter, options, cache)
        findings += linter.store_findings(snapshot, RuleProbe(snapshot, linter))
    paths = {name: shown(snapshot.store.path(name)) for name in {finding.path for finding in findings}}
    return [finding._replace(path=paths[finding.path]) for finding in findings]


def check_project(project: Project, options: Options) -> tuple[list[Finding], list[str]]:
    """Findings and notices."""
    settings, selection = project.settings, Selection(project.settings, options.only)
    findings, notices = [], []
    for rule in selection.rules(Scope.PROJECT):
        for problem in rule.check(project._replace(declared=options.declare_mirror)):
            if problem.severity == NOTICE:
                notices.append(problem.message)
            elif not settings.excludes(problem.name) and not Suppressions(settings, problem.name).silences(rule):
                findings.append(make_finding(rule, problem, selection, shown(problem.name)))
    return findings, notices


def check_notes(snapshot: Snapshot, linter: Linter, options: Options) -> list[Finding]:
    """The note rules' findings, with `path` as the name in the store."""
    with _cache_of(snapshot, linter, options) as cache:
        return _note_findings(snapshot, linter, options, cache)


@contextmanager
def _cache_of(snapshot: Snapshot, linter: Linter, options: Options) -> Iterator["Cache | None"]:
    """It is saved at the end, with the facts that the store rules have asked for meanwhile."""
    cache, snapshot.may_cache = None, options.cache
    if options.cache and (snapshot.target.folders or len(snapshot.focus) >= _FEWEST_CACHED):
        from memlint.engine.cache import Cache

        cache = Cache(snapshot, linter.selection)
    yield cache
    if cache:
        cache.save([*snapshot.names, *archive_names(snapshot)])


def _note_findings(snapshot: Snapshot, linter: Linter, options: Options, cache: "Cache | None") -> list[Finding]:
    results: dict[str, Checked] = {}
    jobs: list[Job] = []
    for name in snapshot.focus:
        content = snapshot.content(name)
        if cache and isinstance(content, bytes) and (cached := cache.get(name, content)):
            results[name] = cached
        elif content is not None:  # None: it vanished after the listing.
            jobs.append((name, content))
    for (name, content), checked in zip(jobs, _check_all(snapshot, linter, jobs), strict=True):
        results[name] = checked
        if cache and isinstance(content, bytes):
            cache.put(name, content, checked)
        if options.progress:
            options.progress(len(results), len(snapshot.focus))
    for name, checked in _with_secrets_hidden(snapshot, linter, results).items():
        results[name] = checked
        if cache:
            cache.put(name, snapshot.data(name) or b"", checked)
    for name, checked in results.items():
        if checked.cacheable:
            snapshot.remember(name, checked.links, checked.facts)
    return [finding for checked in results.values() for finding in checked.findings]


def _with_secrets_hidden(snapshot: Snapshot, linter: Linter, results: dict[str, Checked]) -> dict[str, Checked]:
    """New results for the notes that repeat a secret. They were checked before the other notes' secrets were known."""
    for name, checked in results.items():
        if checked.cacheable:  # A note with a secret is not.
            snapshot.secrets[snapshot.data(name) or b""] = frozenset()
    if not any(checked.findings for checked in results.values()):
        return {}
    learn_secrets(snapshot)
    contents = ((name, snapshot.data(name) or b"") for name in results)
    return {name: linter.check_bytes(name, data, snapshot.today) for name, data in contents if holds_known_secret(data)}


def _archive_findings(snapshot: Snapshot, linter: Linter, cache: "Cache | None") -> list[Finding]:
    """The secrets in the archive, when the whole store is checked."""
    if "" not in snapshot.target.folders or secret.name not in linter.selection.names:
        return []
    store, findings = snapshot.store, []
    for name in archive_names(snapshot):
        data = snapshot.data(name) or b""
        is_known_clean = cache is not None and cache.get(name, data) is not None
        leaks = [] if is_known_clean else leaks_in_archive(data)
        if not leaks:
            snapshot.secrets[data] = frozenset()
            if cache and not is_known_clean:
                cache.put(name, data, Checked([], [], {}))
        elif not (snapshot.is_excluded(name) or Suppressions(store.settings, store.path(name), name).silences(secret)):
            for leak in leaks:
                finding = make_finding(secret, archived_secret(leak), linter.selection, name)
                findings.append(finding._replace(line=leak.line, end_line=leak.line))
    return findings


def _check_all(snapshot: Snapshot, linter: Linter, jobs: list[Job]) -> Iterator[Checked]:
    """The results in the order of `jobs`, whichever way they were computed."""
    done = 0
    if (workers := _worker_count(jobs)) > 1:
        for checked in _in_processes(snapshot, linter, jobs, workers):
            done += 1
            yield checked
    for name, content in jobs[done:]:
        # Through the snapshot, which keeps the parse for the store rules and the fixes.
        note = snapshot.note(name)
        yield (linter.check(note) if note else linter.check_bytes(name, content, snapshot.today))


def _worker_count(jobs: list[Job]) -> int:
    if (wanted := os.environ.get("MEMLINT_JOBS", "")).isdecimal():
        return min(int(wanted), len(jobs))
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    size = sum(len(content) for _, content in jobs if isinstance(content, bytes))
    return min(cores, _MOST_WORKERS, size // _BYTES_PER_WORKER, len(jobs) // _FILES_PER_TASK)


def _in_processes(snapshot: Snapshot, linter: Linter, jobs: list[Job], workers: int) -> Iterator[Checked]:
    """Stops early where processes cannot start or are killed, and leaves the rest to the caller."""
    import multiprocessing
    import signal
    import threading
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

    # A spawned worker imports the main module, which is only safe if that is memlint's own.
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    if not can_fork and "memlint.cli" not in sys.modules:
        return
    context = multiprocessing.get_context("fork" if can_fork else "spawn")
    check = partial(linter.check_bytes, today=snapshot.today)
    with suppress(OSError, NotImplementedError, ImportError, BrokenExecutor):
        pool = ProcessPoolExecutor(workers, context, signal.signal, (signal.SIGINT, signal.SIG_IGN))
        try:
            yield from pool.map(check, *zip(*jobs, strict=True), chunksize=_FILES_PER_TASK)
        finally:
            pool.shutdown(cancel_futures=True)


class RuleProbe:
    """Implements `OtherRules`: answers a meta rule by running the other rules in memory."""

    def __init__(self, snapshot: Snapshot, linter: Linter | None = None) -> None:
        """Without the run's `linter`, no compaction is tried."""
        self._snapshot = snapshot
        self._linter = linter
        self._lines: dict[tuple[str, str | None], list[int]] = {}
        self._store_offsets: dict[str, dict[str, list[int]]] = {}

    def compacted(self, note: Note) -> Note:
        if self._linter is None:
            return note
        from memlint.engine.fix_note import fix_note

        return fix_note(note, self._linter.compacting, Policy(Tier.COMPACT)).note

    def flagged_lines(self, name: str, rule_or_family: str | None) -> list[int] | None:
        note = self._snapshot.note(name)
        if note is None or rule_or_family not in (None, "all", *KNOWN_NAMES):
            return None
        if (name, rule_or_family) not in self._lines:
            named = [rule for rule in (*RULES.values(), *STORE_PARTS) if is_named(rule, [rule_or_family or "all"])]
            offsets = (offset for rule in named for offset in self._offsets(rule, note, rule.name == rule_or_family))
            self._lines[name, rule_or_family] = sorted(map(note.document.line_of, offsets))
        return self._lines[name, rule_or_family]

    def known_names(self) -> list[str]:
        return KNOWN_NAMES

    def _offsets(self, rule: Rule, note: Note, by_name: bool) -> list[int]:
        if rule.scope is Scope.NOTE:
            return [problem.start for problem in raw_problems(rule, note)]
        if rule.scope is Scope.PROJECT or rule.checks_suppressions or not (rule.default or by_name):
            return []
        if rule.name not in self._store_offsets:
            found = self._store_offsets[rule.name] = {}
            for problem in rule.check(
                self._snapshot, *([RuleProbe(self._snapshot)] if rule.scope is Scope.META else [])
            ):
                found.setdefault(problem.name, []).append(problem.start)
        return self._store_offsets[rule.name].get(note.name, [])
