"""All the findings of one store, or of one project."""

from memlint.engine.cache import Job, check_all
from memlint.engine.linter import Checked, Finding, raw_problems, reported, store_problems
from memlint.engine.options import KNOWN_NAMES, Options, Policy, Selection, is_named
from memlint.rules.catalog import RULES
from memlint.rules.rule import NOTICE, Rule, Scope, Tier
from memlint.store.discover import Project
from memlint.store.note import Note
from memlint.store.snapshot import Snapshot
from memlint.system.paths import shown

# Below this many named files, loading a whole store's cache costs more than checking them.
_FEWEST_CACHED = 20


def selection_for(snapshot: Snapshot, options: Options) -> Selection:
    return Selection(snapshot.store.settings, options, snapshot.store.profile)


def check_store(snapshot: Snapshot, options: Options) -> list[Finding]:
    """Unsorted, with paths as the user sees them."""
    selection = selection_for(snapshot, options)
    findings = check_notes(snapshot, selection, options)
    trial = EngineTrial(snapshot, selection_for(snapshot, options._replace(select=None)))
    for rule, problem in store_problems(snapshot, selection, trial):
        if not problem.silent:
            findings.append(reported(rule, problem, selection, problem.name, snapshot.note(problem.name)))
    paths = {name: shown(snapshot.store.path(name)) for name in {finding.path for finding in findings}}
    return [finding._replace(path=paths[finding.path]) for finding in findings]


def check_notes(snapshot: Snapshot, selection: Selection, options: Options) -> list[Finding]:
    """The note rules' findings, with `path` as the name in the store."""
    cache = None
    if options.cache and (snapshot.target.folders or len(snapshot.focus) >= _FEWEST_CACHED):
        from memlint.engine.cache import Cache

        cache = Cache(snapshot, selection)
    results: dict[str, Checked] = {}
    jobs: list[Job] = []
    for name in snapshot.focus:
        content = snapshot.content(name)
        if cache and isinstance(content, bytes) and (known := cache.get(name, content)):
            results[name] = known
        elif content is not None:  # None: it vanished after the listing.
            jobs.append((name, content))
    for (name, content), checked in zip(jobs, check_all(snapshot, selection, jobs), strict=True):
        results[name] = checked
        if cache and isinstance(content, bytes):
            cache.put(name, content, checked)
        if options.progress:
            options.progress(len(results), len(snapshot.focus))
    if cache:
        cache.save(snapshot.names)
    for name, checked in results.items():
        snapshot.remember_links(name, checked.links)
    return [finding for checked in results.values() for finding in checked.findings]


def check_project(project: Project, options: Options) -> tuple[list[Finding], list[str]]:
    """Findings and notices."""
    settings, selection = project.settings, Selection(project.settings, options)
    findings, notices = [], []
    for rule in selection.rules(Scope.PROJECT):
        for problem in rule.check(project._replace(declared=options.declare_mirror)):
            if problem.severity == NOTICE:
                notices.append(problem.message)
            elif not settings.excludes(problem.name) and not is_named(rule, settings.ignored_in(problem.name)):
                findings.append(reported(rule, problem, selection, shown(problem.name)))
    return findings, notices


class EngineTrial:
    def __init__(self, snapshot: Snapshot, selection: Selection, forecast: bool = True) -> None:
        """`selection` is what `compact` would run. Without `forecast`, no compaction is tried."""
        self._snapshot = snapshot
        self._selection = selection
        self._forecast = forecast
        self._lines: dict[tuple[str, str | None], list[int]] = {}
        self._store_offsets: dict[str, dict[str, list[int]]] = {}

    def compacted(self, note: Note) -> Note:
        if not self._forecast:
            return note
        from memlint.engine.fix_note import fix_note

        return fix_note(note, self._selection, Policy(Tier.COMPACT)).note

    def flagged_lines(self, name: str, rule_or_family: str | None) -> list[int] | None:
        note = self._snapshot.note(name)
        if note is None or rule_or_family not in (None, "all", *KNOWN_NAMES):
            return None
        if (name, rule_or_family) not in self._lines:
            named = [rule for rule in RULES.values() if is_named(rule, [rule_or_family or "all"])]
            offsets = (offset for rule in named for offset in self._offsets(rule, note, rule.name == rule_or_family))
            self._lines[name, rule_or_family] = sorted(map(note.document.line_of, offsets))
        return self._lines[name, rule_or_family]

    def known_names(self) -> list[str]:
        return KNOWN_NAMES

    def _offsets(self, rule: Rule, note: Note, by_name: bool) -> list[int]:
        if rule.scope is Scope.NOTE:
            return [problem.start for problem in raw_problems(rule, note)]
        if rule.scope is Scope.PROJECT or rule.name == "unused-suppression" or not (rule.default or by_name):
            return []
        if rule.name not in self._store_offsets:
            quiet = EngineTrial(self._snapshot, self._selection, forecast=False)
            found = self._store_offsets[rule.name] = {}
            for problem in rule.check(self._snapshot, *([quiet] if rule.scope is Scope.REVIEW else [])):
                found.setdefault(problem.name, []).append(problem.start)
        return self._store_offsets[rule.name].get(note.name, [])
