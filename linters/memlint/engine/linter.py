"""Run the selected rules, and turn their problems into findings and into the fixes that are allowed."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Set
from datetime import date
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from memlint.disk.secrets import learn_secrets
from memlint.document.blocks import wording
from memlint.document.document import Document
from memlint.document.known_secrets import known_secrets
from memlint.document.links import Link
from memlint.document.secrets import find_credentials, redact
from memlint.document.source import line_end
from memlint.engine.options import Options, Policy, Selection
from memlint.errors import MemlintError, Unreadable, as_own_fault
from memlint.fixes.fix import Fix
from memlint.rules.catalog import RULES
from memlint.rules.integrity.damage import fence_closings
from memlint.rules.rule import MEMORY, WARNING, OtherEntry, OtherRules, Problem, Rule, Scope, Tier
from memlint.store.kept import read_kept
from memlint.store.note import Note, Store, once_per_note, overlaps
from memlint.store.snapshot import Snapshot, facts_key
from memlint.store.suppressions import Suppressions
from memlint.text.code import Span

_QUOTE_BEFORE, _QUOTE_AFTER = 200, 200


class Finding(NamedTuple):
    """A problem as it is reported. The fields after `doubtful` serve memlint's own reports."""

    rule: str
    severity: str
    path: str
    line: int
    column: int
    end_line: int
    message: str
    help: str
    fix: str | None
    doubtful: bool = False
    quote: tuple[str, str, str] = ("", "", "")  # the first line: before, at and after the fault
    key: str = ""  # a digest of what is wrong, the same wherever the text or its file moves
    twin_key: str = ""  # the key that it would have as a finding of `Rule.twin`
    amount: int = 0
    command: str = ""  # as `Problem.command`
    list_start: int | None = None  # as `Problem.list_start`
    other: OtherEntry | None = None

    def public(self) -> dict[str, Any]:
        """The fields that `--format json` and the Python API show."""
        return {field: getattr(self, field) for field in self._fields[: self._fields.index("doubtful") + 1]}

    def fixed_by(self, tier: Tier | None) -> "Finding":
        return self._replace(fix=None if tier is None else "fix" if tier is Tier.FIX else "compact")


class Checked(NamedTuple):
    """What checking one file gives."""

    findings: list[Finding]  # `path` is the file's name in the store
    links: list[Link]
    facts: dict[str, Any]  # for the store rules, by `facts_key`
    cacheable: bool = True


class Proposal:
    """An allowed fix, with its rule's name and how many findings it clears. Compared by identity."""

    def __init__(self, rule: str, fix: Fix, count: int = 1) -> None:
        self.rule = rule
        self.fix = fix
        self.count = count


