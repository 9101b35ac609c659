"""Run rules, and keep the problems that the selection and the ignore comments let through."""

from collections.abc import Iterator

from memlint.engine.guards import is_suppressed
from memlint.engine.selection import Selection, is_named
from memlint.rules.model import Problem, Rule, Scope, Tier, Trial
from memlint.store.note import Note
from memlint.store.snapshot import Snapshot


def raw_problems(rule: Rule, note: Note) -> list[Problem]:
    """A note rule runs once per note, however often it is asked."""
    if rule.name not in note.memo:
        note.memo[rule.name] = list(rule.check(note)) if note.role in rule.roles else []
    problems: list[Problem] = note.memo[rule.name]
    return problems


def note_problems(note: Note, selection: Selection, tier: Tier | None = None) -> Iterator[tuple[Rule, Problem]]:
    """With a `tier`, only of the rules that it fixes."""
    for rule in _wanted(selection.rules(Scope.NOTE), tier):
        for problem in raw_problems(rule, note):
            if not is_named(rule, note.ignored) and not is_suppressed(rule, problem, note):
                yield rule, problem


def store_problems(
    snapshot: Snapshot, selection: Selection, trial: Trial, tier: Tier | None = None
) -> Iterator[tuple[Rule, Problem]]:
    """Those on the judged files, and those elsewhere that involve a judged or deleted file."""
    store, concerned = snapshot.store, {*snapshot.focus, *snapshot.target.deleted}
    for rule in _wanted(selection.rules(Scope.STORE, Scope.REVIEW), tier):
        for problem in rule.check(snapshot, trial) if rule.scope is Scope.REVIEW else rule.check(snapshot):
            name = problem.name
            if concerned.isdisjoint((name, *problem.involves)) and not snapshot.was_deleted(name):
                continue
            if snapshot.is_excluded(name) or is_named(rule, store.settings.ignored_in(store.path(name), name)):
                continue
            note = snapshot.note(name)
            if note is None or not is_suppressed(rule, problem, note):
                yield rule, problem


def _wanted(rules: list[Rule], tier: Tier | None) -> list[Rule]:
    return rules if tier is None else [rule for rule in rules if rule.fixed_by and rule.fixed_by <= tier]
