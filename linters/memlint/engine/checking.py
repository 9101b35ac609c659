"""All the findings of one store, or of one project."""

from memlint.engine.findings import Finding
from memlint.engine.note_checks import Checked, reported
from memlint.engine.options import Options
from memlint.engine.parallel import Job, check_all
from memlint.engine.problems import store_problems
from memlint.engine.selection import Selection, is_named
from memlint.engine.trial import EngineTrial
from memlint.rules.model import NOTICE, Scope
from memlint.store.discovery import Project
from memlint.store.paths import shown
from memlint.store.snapshot import Snapshot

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
