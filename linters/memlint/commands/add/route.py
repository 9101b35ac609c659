"""Choose the note that a new entry belongs in, and get it ready."""

import os
import posixpath
import re
from typing import NamedTuple

from memlint.commands.context_sources import find_sources
from memlint.engine.fix_note import Fixed, edited, fix_once, stamped_today
from memlint.engine.linter import Linter
from memlint.engine.options import Options, Policy
from memlint.errors import MemlintError
from memlint.fixes.frontmatter import new_block
from memlint.fixes.index_file import edits_between, list_orphans, with_lines
from memlint.rules.rule import Tier
from memlint.store.finished import finished
from memlint.store.index_file import linked_notes
from memlint.store.leftovers import EMPTIED
from memlint.store.note import Note
from memlint.store.profiles import Role
from memlint.store.project import ProjectStore, WorkingFolder, name_key, unused_store, whole_store
from memlint.store.relevance import Part, sort_files
from memlint.store.snapshot import Snapshot
from memlint.system.paths import is_within, matches_any, name_in
from memlint.system.spelling import stored_path
from memlint.text.language import listed

_WRITABLE = (Role.NOTE, Role.PAGE, Role.INDEX, Role.NOTEPAD)
_NEW_NOTEPAD = "# Notepad\n\n## Priority Context\n\n## Working Memory\n\n## MANUAL\n"
_SUMMARY = "Lessons, rules and decisions."  # Not the first entry, which may be replaced later.
_REPAIR_PASSES = 20
_FACT_PREFIX = "fact-"  # So that no first word, such as "history", makes a log of the file.


class Destination(NamedTuple):
    snapshot: Snapshot
    name: str
    section: str | None
    priority: bool
    # If set, the entry gets a file of its own that is named so, unless one of the `neighbours` has it or its rival.
    fact_prefix: str = ""
    neighbours: tuple[str, ...] = ()
    frontmatter: str = ""  # for the note, if it is new


def destination(to: str | None, section: str | None, priority: bool, options: Options) -> Destination:
    """Where an entry goes. Raises `MemlintError`, which says what to pass."""
    if section is not None:
        section = re.sub(r"^#+(?:\s+|$)", "", section.strip())
        if len(section.splitlines()) != 1 or "<!--" in section:
            raise MemlintError("--section takes a heading's title, on one line")
    place = WorkingFolder(".")
    path = stored_path(os.path.expanduser(to)) if to else ""
    is_path = to and (os.path.exists(path) or os.path.dirname(to))
    snapshot = whole_store(path, options.config, options.profile, options.today) if is_path else None
    if snapshot is None:
        if to and (os.path.isabs(to) or os.path.isfile(path) or to.startswith("~")):
            raise MemlintError(f"{to}: not in a memory store; pass --to with a note or folder of a store")
        source = _only_store(options)
        snapshot, is_routed = source.snapshot, not to
    else:
        source, is_routed = ProjectStore(snapshot, is_own=True), os.path.isdir(path)
        to = name_in(snapshot.store.root, path)
    name = _routed(source, place, priority) if is_routed else _named(snapshot, to or "")
    _check_writable(snapshot, name)
    where = Destination(snapshot, name, section, priority)
    if is_routed and snapshot.store.profile.one_fact_per_file and (priority or not section):
        return _in_own_file(where, source, place)
    if is_routed and (note := snapshot.note(name)) and (done := finished(note)):
        raise MemlintError(f"{snapshot.store.path(name)}: says that it is {done.word}; pass --to with a note")
    if section and (snapshot.store.role(name) is Role.NOTEPAD or snapshot.store.profile.entry_separator):
        raise MemlintError(f"{snapshot.store.path(name)}: its host sets the layout; leave out --section")
    return where


def _in_own_file(where: Destination, source: ProjectStore, place: WorkingFolder) -> Destination:
    """The file is named after the project only where it would not load with the project otherwise."""
    sample = f"{_FACT_PREFIX}sample.md"
    parts = sort_files(source._replace(snapshot=source.snapshot.with_changes({sample: b"A fact.\n"})), place)
    prefix = _FACT_PREFIX
    if parts.pop(sample, Part.REST) is not Part.PROJECT:
        prefix = f"{name_key(posixpath.basename(where.name)[:-3]).replace('_', '-')}-{prefix}"
    # A copy that loads later is no reason to refuse a priority note.
    last = Part.INDEX if where.priority else Part.REST
    return where._replace(fact_prefix=prefix, neighbours=tuple(name for name, part in parts.items() if part <= last))


