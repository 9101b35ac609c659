"""What a rule is, and what it reports."""

from collections.abc import Callable, Iterable, Iterator
from enum import Enum, IntEnum
from typing import Any, NamedTuple, Protocol, TypedDict, Unpack

from memlint.document.document import Document
from memlint.errors import Unreadable
from memlint.fixes.fix import Fix
from memlint.store.discover import Project
from memlint.store.note import Note
from memlint.store.profiles import Role
from memlint.store.snapshot import Snapshot

ERROR, WARNING = "error", "warning"
NOTICE = "notice"  # as a project problem's severity: one line for the user, and no finding
MEMORY = frozenset({Role.NOTE, Role.PAGE, Role.INDEX, Role.COLD_INDEX, Role.NOTEPAD})


class Tier(IntEnum):
    """How much judgement a fix takes. A command applies its own tier and those below."""

    FIX = 1
    COMPACT = 2
    AGGRESSIVE = 3

    @property
    def command(self) -> str:
        return ("memlint --fix", "memlint compact", "memlint compact --aggressive")[self - 1]


class Harm(IntEnum):
    """What a finding costs, worst first. Reports are ordered by it."""

    LEAK = 1  # a credential is exposed
    LOSS = 2  # the agent does not get some of its memory
    FAULT = 3  # a file, a link or a setting is broken
    OUTDATED = 4  # the agent may act on what no longer holds
    CLUTTER = 5  # text only takes up room


# A family's harm, unless the rule says otherwise. The other families' is FAULT.
_USUAL_HARM = {"integrity": Harm.LOSS, "size": Harm.LOSS, "stale": Harm.OUTDATED, "content": Harm.CLUTTER}


class Scope(Enum):
    NOTE = "note"  # sees one file; its results are cached, and may be computed in parallel
    STORE = "store"  # sees a whole store
    META = "meta"  # sees a store, and may ask what the other rules do there
    PROJECT = "project"  # sees a project folder, outside any store


class OtherEntry(NamedTuple):
    """The second entry of a problem that is about two."""

    name: str  # of its file, in the store
    line: int
    relation: str  # what either does to the other, such as "repeats"

    def place(self, seen_from: str) -> str:
        """As a message about the file `seen_from` names it."""
        return f"line {self.line}" if self.name == seen_from else f"{self.name}:{self.line}"


class Problem(NamedTuple):
    """`start` and `end` are offsets in the file's text; a problem with the whole file has both at 0."""

    start: int
    end: int
    message: str
    help: str
    # A function, if working it out is costly; it is called only when fixing.
    fix: Fix | Callable[[], Fix | None] | None = None
    name: str = ""  # store rules: the file's name in the store. Project rules: its absolute path
    involves: tuple[str, ...] = ()  # it is also reported when only one of these other files is judged
    key: str | None = None  # what identifies it across edits; by default the words from `start` to `end`
    amount: int = 0  # a known finding counts as new again when this grows
    severity: str | None = None
    command: str = ""  # a command that is sure to clear it, where that is none of the tiers' commands
    silent: bool = False  # fixed, but not reported
    other: OtherEntry | None = None
    # A guess: always a warning, and fixed only at `Tier.AGGRESSIVE`. None: as `Rule.doubtful`.
    doubtful: bool | None = None
    list_start: int | None = None  # the offset of its list, if the items' problems are reported as one


class OtherRules(Protocol):
    """What a meta rule may ask about the other rules."""

    def compacted(self, note: Note) -> Note:
        """The note as `memlint compact` would leave it."""

    def flagged_lines(self, name: str, rule_or_family: str | None) -> list[int] | None:
        """Where those rules (None: all) fire in a file, suppressed or not. None if there is no such rule."""

    def known_names(self) -> list[str]:
        """Every rule and family."""


class Revision(NamedTuple):
    """A store before and after a change."""

    earlier: Snapshot
    now: Snapshot
    changed: list[str]  # the files that were edited, added or deleted; deleted ones may lie outside the store


def no_other_file(revision: Revision) -> Iterable[str]:
    """`affected` of a store rule whose finding no change to another file can bring on."""
    return ()


# Gets a file's path, why it is unreadable, and its bytes if there are any. Yields each problem with its line.
UnreadableCheck = Callable[[str, Unreadable, bytes | None], Iterator[tuple[int, Problem]]]