class Linter:
    """The rules that are selected for one store. Worker processes get a pickled copy."""

    def __init__(self, store: Store, options: Options) -> None:
        self.store = store
        self.selection = Selection(store.settings, options.only, store.profile)
        self.kept = read_kept(store)
        self._is_pre_commit = options.pre_commit

    @cached_property
    def compacting(self) -> "Linter":
        """The rules that `memlint compact` would run, whatever this run selects."""
        settings = self.store.settings
        settings = settings._replace(flags=settings.flags._replace(select=None))
        return Linter(self.store._replace(settings=settings), Options())

    def check(self, note: Note) -> Checked:
        """The findings of the note rules. A rule that crashes makes the file unreadable, and the run goes on."""
        try:
            findings = self._note_findings(note)
            findings += self._below_open_fences(note, findings)
            has_secret = note.document.credentials or any(RULES[found.rule].finds_secrets for found in findings)
            facts = {
                facts_key(rule.facts): rule.facts(note)
                for rule in self.selection.rules(Scope.STORE, Scope.META)
                if rule.facts and (rule.reads_ahead is None or rule.reads_ahead(note))
            }
            return Checked(findings, note.links, facts, cacheable=not has_secret)
        except Unreadable as error:
            return self._check_unreadable(note.name, error, note.document.data)
        except MemlintError:
            raise
        except Exception as error:
            return self._check_unreadable(note.name, as_own_fault(error), note.document.data)

    def check_bytes(self, name: str, content: bytes | Unreadable, today: date) -> Checked:
        """As `check`, for a file that is not parsed yet and may be unreadable."""
        if isinstance(content, Unreadable):
            return self._check_unreadable(name, content, None)
        try:
            note = Note(self.store, name, content, today)
        except Unreadable as error:
            return self._check_unreadable(name, error, content)
        return self.check(note)

    def fixes(self, note: Note, policy: Policy) -> list[Proposal]:
        """The fixes of the note rules that the policy and `allowed_fix` let through."""
        groups = _by_fix(self.problems(note, policy.tier))
        return [proposal for rule, problems in groups if (proposal := _propose(rule, problems, note, policy))]

    def problems(self, note: Note, tier: Tier | None = None) -> Iterator[tuple[Rule, Problem]]:
        """Those of the note rules that nothing silences. With a `tier`, only of the rules that it fixes."""
        suppressions = Suppressions.of(note, self.kept)
        for rule in self._rules(tier, Scope.NOTE):
            problems = raw_problems(rule, note)
            if not problems:
                continue
            if suppressions.kept and rule.excused_by_keep and rule.fixed_by in (Tier.COMPACT, Tier.AGGRESSIVE):
                problems = list(_without_kept_entries(suppressions.kept, problems))
            for problem in problems:
                if not suppressions.silences(rule, (problem.start, problem.start)):
                    yield rule, problem

    def runs(self, name: str, note: Note, span: Span | None = None) -> bool:
        """Whether the rule of this name is selected, and not silenced in the note or on the lines of `span`."""
        return name in self.selection.names and not Suppressions.of(note).silences(RULES[name], span)

    def store_findings(self, snapshot: Snapshot, other_rules: OtherRules) -> list[Finding]:
        """The findings of the rules that see the whole store."""
        findings = []
        for rule, problems in _by_fix(self._store_problems(snapshot, other_rules, None)):
            for name in dict.fromkeys(problem.name for problem in problems):
                in_file = [problem for problem in problems if problem.name == name]
                findings += self._findings(rule, in_file, name, snapshot.note(name))
        return findings

    def store_fixes(
        self, snapshot: Snapshot, other_rules: OtherRules, policy: Policy, changed: Set[str]
    ) -> Iterator[tuple[str, Proposal]]:
        """Their fixes, each with its file's name.

        A fix that involves a file in `changed` is skipped before it is worked out. That set may grow between yields.
        """
        tier = Tier.FIX if policy.unattended and not policy.oversize else policy.tier
        for rule, problems in _by_fix(self._store_problems(snapshot, other_rules, tier)):
            if (policy.unattended or self._is_pre_commit) and not rule.fixed_in_hooks:
                continue
            free = [problem for problem in problems if changed.isdisjoint((problem.name, *problem.involves))]
            if free and (proposal := _propose(rule, free, snapshot.note(free[0].name), policy)):
                yield free[0].name, proposal

    def _rules(self, tier: Tier | None, *scopes: Scope) -> list[Rule]:
        rules = self.selection.rules(*scopes)
        return rules if tier is None else [rule for rule in rules if rule.is_fixed_at(tier)]

    def _store_problems(
        self, snapshot: Snapshot, other_rules: OtherRules, tier: Tier | None
    ) -> list[tuple[Rule, Problem]]:
        """The store rules' problems. If there are any, they are worked out with the store's secrets known."""
        problems = list(self._run_store_rules(snapshot, other_rules, tier))
        if problems and learn_secrets(snapshot):
            problems = list(self._run_store_rules(snapshot, other_rules, tier))
        return problems

    def _run_store_rules(
        self, snapshot: Snapshot, other_rules: OtherRules, tier: Tier | None
    ) -> Iterator[tuple[Rule, Problem]]:
        """Those on the judged files, and those elsewhere that involve a judged or deleted file."""
        store, concerned = self.store, {*snapshot.focus, *snapshot.target.deleted}
        for rule in self._rules(tier, Scope.STORE, Scope.META):
            for problem in rule.check(snapshot, other_rules) if rule.scope is Scope.META else rule.check(snapshot):
                name = problem.name
                if concerned.isdisjoint((name, *problem.involves)) and not snapshot.was_deleted(name):
                    continue
                if snapshot.is_excluded(name):
                    continue
                note = snapshot.note(name)
                suppressions = Suppressions.of(note) if note else Suppressions(store.settings, store.path(name), name)
                if not suppressions.silences(rule, (problem.start, problem.start)):
                    yield rule, problem

    def _note_findings(self, note: Note) -> list[Finding]:
        groups = _by_fix(self.problems(note))
        return [finding for rule, problems in groups for finding in self._findings(rule, problems, note.name, note)]

    def _findings(self, rule: Rule, problems: list[Problem], name: str, note: Note | None) -> list[Finding]:
        """Of problems in one file that share a fix."""
        problems = [problem for problem in problems if not problem.silent]
        tier = rule.fixed_by if problems and note and _has_fix(problems[0], note) else None
        document = note.document if note else None
        return [make_finding(rule, problem, self.selection, name, document).fixed_by(tier) for problem in problems]

    def _below_open_fences(self, note: Note, found: list[Finding]) -> list[Finding]:
        """What the rules find in the text that unclosed fences hide. It has no fix until they are closed."""
        document = note.document
        closings = fence_closings(document) if note.role in MEMORY else []
        if not closings:
            return []
        added = [document.line_of(edit.start) + count for count, edit in enumerate(closings, 1)]
        seen = {(finding.rule, finding.line) for finding in found}
        uncovered = []
        for finding in self._note_findings(note.with_bytes(document.source.edited(closings))):
            line, end_line = (number - bisect_right(added, number) for number in (finding.line, finding.end_line))
            if finding.line > added[0] and (finding.rule, line) not in seen:
                uncovered.append(finding._replace(line=line, end_line=end_line, fix=None, other=None))
        return uncovered

    def _check_unreadable(self, name: str, error: Unreadable, data: bytes | None) -> Checked:
        path = self.store.path(name)
        suppressions = Suppressions(self.store.settings, path, name)
        findings = [
            make_finding(rule, problem, self.selection, name)._replace(line=line, end_line=line)
            for rule in self.selection.rules(Scope.NOTE)
            if rule.check_unreadable and not suppressions.silences(rule)
            for line, problem in rule.check_unreadable(path, error, data)
        ]
        return Checked(findings, [], {}, cacheable=False)