def is_general(title: str) -> bool:
    """Whether a heading or note of this name takes a fact on any subject."""
    return " ".join(re.findall(r"\w+", title.lower())) in listed("heading: general")


def _only_store(options: Options) -> ProjectStore:
    place, found = find_sources(None, options)
    sources = list(filter(_takes_project_notes, found))
    if not sources and (root := unused_store(place)):
        sources = [one._replace(is_own=place.has_own_key) for one in find_sources(root, options)[1]]
    if not sources:
        raise MemlintError("no memory store serves this folder; pass --to with a store's folder or a note")
    if len(sources) > 1:
        roots = ", ".join(source.snapshot.store.root for source in sources)
        raise MemlintError(f"several stores fit: {roots}; pass --to with one of them, or a note in it")
    return sources[0]


def _takes_project_notes(source: ProjectStore) -> bool:
    """Not so a notepad above the project, or a global index that lies apart from its tree."""
    store = source.snapshot.store
    if source.is_own:
        return True
    if store.profile.routed_folder:
        return os.path.isdir(store.path(store.profile.routed_folder))
    return all(role is not Role.NOTEPAD for _, role in store.profile.roles)


def _named(snapshot: Snapshot, to: str) -> str:
    """The note of this name, in any folder and letter case, or else a new one."""
    name = posixpath.normpath(to if to.lower().endswith((".md", ".markdown", ".json")) else f"{to}.md")
    if name in snapshot.names:
        return name
    found = [one for one in snapshot.names if name.lower() in (one.lower(), posixpath.basename(one).lower())]
    if len(found) > 1:
        raise MemlintError(f"several notes are called {to}: {', '.join(found)}; pass --to with one of them")
    return found[0] if found else name


def _check_writable(snapshot: Snapshot, name: str) -> None:
    path = snapshot.store.path(name)
    if "\0" in path or not is_within(os.path.realpath(path), snapshot.store.root):
        raise MemlintError(f"{name}: leads out of the store; pass --to with a note in it")
    if snapshot.store.role(name) not in _WRITABLE or any(part.startswith(".") for part in name.split("/")):
        raise MemlintError(f"{path}: generated, or not a memory note; pass --to with another note")
    note = snapshot.note(name)
    is_damaged = note and (note.document.conflicts or note.leftover not in (None, EMPTIED))
    if is_damaged or (note is None and snapshot.content(name) is not None):
        raise MemlintError(f"{path}: unreadable or damaged; `memlint check` says why")


def _routed(source: ProjectStore, place: WorkingFolder, priority: bool) -> str:
    snapshot, profile = source.snapshot, source.snapshot.store.profile
    if pad := next((glob for glob, role in profile.roles if role is Role.NOTEPAD), None):
        return _named(snapshot, pad)
    if profile.own_format:
        return _named(snapshot, profile.roles[0][0].upper().replace(".MD", ".md"))
    parts = sort_files(source, place)
    priority = priority and not profile.one_fact_per_file  # There, the entry's own file is pinned.
    own = [name for name, part in parts.items() if part in (Part.PROJECT, Part.FIRST)]
    project = place.names[0] if place.names else "notes"
    if priority and (first := [name for name, part in parts.items() if part is Part.FIRST]):
        return first[0]
    if priority and profile.loading.standing:
        return _named(snapshot, profile.loading.standing[0].replace("**", "general.md"))
    if (
        priority
        and not profile.routed_folder
        and (indexes := [name for name, part in parts.items() if part is Part.INDEX])
    ):
        return indexes[0]
    if folder := profile.repos_folder:
        if not place.remotes:
            raise MemlintError("this folder has no git remote to choose a note by; pass --to with a note")
        # The other notes, in a folder of the repository's name, are each about something narrower.
        repositories = {posixpath.basename(remote).lower() for remote in place.remotes}
        notes = [name for name in own if name.startswith(f"{folder}/")]
        notes = [name for name in notes if posixpath.basename(name).lower()[:-3].removesuffix(".git") in repositories]
        return min(notes, key=len, default=f"{folder}/{place.remotes[0]}.md")
    if prefix := profile.loading.project_prefix:
        by_key = {name_key(posixpath.basename(name)[:-3]): name for name in parts}
        return next(filter(None, (by_key.get(prefix + key) for key in place.names)), f"{prefix}{project}.md")
    if folder := profile.routed_folder:
        slugs = [name.split("/")[folder.count("/") + 1] for name in own if parts[name] is Part.PROJECT]
        slug = slugs[0] if slugs else project.replace("_", "-")
        return _named(snapshot, f"{folder}/{slug}/{'MEMORY.md' if priority else 'lessons.md'}")
    notes = [name for name in parts if snapshot.store.role(name) is not Role.INDEX] or list(parts)
    general = [name for name in notes if is_general(posixpath.basename(name)[:-3])]
    if len(general or notes) == 1:
        return (general or notes)[0]
    raise MemlintError(f"{snapshot.store.root}: no one note is the project's; pass --to with a note's name")


