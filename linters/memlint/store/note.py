"""A store, and one file of it with all that a rule may know about it."""

import os
import posixpath
import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import cached_property, wraps
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from memlint.document.blocks import Block, Entry, Kind
from memlint.document.directives import Directive, find_directives
from memlint.document.document import Document
from memlint.document.links import Link, find_links
from memlint.document.source import read_text
from memlint.document.yaml_reader import read_fields
from memlint.errors import Unreadable
from memlint.store import schemas
from memlint.store.leftovers import EMPTIED, Leftover, find_leftover, original_of
from memlint.store.logs import declares_a_log, log_sections, looks_like_a_log
from memlint.store.profiles import LOGS, PROJECT_DOCS, SESSION_LOGS, Profile, Role, SizeLimit
from memlint.store.settings import Settings
from memlint.system.paths import children, first_match, matches, matches_any, path_in, shown
from memlint.text.code import Span
from memlint.text.language import listed_lines

if TYPE_CHECKING:
    from datetime import date


OWN_FOLDER = ".memlint"

Result = TypeVar("Result")


PERSONAL_TYPES = ("user", "feedback")
PASSING_TYPES = ("project", "reference")

_roles: dict[tuple[str, bool, bool, str], Role | None] = {}  # Most rules ask about each name.


class Store(NamedTuple):
    """A folder of memory, with its profile and settings."""

    root: str  # absolute, with links resolved
    profile: Profile
    settings: Settings
    # False where the folder may hold more than memory, since only its content gave it away.
    dedicated: bool = True
    # Named files outside any store stand in a loose one, which has no other files.
    loose: bool = False

    def path(self, name: str) -> str:
        return path_in(self.root, name)

    @property
    def has_interrupted_run(self) -> bool:
        return any(entry.name.endswith(".pending") for entry in children(self.path(f"{OWN_FOLDER}/local/journal")))

    def role(self, name: str) -> Role | None:
        """What the profile makes of a name. None: not part of this store."""
        key = self.profile.name, self.dedicated, self.loose, name
        if key not in _roles:
            _roles[key] = self._role(name)
        return _roles[key]

    def _role(self, name: str) -> Role | None:
        if original := original_of(name):
            return Role.COPY if self.role(original) else None
        index = first_match(next(zip(*self.profile.roles, strict=True)), name)
        role = None if index is None else self.profile.roles[index][1]
        if self.loose:
            return role or Role.PAGE
        if role in (None, Role.OTHER) or self.dedicated:
            return role
        return None if matches_any(PROJECT_DOCS, name) and not self._is_repo_note(name) else role

    def is_never_log(self, name: str) -> bool:
        return any(self.settings.glob_matches(glob, self.path(name), name) for glob in self.settings.not_logs)

    def is_log(self, name: str) -> bool:
        """Whether the config or a well-known name makes it a log. `Note.is_log` reads the file too."""
        if self.is_never_log(name):
            return False
        if any(self.settings.glob_matches(glob, self.path(name), name) for glob in self.settings.logs):
            return True
        with_root = f"{os.path.basename(self.root)}/{name}"
        name = with_root if self.loose else name
        by_name = matches_any(LOGS, name) or matches(SESSION_LOGS, with_root) or is_in_archive_folder(name)
        return by_name and not matches_any(self.profile.not_logs, name)

    def schema_source(self, name: str, role: Role) -> str | None:
        """The schema of a file's frontmatter: the user's, where the last matching glob wins, or the profile's."""
        if role in (Role.NOTE, Role.PAGE):
            for glob, source in reversed(list(self.settings.schema.items())):
                if self.settings.glob_matches(glob, self.path(name), name):
                    return source
        return self.profile.schema if role is Role.NOTE else None

    def _is_repo_note(self, name: str) -> bool:
        """A repository may well be called `readme-generator`."""
        return matches_any(self.profile.not_logs, name) and not name.lower().endswith("/readme.md")


