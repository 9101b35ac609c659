"""The frontmatter family."""

import re
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from memlint.document.edits import line_end, line_start
from memlint.document.fields import Path
from memlint.document.frontmatter import Frontmatter, field_lines
from memlint.repairs.fix import Fix, Piece
from memlint.rules.model import ERROR, Problem, Tier, excerpt, note_rule
from memlint.store import schemas
from memlint.store.note import Note
from memlint.store.profiles import Role

if TYPE_CHECKING:
    from memlint.repairs.yaml_syntax import Diagnosis

_NOTES = frozenset({Role.NOTE})


@note_rule("frontmatter", ERROR, Tier.FIX)
def frontmatter_missing(note: Note) -> Iterator[Problem]:
    """A note has no frontmatter, though its store needs it.

    The agent finds and ranks notes by these fields. The fix builds a block from the note's title and first
    sentence, dated today. In a `claude` store this is a warning, and `type` is set only if the file name tells it.

    ## Flagged
    ```markdown repos/app.md
    # app

    - Bind mounts hide the image's files.
    ```
    """
    if note.document.frontmatter is None and note.schema is not None:
        from memlint.repairs.new_frontmatter import new_block, wanted_keys

        if keys := wanted_keys(note):
            remedy = f"Start the file with a `---` block that sets {', '.join(keys)}."
            yield Problem(0, 0, "the note has no frontmatter", remedy, new_block(note), key="")


@note_rule("frontmatter", ERROR, Tier.FIX)
def frontmatter_syntax(note: Note) -> Iterator[Problem]:
    """The frontmatter is not the YAML that its writer meant.

    Causes: a stray indent or tab, an unquoted `: ` or leading symbol, a key set twice or swallowed by the value
    above, a block that is unclosed or stands twice. The fix changes only the faulty lines. Of two differing values
    of one key, lists are united, dates compared, and otherwise the earlier becomes a comment. A fix that would
    leave the block unparseable is dropped.

    ## Flagged
    ```markdown
    ---
    title: Cache: why it expires
      status: open
    ---
    ```

    ## Fixed
    ```markdown
    ---
    title: "Cache: why it expires"
    status: open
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

    `tags` is repaired to a plain list, and other values by quoting. A real comment, such as `# or archived`,
    is no finding.

    ## Flagged
    ```markdown
    ---
    description: workaround for bug #7 in export
    ---
    ```

    ## Fixed
    ```markdown
    ---
    description: "workaround for bug #7 in export"
    ---
    ```
    """
    for _, problem in _cut_values(note):
        yield problem


