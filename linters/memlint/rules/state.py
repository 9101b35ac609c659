"""The state family: notepads, JSON state and a tree's routing file."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from memlint import units
from memlint.document.secrets import redact
from memlint.document.source import CodeEdit, Edit
from memlint.errors import did_you_mean
from memlint.fixes.fix import Fix, Piece
from memlint.rules.rule import ERROR, WARNING, Harm, Problem, Tier, excerpt, note_rule, store_rule
from memlint.store import schemas
from memlint.store.note import Note, is_in_archive_folder, overlaps
from memlint.store.profiles import DESCRIPTOR_SCHEMA, Role
from memlint.store.snapshot import Snapshot
from memlint.store.suppressions import Suppressions
from memlint.system.paths import matches, matches_any

if TYPE_CHECKING:
    from memlint.store.state_file import State


_NOTEPAD = frozenset({Role.NOTEPAD})

_SESSION_DAYS = 7
_TIME_KEY_ENDINGS = ("At", "_at", "timestamp", "Timestamp", "Time", "_time", "pdated", "eartbeat", "ctivity")


@note_rule("state", WARNING, Tier.COMPACT, _NOTEPAD)
def notepad_size(note: Note) -> Iterator[Problem]:
    """A notepad is over 8,192 bytes, or its Priority Context is over 500 characters.

    oh-my-claudecode sets these limits but does not enforce them. The fix prunes Working Memory, and never touches
    Priority Context or MANUAL.

    ## Flagged
    ```markdown .omc/notepad.md
    ## Priority Context
    Never deploy on a Friday, since nobody is on call.
    … 10 more such lines
    ```
    """
    from memlint.store import notepad

    if (length := notepad.priority_characters(note)) > notepad.PRIORITY_CHARACTERS:
        blocks = notepad.section(note, notepad.PRIORITY_CONTEXT)
        message = f"Priority Context has {length:,} characters, over the limit of {notepad.PRIORITY_CHARACTERS}"
        remedy = "It loads in every session: keep what is critical, and move the rest to MANUAL."
        yield Problem(blocks[0].start, blocks[-1].end, message, remedy, key="priority", amount=length)
    if (size := len(note.document.data)) > notepad.NOTEPAD_BYTES:
        fixes = (problem.fix for problem in stale_note.check(note))
        edits = (edit for fix in fixes if isinstance(fix, Fix) for edit in fix.edits)
        left = len(note.document.source.edited(edits))
        message = f"the notepad has {units.size(size)}, over the limit of {units.size(notepad.NOTEPAD_BYTES)}"
        if left < size:
            message += f"; pruning Working Memory leaves {units.size(left)}"
        is_enough = left <= notepad.NOTEPAD_BYTES
        remedy = "Run `memlint compact`." if is_enough else "Move lasting notes to a plan's notepad or the wiki."
        yield Problem(0, 0, message, remedy, Fix() if left < size else None, key="", amount=size)


@note_rule("state", WARNING, Tier.COMPACT, _NOTEPAD, excused_by_keep=True, harm=Harm.CLUTTER)
def stale_note(note: Note) -> Iterator[Problem]:
    """A Working Memory entry is over 7 days old, or is a leftover copy.

    The fix archives it. Undated text stays unless it is a copy. `<!-- memlint: keep -->` protects an entry only until
    the host rewrites the section, so move lasting notes to MANUAL.

    ## Flagged
    ```markdown .omc/notepad.md
    ## Working Memory
    ### 2024-03-04 10:15
    Trying a smaller batch size.
    ```
    """
    from memlint.store.notepad import WORKING_DAYS, working_entries

    document, suppressions = note.document, Suppressions.of(note)
    for entry in working_entries(note):
        if entry.original is not None:
            message = f"the entry is a stale copy of line {document.line_of(entry.original)}"
        elif entry.day and entry.is_old(note.today):
            words = excerpt(document, entry.start + len(entry.text.partition("\n")[0]), entry.end, 40)
            age = f"{(note.today - entry.day).days:,} days old, past Working Memory's {WORKING_DAYS}"
            message = f"the entry is {age}: `{words}`" if words else f"the entry is empty and {age}"
        else:
            continue
        remedy = "Archive it, or move what still matters to MANUAL."
        line_starts = document.line_starts[document.line_of(entry.start) - 1 : document.line_of(entry.end)]
        silenced = [start for start in line_starts if suppressions.silences(stale_note, (start, start))]
        if silenced:  # Reported on the marked line, so that a mark anywhere in the entry silences it.
            yield Problem(silenced[0], entry.end, message, remedy)
        else:
            piece = Piece("section", entry.text, ("## Working Memory",))
            # The host ends an entry at the next heading, even if the entry leaves a fence open.
            is_open = overlaps(document.code_blocks, entry.end, entry.end + 1)
            edit = (CodeEdit if is_open else Edit)(entry.gap, entry.end)
            fix = Fix(edits=(edit,), pieces=(piece,))
            yield Problem(entry.start, entry.end, message, remedy, fix)


@note_rule("state", WARNING, roles=frozenset({Role.NOTEPAD, Role.PAGE, Role.STATE}), harm=Harm.LOSS)
def not_loaded(note: Note) -> Iterator[Problem]:
    """oh-my-claudecode silently skips this text.

    It stops reading Priority Context at the first `## `, even inside `### `. It also ignores a `project-memory.json`
    whose `lastScanned` is 0, and wiki pages that lack frontmatter or lie in a subfolder.

    ## Flagged
    ```markdown .omc/notepad.md
    ## Priority Context
    ### Deploys
    They need the VPN.
    ```
    """
    if note.role is Role.NOTEPAD:
        from memlint.store import notepad

        for block in notepad.section(note, notepad.PRIORITY_CONTEXT):
            # A `##` heading starts a section of the user's own.
            if block.level == 2:
                break
            if (at := note.document.text.find("## ", block.start, block.end)) >= 0:
                message = "the host stops reading Priority Context here, so the rest does not load"
                yield Problem(at, block.end, message, "Write it without `## `: use bold text for a heading.", key="")
                break
    elif note.role is Role.STATE:
        from memlint.store.state_file import state_of

        key, state = "lastScanned", state_of(note)
        has_schema = any(matches(glob, note.name) for glob, _ in note.store.profile.state_schemas)
        if has_schema and isinstance(state.value, dict) and state.value.get(key) == 0:
            message = f"`{key}` is 0, so the host ignores the whole file"
            yield Problem(*state.span((key,)), message, "Set it to a time in milliseconds.", key=key)
    elif (wiki := note.store.profile.wiki) and note.name.startswith(f"{wiki.folder}/"):
        page = note.name.removeprefix(f"{wiki.folder}/")
        if note.role is not Role.PAGE or is_in_archive_folder(note.name):
            return
        if "/" in page:
            yield Problem(0, 0, "the host reads no wiki page in a subfolder", f"Move it to {wiki.folder}/.", key="")
        elif not note.document.text.startswith("---"):
            remedy = "Add frontmatter with `title`, `tags`, `created`, `updated` and `category`."
            yield Problem(0, 0, "the host ignores a wiki page without frontmatter", remedy, key="")


@store_rule("state", ERROR)
def state_schema(snapshot: Snapshot) -> Iterator[Problem]:
    """A state file is not JSON, or breaks its schema.

    The host silently drops such a file. The rule covers `.omc/` and a tree's `projects.json`, where each route must
    lead to a project and no two projects may share a prefix.

    ## Flagged
    ```json .omc/state/ralph-state.json
    {"active": true, "iteration":
    ```
    """
    profile = snapshot.store.profile
    for name, state in _states(snapshot):
        from memlint.store.state_file import descriptors, shown_path

        if state.fault:
            offset, cause = state.fault
            end = offset + 1 if snapshot.data(name) and offset else 0
            yield Problem(offset, end, cause, "Repair the JSON, or delete the file.", name=name, key="")
            continue
        checks = [((), state.value, source) for glob, source in profile.state_schemas if matches(glob, name)]
        described = descriptors(state) if matches_any(profile.control_state, name) else ()
        for place, value, source in [*checks, *((place, value, DESCRIPTOR_SCHEMA) for place, value in described)]:
            for violation in schemas.violations(schemas.built_in(source), value):
                path = (*place, *violation.path)
                message = f"in `{shown_path(place)}`, {violation.message}" if place else violation.message
                remedy = f"Correct it; the schema is `{source}.json`."
                yield Problem(*state.span(path), message, remedy, name=name, key=shown_path(path))
        if profile.routed_folder:
            yield from _route_problems(snapshot, name, state)


@store_rule("state", ERROR)
def stale_descriptor(snapshot: Snapshot) -> Iterator[Problem]:
    """An artifact descriptor's file is gone, has another size or hash, or has expired.

    The next worker would get the wrong content. Nothing is read outside the repository or, without git, the folder that
    holds `.omc/`.

    ## Flagged
    ```json .omc/state/team-state.json
    {"artifact": {"kind": "plan", "path": ".omc/plans/deleted.md", "createdAt": "2026-03-04T10:15:00Z",
                  "producer": {"system": "omc", "component": "team"}, "retention": "persistent"}}
    ```
    """
    # A path from another machine is followed from its `.omc/` on.
    for name, state in _states(snapshot, snapshot.store.profile.control_state):
        from memlint.store.state_file import descriptors, staleness

        for place, descriptor in descriptors(state):
            path = descriptor.get("path") if isinstance(descriptor, dict) else None
            if path and isinstance(path, str) and (stale := staleness(snapshot, descriptor)):
                remedy = "Produce the artifact again, or delete the state that points to it."
                message = f"the artifact `{redact(path)[:300]}` {stale[1]}"
                yield Problem(*state.span((*place, stale[0])), message, remedy, name=name, key=path)


@store_rule("state", WARNING, harm=Harm.CLUTTER)
def state_size(snapshot: Snapshot) -> Iterator[Problem]:
    """A control state file holds a text over 2,048 bytes, or is itself over `max-file-size`.

    State is rewritten on every step, so put large payloads in a file behind a descriptor.

    ## Flagged
    ```toml memlint.toml
    max-file-size = 60
    ```
    ```json .omc/state/ralph-state.json
    {"active": true, "output": "The whole log of the last test run, line by line"}
    ```
    """
    for name, state in _states(snapshot, snapshot.store.profile.control_state):
        from memlint.store.state_file import INLINE_BYTES, shown_path

        remedy = "Move the payload to a file, and keep a descriptor here."
        sizes = ((path, len(text.encode("utf-8", "replace"))) for path, text in state.walk() if isinstance(text, str))
        large = [(path, size) for path, size in sizes if size > INLINE_BYTES]
        for path, size in large:
            message = f"`{shown_path(path)}` inlines {size:,} bytes, over the limit of {INLINE_BYTES:,}"
            yield Problem(*state.span(path), message, remedy, name=name, key=shown_path(path), amount=size)
        size, limit = len(snapshot.data(name) or b""), snapshot.store.settings.max_file_size
        if size > limit and not large:
            message = f"the state file has {units.size(size)}, over the limit of {units.size(limit)}"
            yield Problem(0, 0, message, remedy, name=name, key="", amount=size)


@store_rule("state", WARNING, harm=Harm.CLUTTER)
def stale_session(snapshot: Snapshot) -> Iterator[Problem]:
    """A session's state folder has been idle for over 7 days.

    Age comes from the times in its files, or else from git or mtime. memlint never deletes state, so remove the folder
    yourself.

    ## Flagged
    ```json .omc/state/sessions/4f2a/ralph-state.json
    {"active": true, "started_at": "2024-03-04T10:15:00Z"}
    ```
    """
    prefix = f"{snapshot.store.profile.sessions_folder}/"
    inside = (
        [name for name in snapshot.focus if name.startswith(prefix)] if snapshot.store.profile.sessions_folder else []
    )
    if not inside:
        return
    from memlint.store.ages import Ages, days_since

    ages, judged = Ages(snapshot), set(inside)
    sessions: dict[str, list[str]] = {}
    for name in snapshot.names:
        session, is_folder, _ = name.removeprefix(prefix).partition("/")
        if name.startswith(prefix) and is_folder:
            sessions.setdefault(session, []).append(name)
    for session, names in sessions.items():
        if first := next((name for name in names if name in judged), None):
            stamps = [moment for name in names for moment in _moments(snapshot, name)]
            idle = days_since(max(stamps or map(ages.touched, names)), snapshot.today)
            if idle > _SESSION_DAYS:
                message = f"session `{session}` has been idle for {idle:,} days"
                yield Problem(0, 0, message, "Delete its folder, if the session is over.", name=first, key=session)


def _states(snapshot: Snapshot, globs: tuple[str, ...] = ("**",)) -> "Iterator[tuple[str, State]]":
    for name in snapshot.focus if snapshot.store.profile.state_schemas else ():
        if snapshot.store.role(name) is Role.STATE and matches_any(globs, name) and (note := snapshot.note(name)):
            from memlint.store.state_file import state_of

            yield name, state_of(note)


def _moments(snapshot: Snapshot, name: str) -> Iterator[float]:
    """The times at which a state file says that something happened."""
    from memlint.store.ages import moment_of
    from memlint.store.state_file import state_of

    note = snapshot.note(name)
    for path, value in state_of(note).walk() if note and note.role is Role.STATE else ():
        key = str(path[-1]) if path else ""
        if key.endswith(_TIME_KEY_ENDINGS) and "expir" not in key.lower() and (moment := moment_of(value)):
            yield moment


def _route_problems(snapshot: Snapshot, name: str, state: "State") -> Iterator[Problem]:
    from memlint.store.state_file import fallback_slug, project_slugs, routes_in

    slugs, folder = project_slugs(snapshot), snapshot.store.profile.routed_folder
    owners: dict[str, str] = {}
    for route in routes_in(state.value):
        if slugs is not None and route.slug not in slugs and route.slug != fallback_slug(None):
            message = f"the route leads to `{route.slug}`, which is not in {folder}/"
            message += did_you_mean(route.slug, sorted(slugs))
            remedy = "Create the project's folder, or correct the slug."
            yield Problem(*state.span(route.place), message, remedy, name=name, key=route.slug)
        for place, prefix in route.prefixes.items():
            if (owner := owners.setdefault(prefix, route.slug)) != route.slug:
                message = (
                    f"`{prefix.rstrip('/') or '/'}` is claimed twice: `{owner}` wins, and `{route.slug}` never does"
                )
                yield Problem(*state.span(place), message, "Keep the prefix in one route.", name=name, key=prefix)
