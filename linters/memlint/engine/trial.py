"""Answer a review rule's questions about what the other rules do."""

from memlint.engine.options import Policy
from memlint.engine.problems import raw_problems
from memlint.engine.selection import KNOWN_NAMES, Selection, is_named
from memlint.rules.catalog import RULES
from memlint.rules.model import Rule, Scope, Tier
from memlint.store.note import Note
from memlint.store.snapshot import Snapshot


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
        from memlint.engine.note_fixing import fix_note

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