class Note:
    """One file of a store. Raises `Unreadable` if the bytes are not text or are past a limit."""

    def __init__(self, store: Store, name: str, data: bytes, today: "date", is_known_sound: bool = False) -> None:
        self.store = store
        self.profile = store.profile
        self.settings = store.settings
        self.name = name
        self.today = today
        self.role = store.role(name) or Role.OTHER
        self.document = Document(data, self.profile.entry_separator, is_known_sound)
        self._memo: dict[object, Any] = {}  # the results of `once_per_note` functions

    @property
    def stem(self) -> str:
        """The file's name, without its folders and suffix."""
        return self.name.rpartition("/")[2].rpartition(".")[0]

    @property
    def shown_path(self) -> str:
        """Its path as messages give it."""
        return shown(self.store.path(self.name))

    def with_bytes(self, data: bytes) -> "Note":
        return Note(self.store, self.name, data, self.today)

    @cached_property
    def schema(self) -> Any:
        """The JSON Schema of its frontmatter, or None."""
        source = self._schema_source
        return schemas.load(source) if source and self.leftover in (None, EMPTIED) else None

    @cached_property
    def _schema_source(self) -> str | None:
        """A log needs no frontmatter, unless the host's search reads it or the user's own schema asks for it."""
        source = self.store.schema_source(self.name, self.role)
        is_optional = source == self.profile.schema and not self.profile.plugin_reader
        return None if is_optional and self.document.frontmatter is None and self.is_declared_log else source

    @cached_property
    def leftover(self) -> Leftover | None:
        """What a tool left in place of a note. A file that needs no frontmatter may well start out empty."""
        if not self.document.text.strip() and self._schema_source:
            return EMPTIED
        return find_leftover(self.store.root, self.name, self.document.text)

    @cached_property
    def is_read_only(self) -> bool:
        """No fix may change or delete it: it is not memory, or a fix would hide that it is damaged."""
        return self.role is Role.OTHER or bool(self.document.conflicts or self.leftover)

    @cached_property
    def links(self) -> list[Link]:
        if self.role in (Role.STATE, Role.OTHER, Role.COPY):
            return []
        return find_links(self.document, mentions=self.role in (Role.INDEX, Role.COLD_INDEX))

    @cached_property
    def directives(self) -> list[Directive]:
        return [] if self.role is Role.STATE else find_directives(self.document)

    @cached_property
    def working_memory(self) -> Span | None:
        """A notepad's Working Memory, from below its heading to MANUAL. Stray `##` headings inside belong to it."""
        if self.role is not Role.NOTEPAD:
            return None
        # The host finds its headings by pattern, so even one inside an unclosed code block counts.
        start = None
        for heading in re.finditer(r"(?mi)^## (working memory|manual|priority context)[ \t]*$", self.document.text):
            title = heading[1].lower()
            if title == "working memory":
                start = heading.end() if start is None else start
            elif start is not None:
                return start, heading.start()
            elif title == "manual":  # All below it is the user's, whatever it is called.
                return None
        return None if start is None else (start, len(self.document.text))

    @cached_property
    def protected(self) -> list[Span]:
        """What no fix may touch: a read-only file, a notepad outside its Working Memory, and the host's own data."""
        length = len(self.document.text)
        if self.is_read_only:
            return [(-1, length + 1)]  # Wider than the text, so that nothing is added at either end.
        if self.role is not Role.NOTEPAD:
            return self._annotated() if self.profile.data_comments else []
        start, end = self.working_memory or (length, length)
        return [(0, start), (end, length)]

    def _annotated(self) -> list[Span]:
        """The comments that the host reads, each with the entry that it stands in or above."""
        blocks, places = self.document.blocks, set[int]()
        for comment in self.document.comments:
            place = self.document.block_index(comment.start)
            if re.match(self.profile.data_comments, comment.text):
                while 0 <= place < len(blocks) and place not in places:
                    places.add(place)
                    place += blocks[place].kind is Kind.COMMENT
        return [(blocks[place].start, blocks[place].end) for place in sorted(places)]

    @cached_property
    def size_limit(self) -> SizeLimit | None:
        """The host's own limit, as its settings or `max-characters` change it."""
        limit = next((limit for limit in self.profile.size_limits if matches(limit.glob, self.name)), None)
        if limit and limit.setting and (configured := _configured_number(self.store, *limit.setting)):
            limit = limit._replace(characters=configured)
        for glob, characters in self.settings.max_characters.items():
            if limit and self.settings.glob_matches(glob, self.store.path(self.name), self.name):
                limit = limit._replace(characters=characters, shared_with=())
        return limit

    @cached_property
    def is_log(self) -> bool:
        """Whether it is a record that is kept on purpose, by declaration or by inference."""
        return self.is_declared_log or (self._may_be_log and looks_like_a_log(self.name, self.document))

    @cached_property
    def is_declared_log(self) -> bool:
        """The config, its name or its description says so. Any other log is only inferred, and may hold lessons."""
        if self.store.is_log(self.name):
            return True
        return self._may_be_log and declares_a_log(self.name, field(self, "description"), field(self, "category"))

    @cached_property
    def _may_be_log(self) -> bool:
        """An index, a note about a repository and a note about the user are knowledge, whatever they look like."""
        if self.role not in (Role.NOTE, Role.PAGE) or type_of(self) in PERSONAL_TYPES:
            return False
        return not (matches_any(self.profile.not_logs, self.name) or self.store.is_never_log(self.name))

    @cached_property
    def logs(self) -> list[Span]:
        """The parts that are a log, declared or inferred, in order."""
        return [(0, len(self.document.text))] if self.is_log else self.declared_logs

    @cached_property
    def declared_logs(self) -> list[Span]:
        """As `logs`, without what is only inferred."""
        if self.is_declared_log:
            return [(0, len(self.document.text))]
        if self.working_memory:
            return [self.working_memory]
        return [] if self.store.is_never_log(self.name) else log_sections(self.name, self.document)

    @cached_property
    def entries_outside_logs(self) -> list[Entry]:
        entries = self.document.entries
        return [entry for entry in entries if not self.in_log(entry)] if self.logs else entries

    def is_protected(self, start: int, end: int) -> bool:
        return overlaps(self.protected, start, max(end, start + 1))

    def in_log(self, block: Block) -> bool:
        return bool(self.logs) and overlaps(self.logs, block.start, block.end)

    def in_declared_log(self, block: Block) -> bool:
        return overlaps(self.declared_logs, block.start, block.end)


