"""Whether a rule is silenced: by a flag, the config, a comment, or a review that kept the entry."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple, Protocol

from memlint.document.directives import Directive
from memlint.store.kept import Kept, kept_entries
from memlint.store.note import Note, once_per_note, overlaps
from memlint.store.settings import Settings
from memlint.text.code import Span


class Silenceable(Protocol):
    """The part of a `Rule` that decides what silences it."""

    @property
    def name(self) -> str: ...
    @property
    def family(self) -> str: ...
    @property
    def excused_by_keep(self) -> bool: ...
    @property
    def checks_suppressions(self) -> bool: ...


class RuleName(NamedTuple):
    """Stands for a rule in the packages that cannot import the rules."""

    name: str
    family: str
    excused_by_keep: bool = True
    checks_suppressions: bool = False


def is_named(rule: Silenceable, names: Iterable[str]) -> bool:
    return any(name in (rule.name, rule.family, "all") for name in names)


class Suppressions:
    """Those of one file. Without a `path`, only the flags and the config count, and without a `note`, no comments."""

    def __init__(self, settings: Settings, path: str = "", name: str = "", note: Note | None = None) -> None:
        self._settings = settings
        self._path = path
        self._name = name
        self._directives = note.directives if note else []
        self._document = note.document if note else None  # Not the note, which holds on to this object.
        self._marked: dict[str, list[Span]] = {}
        self.kept: list[Span] = []  # the entries that a review kept

    @staticmethod
    def of(note: Note, kept: Kept | None = None) -> "Suppressions":
        if not (kept and note.name in kept):
            return _without_reviews(note)
        suppressions = Suppressions(note.settings, note.store.path(note.name), note.name, note)
        suppressions.kept = [(entry.start, entry.end) for entry in kept_entries(note, kept)]
        return suppressions

    def silences(self, rule: Silenceable, span: Span | None = None) -> bool:
        """Whether the rule is off for the whole file, or by a comment on a line of `span`."""
        if self._is_ignored_everywhere(rule) or is_named(rule, self._ignored_here):
            return True
        if any(_applies(directive, rule) for directive in self._file_comments):
            return True
        return span is not None and self.marks(rule, span)

    def marks(self, rule: Silenceable | None, span: Span) -> bool:
        """Whether a comment, other than one for the whole file, silences the rule (None: any) on a line of `span`."""
        if self._document is None or not self._directives:
            return False
        key = rule.name if rule else ""
        if key not in self._marked:
            own = (one for one in self._directives if one.verb != "ignore-file")
            self._marked[key] = _merged_lines(one for one in own if rule is None or _applies(one, rule))
        (start, end), line_of = span, self._document.line_of
        return overlaps(self._marked[key], line_of(start), line_of(max(start, end - 1)) + 1)

    def _is_ignored_everywhere(self, rule: Silenceable) -> bool:
        """Flags outrank the config, a rule's own name outranks its family's, and `ignore` wins a tie."""
        settings, flags = self._settings, self._settings.flags
        for select, ignore in ((flags.select or (), flags.ignore), (settings.selected, settings.ignore)):
            if rule.name in ignore:
                return True
            if rule.name in select:
                return False
            if is_named(rule, ignore):
                return True
        return False

    @cached_property
    def _ignored_here(self) -> list[str]:
        """The rules and families that `per-file-ignores` turns off."""
        settings, ignored = self._settings, []
        for glob, names in settings.per_file_ignores.items():
            if self._path and settings.glob_matches(glob, self._path, self._name):
                ignored += names
        return ignored

    @cached_property
    def _file_comments(self) -> list[Directive]:
        return list({one.names: one for one in self._directives if one.verb == "ignore-file"}.values())


@once_per_note
def _without_reviews(note: Note) -> Suppressions:
    return Suppressions(note.settings, note.store.path(note.name), note.name, note)


def _applies(directive: Directive, rule: Silenceable) -> bool:
    if directive.verb == "keep":
        return rule.excused_by_keep
    if directive.names:
        return is_named(rule, directive.names)
    return not rule.checks_suppressions


def _merged_lines(directives: Iterable[Directive]) -> list[Span]:
    """The lines that they cover, as sorted ranges that do not overlap."""
    ranges: list[Span] = []
    for start, end in sorted((one.first_line, one.last_line + 1) for one in directives):
        if ranges and start <= ranges[-1][1]:
            start, last_end = ranges.pop()
            end = max(end, last_end)
        ranges.append((start, end))
    return ranges