class Rule(NamedTuple):
    name: str
    family: str
    severity: str
    scope: Scope
    check: Callable[..., Iterator[Problem]]
    fixed_by: Tier | None = None
    roles: frozenset[Role] = MEMORY  # note rules: the files that it judges
    default: bool = True  # False: it runs only when selected by its own name
    harm: Harm = Harm.FAULT
    doubtful: bool = False  # its findings are guesses, unless a problem says otherwise
    check_unreadable: UnreadableCheck | None = None  # note rules: runs instead of `check` on a file that is no note
    excused_by_keep: bool = False  # a `keep` comment silences it; true of the whole content family
    checks_suppressions: bool = False  # it judges ignore comments, so only one that names it silences it
    compares_with_head: bool = False  # its finding lasts only until the next commit
    # Store rules: the other files to judge with the changed ones, to learn what a change did. By default all.
    affected: Callable[[Revision], Iterable[str]] | None = None
    keyed_by_pair: bool = False  # its key names two entries, and it is the same finding on either of them
    twin: str = ""  # the rule that reports the same fault with more or less certainty; a finding may pass between them
    fixed_in_hooks: bool = True  # False: its fix changes what a note says, so someone has to ask for it
    fixed_after_merges: bool = False  # a merge of twin files may make its fix needless
    # Store rules: what it needs of each file, as JSON data. It is cached, and `Snapshot.facts` gives it back.
    facts: Callable[[Note], Any] | None = None
    # If set, the files whose facts are worth reading ahead. The others' are read only if the rule asks.
    reads_ahead: Callable[[Note], bool] | None = None

    @property
    def always_selected(self) -> bool:
        """Whether it runs whatever is selected. A rule that judges no note reports the files that none could judge."""
        return not self.roles

    @property
    def finds_secrets(self) -> bool:
        return self.harm is Harm.LEAK

    def doubts(self, problem: Problem) -> bool:
        return self.doubtful if problem.doubtful is None else problem.doubtful

    def is_fixed_at(self, tier: Tier) -> bool:
        return self.fixed_by is not None and self.fixed_by <= tier

    @property
    def can_be_baselined(self) -> bool:
        """A secret has to be revoked, and a finding that the next commit ends needs no record."""
        return not (self.finds_secrets or self.compares_with_head)

    @property
    def moves_with_entry(self) -> bool:
        """Whether its finding is still the same one after the entry has moved to another file."""
        return self.family not in ("frontmatter", "size", "state")

    @property
    def manual(self) -> str:
        """The docstring, as Markdown. Its first line is the summary."""
        first, *rest = (self.check.__doc__ or self.name).split("\n")
        return "\n".join([first, *(line.removeprefix("    ") if _is_indented(rest) else line for line in rest)]).strip()

    @property
    def summary(self) -> str:
        return self.manual.partition("\n")[0]


def _is_indented(lines: list[str]) -> bool:
    """Python 3.13 and later remove a docstring's indent themselves."""
    return all(line.startswith("    ") for line in lines if line)


NoteCheck = Callable[[Note], Iterator[Problem]]
StoreCheck = Callable[[Snapshot], Iterator[Problem]]
MetaCheck = Callable[[Snapshot, OtherRules], Iterator[Problem]]
ProjectCheck = Callable[[Project], Iterator[Problem]]


class _Fields(TypedDict, total=False):
    """The further fields of `Rule` that any rule may set."""

    default: bool
    harm: Harm
    doubtful: bool
    excused_by_keep: bool


class _NoteFields(_Fields, total=False):
    check_unreadable: UnreadableCheck
    fixed_after_merges: bool
    twin: str


class _StoreFields(_Fields, total=False):
    affected: Callable[[Revision], Iterable[str]]
    facts: Callable[[Note], Any]
    reads_ahead: Callable[[Note], bool]
    checks_suppressions: bool
    compares_with_head: bool
    keyed_by_pair: bool
    fixed_in_hooks: bool


def note_rule(
    family: str,
    severity: str,
    fixed_by: Tier | None = None,
    roles: frozenset[Role] = MEMORY,
    **fields: Unpack[_NoteFields],
) -> Callable[[NoteCheck], Rule]:
    """Make a rule of a function, and name it after the function."""
    return lambda check: _rule(check, Scope.NOTE, family, severity, fixed_by)._replace(roles=roles, **fields)


def store_rule(
    family: str, severity: str, fixed_by: Tier | None = None, **fields: Unpack[_StoreFields]
) -> Callable[[StoreCheck], Rule]:
    return lambda check: _rule(check, Scope.STORE, family, severity, fixed_by)._replace(**fields)


def meta_rule(
    family: str, severity: str, fixed_by: Tier | None = None, **fields: Unpack[_StoreFields]
) -> Callable[[MetaCheck], Rule]:
    return lambda check: _rule(check, Scope.META, family, severity, fixed_by)._replace(**fields)


def project_rule(family: str, severity: str) -> Callable[[ProjectCheck], Rule]:
    return lambda check: _rule(check, Scope.PROJECT, family, severity, None)


def _rule(
    check: Callable[..., Iterator[Problem]], scope: Scope, family: str, severity: str, fixed_by: Tier | None
) -> Rule:
    """A rule with its family's defaults."""
    name, harm = check.__name__.replace("_", "-"), _USUAL_HARM.get(family, Harm.FAULT)
    return Rule(name, family, severity, scope, check, fixed_by, harm=harm, excused_by_keep=family == "content")


def excerpt(document: Document, start: int, end: int, length: int = 60) -> str:
    """Memory text for a message: one short line, with no secret in it."""
    text = " ".join(document.redacted(start, min(end, start + 4 * length)).split())
    return text if len(text) <= length else text[: length - 1] + "…"