def is_emptied(snapshot: Snapshot, name: str) -> bool:
    """Whether the note is blank, though it needs frontmatter or had text in the last commit."""
    note = snapshot.note(name)
    if note is None or note.document.text.strip():
        return False
    return note.leftover is EMPTIED or bool(snapshot.committed.get(name, b"").strip())


def prepared(snapshot: Snapshot, where: Destination) -> Snapshot:
    """The store in which the note exists, has valid frontmatter with today's `updated`, and is in the index."""
    note = snapshot.note(where.name)
    if where.frontmatter:
        note = Note(snapshot.store, where.name, where.frontmatter.encode("utf-8", "replace"), snapshot.today)
    elif note is None or not note.document.text.strip():
        note = _new_note(snapshot, where.name)
    note = stamped_today(_repaired(note))
    return _indexed(snapshot.with_changes({where.name: note.document.data}), where.name)


def _new_note(snapshot: Snapshot, name: str) -> Note:
    note = Note(snapshot.store, name, b"", snapshot.today)
    if note.role is Role.NOTEPAD:
        return note.with_bytes(_NEW_NOTEPAD.encode())
    if note.profile.entry_separator:
        return note
    title = f"# {note.stem}\n"
    sample = note.with_bytes(f"{title}\n- {_SUMMARY}\n".encode())
    block = new_block(sample, note.today) if sample.schema else None
    head = edited(sample, block.edits).document.text[: -len(sample.document.text)] if block else ""
    return note.with_bytes((head + title).encode())


def _repaired(note: Note) -> Note:
    linter, done = Linter(note.store, Options(only=("frontmatter",))), Fixed.unchanged(note)
    for _ in range(_REPAIR_PASSES):
        # A fix that removes text is left to `memlint fix`, which archives it.
        proposals = [one for one in linter.fixes(done.note, Policy(Tier.FIX)) if not (one.fix.pieces or one.fix.drop)]
        before, done = done.note, fix_once(done, [one for one in proposals if not one.fix.plain_encoding])
        if done.note is before:
            break
    return done.note


def _indexed(snapshot: Snapshot, name: str) -> Snapshot:
    store, profile = snapshot.store, snapshot.store.profile
    if store.role(name) is Role.INDEX or not matches_any(profile.orphans, name):
        return snapshot
    if matches_any(profile.not_orphans, name):
        return snapshot
    indexes = list(filter(None, map(snapshot.note, snapshot.with_role(Role.INDEX, Role.COLD_INDEX))))
    if any(name in names for index in indexes for names in linked_notes(snapshot, index).values()):
        return snapshot
    above = [one for one in indexes if one.role is Role.INDEX and name.startswith(one.name[: one.name.rfind("/") + 1])]
    index = max(above, key=lambda one: one.name.count("/"), default=None)
    if index is None and (snapshot.content("MEMORY.md") is not None or not profile.cold_index):
        return snapshot
    index = index or Note(store, "MEMORY.md", b"", snapshot.today)
    if index.document.conflicts:
        return snapshot
    listed, fix = list_orphans(snapshot, index, [name])
    edits = fix.others[0].edits
    if not listed:  # The index is full; the write's compaction makes room.
        from urllib.parse import quote

        target = quote(posixpath.relpath(name, posixpath.dirname(index.name) or "."))
        edits = edits_between(index.document, with_lines(index.document, [(((), ""), f"- [{target}]({target})")]))
    return snapshot.with_changes({index.name: edited(index, edits).document.data})