@note_rule("frontmatter", ERROR, Tier.FIX)
def frontmatter_schema(note: Note) -> Iterator[Problem]:
    """The frontmatter breaks its JSON Schema.

    The schema is the profile's, or the one that the `schema` setting names. Where the intent is plain, the value is
    repaired: letter case, date spellings, `a, b` for a list, and a number in `importance` (see `importance-scale`).
    A date whose day and month could be swapped is only reported.

    ## Flagged
    ```markdown repos/app.md
    ---
    title: app
    tags: docker, ci
    summary: How the app is built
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
    summary: How the app is built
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
        from memlint.repairs.schema_values import repair

        path = violation.path
        if path not in dict(_cut_values(note)):
            message, fix = repair(note, frontmatter, violation)
            place = next(
                (frontmatter.places[path[:n]] for n in range(len(path), 0, -1) if path[:n] in frontmatter.places), None
            )
            start = place.key_start if place else frontmatter.fences.start
            remedy = "Add the key." if violation.keyword == "required" else "Correct the value."
            yield Problem(start, line_end(text, start), message, remedy, fix, key=message)
    tags = frontmatter.texts("tags")
    if re.search("[，、]", "".join(tags)) and (place := frontmatter.places.get(("tags",))):
        from memlint.repairs.yaml_text import flow_list, set_value, split_list

        fix = Fix(edits=(set_value(text, place, flow_list(split_list(",".join(tags)))),))
        yield Problem(
            place.key_start, place.end, "`tags` is split by full-width commas, so it is one tag", "Use `,`.", fix
        )


@note_rule("frontmatter", ERROR, Tier.FIX, _NOTES)
def frontmatter_unreadable(note: Note) -> Iterator[Problem]:
    """The frontmatter is good YAML, but the opencode memory plugin cannot read it.

    The plugin is not a YAML parser. It misses block lists, folded values, and the whole block in a file with CRLF,
    a byte-order mark or anything before `---`. It keeps quotes and comments in a value, so `"high"` ranks as medium.
    A quoted `title` or `summary` is fine.

    ## Flagged
    ```markdown repos/app.md
    ---
    title: app
    tags:
      - docker
      - ci
    importance: "high"
    ---
    ```

    ## Fixed
    ```markdown repos/app.md
    ---
    title: app
    tags: [docker, ci]
    importance: high
    ---
    ```
    """
    if note.profile.plugin_reader and note.profile.schema and (frontmatter := _sound(note)):
        from memlint.repairs.plugin_reader import obstacles

        keys = schemas.built_in(note.profile.schema)["properties"]
        remedy = "Use UTF-8 with LF, and one unquoted line per key, with lists as `[a, b]`."
        cut_lines = {problem.start for _, problem in _cut_values(note)}
        for offset, cause, fix in obstacles(note.document, frontmatter, keys):
            if offset not in cut_lines:
                message = f"{cause}, which the memory plugin cannot read"
                yield Problem(offset, line_end(note.document.text, offset), message, remedy, fix, key=cause)


@note_rule("frontmatter", ERROR, Tier.COMPACT, _NOTES)
def field_length(note: Note) -> Iterator[Problem]:
    """`tags` or `summary` has 500 characters or more, in an `opencode` store.

    Both are loaded with every search hit. `compact` drops repeats and changelog first, then the tags that the body
    uses least and the summary's last sentences, and archives the old value. The limit is `max-field-length`.
    """
    frontmatter, limit = note.document.frontmatter, note.settings.max_field_length
    for key in note.profile.limited_fields if frontmatter else ():
        if frontmatter and (place := frontmatter.places.get((key,))):
            length = len(frontmatter.text(key) or ", ".join(frontmatter.texts(key)))
            if length >= limit:
                message = f"`{key}` has {length:,} characters; it must have fewer than {limit}"
                fix = partial(_shortened, note, frontmatter, key)
                yield Problem(
                    place.key_start,
                    place.end,
                    message,
                    "Keep only what helps to find the note.",
                    fix,
                    key=key,
                    amount=length,
                )


def _shortened(note: Note, frontmatter: Frontmatter, key: str) -> Fix:
    from memlint.repairs.shortening import cut_at_word, shorter_summary, shorter_tags
    from memlint.repairs.yaml_text import flow_list, scalar, set_value

    text, limit, place = note.document.text, note.settings.max_field_length, frontmatter.places[key,]
    if summary := frontmatter.text(key):
        value = scalar(shorter_summary(summary, limit) or cut_at_word(frontmatter.text("title") or note.name, limit))
    else:
        value = flow_list(shorter_tags(frontmatter.texts(key), text[note.document.body_start :], limit))
    old = Piece("field", text[slice(*field_lines(text, place))].rstrip("\n"))
    return Fix(edits=(set_value(text, place, value),), pieces=(old,), certain=True, waits=True)


def _diagnosis(note: Note) -> "Diagnosis | None":
    """None if the syntax is fine."""
    frontmatter = note.document.frontmatter
    if frontmatter is None:
        return None
    if "syntax" not in note.memo:
        note.memo["syntax"] = None
        # In a block that parses, only an indented line can be misread, and nesting under `metadata` is usual.
        block = re.sub(r"\nmetadata:(?:\n .*)++", "", note.document.text[: frontmatter.end])
        if not frontmatter.is_sound or (note.schema and ("\n " in block or "\n\t" in block)):
            from memlint.repairs.yaml_syntax import diagnose

            diagnosis = diagnose(note.document, note.schema)
            note.memo["syntax"] = diagnosis if diagnosis.flaws else None
    found: Diagnosis | None = note.memo["syntax"]
    return found


def _sound(note: Note) -> Frontmatter | None:
    """One fault in the syntax would otherwise show up as several in the values."""
    return None if _diagnosis(note) else note.document.frontmatter


def _cut_values(note: Note) -> list[tuple[Path, Problem]]:
    frontmatter, text = _sound(note), note.document.text
    if frontmatter is None or not re.search(r"[ \t][#&]", block := text[: frontmatter.end]):
        return []
    if "cut" not in note.memo:
        cuts = ((path, _cut_value(note, frontmatter, path, block)) for path in frontmatter.places)
        note.memo["cut"] = [(path, problem) for path, problem in cuts if problem]
    found: list[tuple[Path, Problem]] = note.memo["cut"]
    return found


def _cut_value(note: Note, frontmatter: Frontmatter, path: Path, block: str) -> Problem | None:
    from memlint.repairs.yaml_text import flow_list, quoted, reads_as, split_comment, split_list

    key_start, start, end = frontmatter.places[path]
    after = block[end : end + 200]
    has_anchor = block.startswith("&", start) and not re.search(r"[\s,\[]\*", block)
    if not (after.lstrip(" \t").startswith("#") or has_anchor) or (*path, 0) in frontmatter.places:
        return None
    raw = block[start:end]
    if (
        raw[:1] in tuple("\"'[{|>*")
        or not isinstance(reads_as(raw), str)
        or ("\n" in block[key_start:start] and ":" in raw)
    ):
        return None
    whole, _ = split_comment(block[start : line_end(block, end)])
    lost = whole[len(raw) :]
    shape = (note.schema or {}).get("properties", {}).get(path[0], {})
    is_fixed_form = isinstance(shape, dict) and bool({"enum", "format"} & set(shape))
    set_off = raw and lost.startswith(("  ", "\t")) and not re.match(r"\s*#\d", lost)
    if not has_anchor and (not lost or set_off or (raw and is_fixed_form)):
        return None
    if path[0] == "tags":
        items = split_list(whole)
        mended = flow_list(items) if len(path) == 1 else items[0] if len(items) == 1 else quoted(whole.strip())
    else:
        mended = quoted(" ".join(line.strip() for line in whole.strip().split("\n")))
    dropped = excerpt(note.document, end, start + len(whole)) if lost else raw.split()[0]
    name = next(step for step in reversed(path) if isinstance(step, str))
    fix = Fix.editing(start, start + len(whole), mended if raw else f" {mended}")
    message = f"YAML silently drops `{dropped}` from `{name}`"
    return Problem(line_start(block, key_start), start + len(whole), message, "Put the value in quotes.", fix)