def _configured_number(store: Store, file: str, *keys: str) -> int | None:
    """A number in a host's YAML settings. None if they do not have it, or cannot be read."""
    try:
        value: Any = read_fields(read_text(store.path(file)) or "").values
        for key in keys:
            value = value[key]
        return int(value)
    except (Unreadable, LookupError, TypeError, ValueError):
        return None


def once_per_note(work: Callable[[Note], Result]) -> Callable[[Note], Result]:
    """Cache a function's result on the note, for work that several rules share."""

    @wraps(work)
    def remembered(note: Note) -> Result:
        if work not in note._memo:
            note._memo[work] = work(note)
        result: Result = note._memo[work]
        return result

    return remembered


def overlaps(spans: Sequence[Span], start: int, end: int) -> bool:
    """Whether the range shares a character with one of the sorted `spans`, or is a point inside one."""
    index = bisect_right(spans, start, key=lambda span: span[1])
    return index < len(spans) and spans[index][0] < end


def field(note: Note, key: str) -> str:
    """A scalar of the frontmatter, flat or under `metadata`, even if the block is not valid YAML."""
    frontmatter = note.document.frontmatter
    if frontmatter and frontmatter.fault:
        found = re.search(rf"(?m)^[ \t]*+{key}:(.*)", note.document.text[: frontmatter.end])
        return found[1].strip().strip("\"'") if found else ""
    return (frontmatter and (frontmatter.text(key) or frontmatter.text("metadata", key))) or ""


def type_of(note: Note) -> str:
    """From the frontmatter, else from a name such as `project_shop.md`; empty if neither tells."""
    prefix = re.split("[_-]", posixpath.basename(note.name).lower())[0]
    return field(note, "type").lower() or (prefix if prefix in (*PERSONAL_TYPES, *PASSING_TYPES) else "")


def is_pinned(note: Note) -> bool:
    return field(note, "pinned").lower() not in ("", "false", "no", "off", "0", "null", "~")


def is_in_archive_folder(name: str) -> bool:
    """Whether the store's owner has put the file away, as in `archive/`."""
    return matches_any(listed_lines("log: archives"), name)
