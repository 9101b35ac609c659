"""The frontmatter family."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING

from memlint.document.frontmatter import Frontmatter
from memlint.document.source import line_end
from memlint.document.yaml_reader import Path
from memlint.fixes.fix import Fix
from memlint.rules.rule import ERROR, Problem, Tier, excerpt, note_rule
from memlint.store import schemas
from memlint.store.habits import goes_without_frontmatter, opens_with_fence
from memlint.store.note import Note, Store, once_per_note
from memlint.store.profiles import Role
from memlint.store.snapshot import Snapshot

if TYPE_CHECKING:
    from memlint.fixes.yaml_syntax import Diagnosis
    from memlint.fixes.yaml_values import Cut

_NOTES = frozenset({Role.NOTE})


@note_rule("frontmatter", ERROR, Tier.FIX, fixed_after_merges=True)
def frontmatter_missing(note: Note) -> Iterator[Problem]:
    """A note has no frontmatter, though its store needs it.

    The agent finds and ranks notes by these fields. The fix moves a misplaced block to the top, or builds one from the
    note's title, first sentence and age. In a `claude` store this is a warning, given only if most notes have
    frontmatter. There `description` comes from the index line or the title, and `type` from the file name.

    ## Flagged
    ```markdown repos/app.md
    Deploys need the VPN.
    ```
    """
    if note.document.frontmatter is None and note.schema is not None:
        from memlint.fixes.frontmatter import displaced_block

        if moving := displaced_block(note):
            message = "the note's fields are not in a `---` block at the very top"
            yield Problem(0, 0, message, "Move them there.", moving, key="")
        elif not _is_optional(note.store, note.name):
            yield from _without_block(note, lambda: "")


def missing_against_habit(snapshot: Snapshot) -> Iterator[Problem]:
    """The part of `frontmatter-missing` that sees the store, for a host that reads plain notes too."""
    store = snapshot.store
    if store.profile.host is None:
        return
    bare = [name for name in snapshot.focus if not opens_with_fence(snapshot, name) and _is_optional(store, name)]
    if not bare or goes_without_frontmatter(snapshot):
        return
    from memlint.fixes.frontmatter import displaced_block
    from memlint.store.index_file import index_hook

    for note in filter(None, map(snapshot.note, bare)):
        if note.document.frontmatter is None and note.schema is not None and not displaced_block(note):
            yield from _without_block(note, partial(index_hook, snapshot, note.name))


def _is_optional(store: Store, name: str) -> bool:
    """Whether only the host's convention asks for frontmatter, and no schema of the user's."""
    has_own_schema = store.schema_source(name, Role.NOTE) != store.profile.schema
    return store.profile.host is not None and store.role(name) is Role.NOTE and not has_own_schema


def _without_block(note: Note, index_hook: Callable[[], str]) -> Iterator[Problem]:
    from memlint.fixes.frontmatter import dated_block, new_block, wanted_keys

    if keys := wanted_keys(note):
        remedy = f"Start the file with a `---` block that sets {', '.join(keys)}."
        fix = (lambda: dated_block(note, index_hook())) if new_block(note, note.today) else None
        yield Problem(0, 0, "the note has no frontmatter", remedy, fix, note.name, key="")


@note_rule("frontmatter", ERROR, Tier.FIX)
def frontmatter_syntax(note: Note) -> Iterator[Problem]:
    """The frontmatter is not the YAML that its writer meant.

    The usual causes are a stray indent, an unquoted colon, a repeated key or an unclosed block. The fix changes only
    the faulty lines, and only if the result parses. For a repeated key it merges lists, compares dates, or comments out
    the earlier value.

    ## Flagged
    ```markdown
    ---
    title: Deploys: staging
    ---
    ```

    ## Fixed
    ```markdown
    ---
    title: "Deploys: staging"
    ---
    ```
    """
    if diagnosis := _diagnosis(note):
        remedy = "Write one `key: value` per line at the margin, quoting values that hold YAML's symbols."
        if diagnosis.fix is None:
            remedy = f"No automatic fix: the block would still be unparseable. {remedy}"
        for offset, message in diagnosis.flaws:
            yield Problem(offset, line_end(note.document.text, offset), message, remedy, diagnosis.fix)


@note_rule("frontmatter", ERROR, Tier.FIX)
def frontmatter_cut(note: Note) -> Iterator[Problem]:
    """YAML silently drops part of a value, from ` #` on.

    The fix quotes the value, or makes `tags` a plain list. Real comments are left alone. A title or description also
    loses a leading `&word` or `!word`; that is only reported, since it may be deliberate.

    ## Flagged
    ```markdown
    ---
    description: retries hide #41
    ---
    ```

    ## Fixed
    ```markdown
    ---
    description: "retries hide #41"
    ---
    ```
    """
    for path, lines, dropped, fix in _cuts(note).values():
        key = next(step for step in reversed(path) if isinstance(step, str))
        message = f"YAML silently drops `{excerpt(note.document, *dropped)}` from `{key}`"
        remedy = "Write the tags as `[a, b]`." if path[0] == "tags" else "Put the value in quotes."
        yield Problem(*lines, message, remedy, fix)


@note_rule("frontmatter", ERROR, Tier.FIX)
def frontmatter_schema(note: Note) -> Iterator[Problem]:
    """The frontmatter breaks the store's JSON Schema, or the one that `schema` names.

    The fix repairs letter case, dates, lists written as `a, b`, and numbers in `importance` (see `importance-scale`).
    It archives a value that it cannot keep whole, such as `importance: 5` or a date with a time. A date whose day and
    month could be swapped is only reported.

    ## Flagged
    ```markdown repos/app.md
    ---
    title: app
    tags: docker, ci
    summary: Builds
    created: 25.12.2026
    updated: 2026-12-25
    importance: 3
    ---
    ```

    ## Fixed
    ```markdown repos/app.md
    ---
    title: app
    tags: [docker, ci]
    summary: Builds
    created: 2026-12-25
    updated: 2026-12-25
    importance: medium
    ---
    ```
    """
    frontmatter, text = _sound(note), note.document.text
    if frontmatter is None or note.schema is None:
        return
    for violation in schemas.violations(note.schema, schemas.typed(frontmatter.values, note.schema)):
        from memlint.fixes.yaml_values import repair

        path = violation.path
        if path not in _cuts(note):
            message, fix = repair(note, frontmatter, violation)
            place = next(
                (frontmatter.places[path[:n]] for n in range(len(path), 0, -1) if path[:n] in frontmatter.places), None
            )
            start = place.key_start if place else frontmatter.fences.start
            remedy = "Add the key." if violation.keyword == "required" else "Correct the value."
            yield Problem(start, line_end(text, start), message, remedy, fix, key=message)
    tags = frontmatter.texts("tags")
    place = frontmatter.places.get(("tags",))
    if place and re.search("[，、]", "".join(tags)) and _is_bare_list(text, frontmatter, "tags"):
        from memlint.fixes.yaml_values import flow_list, set_value

        parts = (part.strip() for tag in tags for part in re.split("[，、]", tag))
        fix = Fix(edits=(set_value(text, place, flow_list(filter(None, parts))),))
        yield Problem(
            place.key_start, place.end, "`tags` is split by full-width commas, so it is one tag", "Use `,`.", fix
        )


def _is_bare_list(text: str, frontmatter: Frontmatter, key: str) -> bool:
    """Whether it is a list of strings, and no item with a Chinese comma is quoted: quotes mean one item."""
    tags = frontmatter.texts(key)
    places = (frontmatter.places.get((key, number)) for number, tag in enumerate(tags) if re.search("[，、]", tag))
    return tags == frontmatter.values[key] and all(place and text[place.start] not in "\"'|>" for place in places)


@note_rule("frontmatter", ERROR, Tier.FIX, _NOTES)
def frontmatter_unreadable(note: Note) -> Iterator[Problem]:
    """The frontmatter is good YAML, but the opencode memory plugin cannot read it.

    The plugin misses block lists and folded values. It misses everything if the file has CRLF, a byte-order mark or
    text before `---`. It also keeps quotes and comments, so `"high"` ranks as medium.

    ## Flagged
    ```markdown repos/app.md
    ---
    importance: "high"
    ---
    ```

    ## Fixed
    ```markdown repos/app.md
    ---
    importance: high
    ---
    ```
    """
    if note.profile.plugin_reader and note.profile.schema and (frontmatter := _sound(note)):
        from memlint.fixes.plugin_reader import obstacles

        keys = schemas.built_in(note.profile.schema)["properties"]
        remedy = "Use UTF-8 with LF, and one unquoted line per key, with lists as `[a, b]`."
        cut_lines = {cut.lines[0] for cut in _cuts(note).values()}
        for offset, cause, fix in obstacles(note.document, frontmatter, keys):
            if offset not in cut_lines:
                message = f"{cause}, which the memory plugin cannot read"
                yield Problem(offset, line_end(note.document.text, offset), message, remedy, fix, key=cause)


@note_rule("frontmatter", ERROR, Tier.COMPACT, _NOTES)
def field_length(note: Note) -> Iterator[Problem]:
    """`tags` or `summary` has 500 characters or more, in an `opencode` store.

    Both load with every search hit. The fix archives the value, then drops repeats, changelog, the least used tags and
    the last sentences until it fits `max-field-length`.

    ## Flagged
    ```toml memlint.toml
    max-field-length = 50
    ```
    ```markdown repos/app.md
    ---
    summary: How the shop is deployed. Added the export button in PR#12.
    ---
    ```
    """
    frontmatter, limit = note.document.frontmatter, note.settings.max_field_length
    for key in note.profile.limited_fields:
        length = len(frontmatter.text(key) or ", ".join(frontmatter.texts(key))) if frontmatter else 0
        if frontmatter and length >= limit and (place := frontmatter.places.get((key,))):
            from memlint.fixes.frontmatter import shortened_field

            message = f"`{key}` has {length:,} characters; it must have fewer than {limit}"
            remedy, fix = "Keep only what helps to find the note.", partial(shortened_field, note, frontmatter, key)
            yield Problem(place.key_start, place.end, message, remedy, fix, key=key, amount=length)


@once_per_note
def _diagnosis(note: Note) -> "Diagnosis | None":
    """None if the syntax is fine."""
    frontmatter = note.document.frontmatter
    if frontmatter is None:
        return None
    # In a block that parses, only an indented line can be misread, and nesting under `metadata` is usual.
    block = re.sub(r"\nmetadata: *+(?:\n .*)++", "", note.document.text[: frontmatter.end])
    if frontmatter.is_sound and not (note.schema and ("\n " in block or "\n\t" in block)):
        return None
    from memlint.fixes.yaml_syntax import diagnose

    diagnosis = diagnose(note.document, note.schema)
    return diagnosis if diagnosis.flaws else None


def _sound(note: Note) -> Frontmatter | None:
    """The frontmatter, if its syntax is fine. One syntax fault would otherwise show up as several bad values."""
    return None if _diagnosis(note) else note.document.frontmatter


@once_per_note
def _cuts(note: Note) -> "dict[Path, Cut]":
    frontmatter, text = _sound(note), note.document.text
    if frontmatter is None or not re.search(r"[ \t][#&!]", text[: frontmatter.end]):
        return {}
    from memlint.fixes.yaml_values import find_cuts

    return {cut.path: cut for cut in find_cuts(text, frontmatter, note.schema)}