def raw_problems(rule: Rule, note: Note) -> list[Problem]:
    """All that a note rule finds, silenced or not. It runs once per note, whichever linter asks."""
    found = _problems_by_rule(note)
    if rule.name not in found:
        found[rule.name] = list(rule.check(note)) if note.role in rule.roles else []
    return found[rule.name]


@once_per_note
def _problems_by_rule(note: Note) -> dict[str, list[Problem]]:
    return {}


def _by_fix(problems: Iterable[tuple[Rule, Problem]]) -> Iterable[tuple[Rule, list[Problem]]]:
    """Group the problems that share one fix, so that it is checked and applied once. A guess loses its fix."""
    groups: dict[tuple[str, int], tuple[Rule, list[Problem]]] = {}
    for rule, problem in problems:
        if rule.doubts(problem) and rule.fixed_by is not Tier.AGGRESSIVE:
            problem = problem._replace(fix=None)
        identity = id(problem if problem.fix is None else problem.fix)
        groups.setdefault((rule.name, identity), (rule, []))[1].append(problem)
    return groups.values()


def make_finding(
    rule: Rule, problem: Problem, selection: Selection, path: str, document: Document | None = None
) -> Finding:
    """`document` may be None for a problem with a whole file."""
    start, end = problem.start, problem.end
    line = end_line = column = 1
    quote, words = ("", "", ""), problem.key
    if document is not None and end:
        line, end_line = document.line_of(start), document.line_of(max(start, end - 1))
        first = document.line_starts[line - 1]
        column = start - first + 1
        window = document.text[start : start + _QUOTE_AFTER]
        last = start + line_end(window, 0)
        marks = max(first, start - _QUOTE_BEFORE), start, min(end, last), last
        quote = document.redacted(*marks[0:2]), document.redacted(*marks[1:3]), document.redacted(*marks[2:4])
        if words is None:  # Keys are saved in files, so they omit secrets. A secret's own key is never saved.
            words = wording(document.text[start:end] if rule.finds_secrets else document.redacted(start, end))
    key = _key(rule.name, words)
    twin_key = _key(rule.twin, words) if rule.twin else ""
    doubtful = rule.doubts(problem) and not selection.is_trusted(rule)
    severity = WARNING if doubtful else selection.severity(rule, problem.severity)
    message, advice = _redacted(problem.message, known_secrets()), _redacted(problem.help, known_secrets())
    details = quote, key, twin_key, problem.amount, problem.command, problem.list_start, problem.other
    return Finding(rule.name, severity, path, line, column, end_line, message, advice, None, doubtful, *details)


def _key(rule_name: str, words: str | None) -> str:
    import hashlib  # A clean run has no findings, and saves loading OpenSSL.

    return hashlib.sha256(f"{rule_name}\n{words or ''}".encode("utf-8", "replace")).hexdigest()[:16]


@lru_cache(maxsize=1024)
def _redacted(message: str, known: frozenset[str]) -> str:
    """Messages repeat. `known` is only the cache's key, since `redact` depends on it."""
    return redact(message)


def in_order(findings: list[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda found: (found.path, found.line, found.column, found.rule, found.message))


def with_lists_joined(findings: list[Finding]) -> list[Finding]:
    """One finding for the items of each list. They are kept apart until now, since a baseline knows each by itself."""
    joined: list[Finding] = []
    places: dict[tuple[str, str, int], int] = {}
    for finding in findings:
        place = len(joined)
        if finding.list_start is not None:
            place = places.setdefault((finding.path, finding.rule, finding.list_start), place)
        if place == len(joined):
            joined.append(finding)
        else:
            message = finding.message.replace("the entry", "the list", 1)
            joined[place] = joined[place]._replace(end_line=finding.end_line, message=message.partition(" (")[0])
    return joined


def _without_kept_entries(kept: list[Span], problems: list[Problem]) -> Iterator[Problem]:
    """The problems outside the entries that a review kept, and without a fix that would take one of those along."""
    spares = frozenset(start for start, _ in kept)
    fixes: dict[int, Fix | None] = {}  # Problems that shared a fix must still share one.
    for problem in problems:
        if problem.end and overlaps(kept, problem.start, problem.start + 1):
            continue
        if id(problem.fix) not in fixes:
            fix = _fix_of(problem)
            takes_kept = fix and any(block.start in spares for block in fix.drop)
            fixes[id(problem.fix)] = fix._replace(spares=spares) if fix and not takes_kept else None
        yield problem._replace(fix=fixes[id(problem.fix)])


def _propose(rule: Rule, problems: list[Problem], note: Note | None, policy: Policy) -> Proposal | None:
    """The fix that the problems share, unless it changes nothing or is not allowed."""
    fix = _fix_of(problems[0]) if note else None
    if not (note and fix and (fix.edits or fix.drop or fix.others or fix.delete_file or fix.plain_encoding)):
        return None
    if not (_policy_allows(rule, fix, note, policy) and allowed_fix(fix, note)):
        return None
    return Proposal(rule.name, fix, sum(not problem.silent for problem in problems))


def _policy_allows(rule: Rule, fix: Fix, note: Note, policy: Policy) -> bool:
    if rule.fixed_by is Tier.FIX or policy.compacts(note.name) or not policy.unattended:
        return True
    return fix.certain and all(block.text in policy.new_entries for block in fix.drop)


def _has_fix(problem: Problem, note: Note) -> bool:
    """A costly fix is worked out only if the note has something that could forbid it."""
    if callable(problem.fix) and not (note.protected or note.document.credentials):
        return True
    fix = _fix_of(problem)
    return fix is not None and allowed_fix(fix, note)


def _fix_of(problem: Problem) -> Fix | None:
    return problem.fix() if callable(problem.fix) else problem.fix


def allowed_fix(fix: Fix, note: Note) -> bool:
    """Whether the fix leaves the note's protected text alone, and takes no secret out of it."""
    spans: list[Span] = [(edit.start, edit.end) for edit in fix.edits] + [(b.start, b.end) for b in fix.drop]
    if fix.delete_file or fix.plain_encoding:
        spans.append((0, len(note.document.text)))
    if note.protected and any(overlaps(note.protected, start, end) for start, end in spans):
        return False
    return not (note.document.credentials and _takes_a_secret(fix, note))


def _takes_a_secret(fix: Fix, note: Note) -> bool:
    """A fix may re-quote a line that holds a secret, but never drop or archive it."""
    text, secrets = note.document.text, note.document.credentials

    def within(start: int, end: int) -> list[str]:
        found = []
        for index in range(bisect_right(secrets, start, key=lambda secret: secret.end), len(secrets)):
            if secrets[index].start >= end:
                break
            found.append(text[secrets[index].start : secrets[index].end])
        return found

    written = "".join(edit.text for edit in fix.edits)
    return (
        fix.delete_file
        or any(within(block.start, block.end) for block in fix.drop)
        or any(secret not in written for edit in fix.edits for secret in within(edit.start, edit.end))
        or any(find_credentials("\n".join([*piece.section, piece.lead_in, piece.text])) for piece in fix.pieces)
    )
