"""Fold a note into its twin, and re-point every link to it."""

import posixpath
import re
from collections.abc import Iterator

from memlint.document.document import Document
from memlint.document.edits import CodeEdit, Edit, apply_edits
from memlint.document.links import MARKDOWN, MENTION, RELATED, WIKI, Link, find_links
from memlint.repairs.fix import FileEdit, Fix, Piece
from memlint.repairs.merging import merged
from memlint.repairs.new_frontmatter import displaced_block
from memlint.repairs.yaml_syntax import diagnose
from memlint.repairs.yaml_text import flow_list, set_value
from memlint.store.note import Note, overlaps
from memlint.store.resolution import spellings
from memlint.store.snapshot import Snapshot


def mended(note: Note) -> Document | None:
    """The note with sound frontmatter, or None if that takes a person."""
    document = note.document
    # Closing a fence that has swallowed headings would hide that it did.
    if document.conflicts or any(re.search(r"\n\n#{2,6} ", document.text[a:b]) for a, b in document.unclosed_fences):
        return None
    if document.frontmatter and document.frontmatter.is_sound:
        return document
    if document.frontmatter:
        fix = diagnose(document, note.schema).fix
    elif not (note.schema and (fix := displaced_block(note))):
        return document
    repaired = Document.from_text(apply_edits(document.text, fix.edits)) if fix else None
    return repaired if repaired and repaired.frontmatter and repaired.frontmatter.is_sound else None


def merge_into(snapshot: Snapshot, old: Note, new: Note) -> Fix | None:
    source, target = mended(old), mended(new)
    if source is None or target is None:
        return None
    moved = Document.from_text(apply_edits(source.text, _rebased(source, old.name, new.name)))
    result = Document.from_text(merged(target, moved, new.stem))
    result = Document.from_text(
        apply_edits(result.text, _repointed(result, find_links(result), new.name, old.name, new.name))
    )
    others = [FileEdit(new.name, (_difference(new.document.text, result.text),))]
    stem = old.stem.casefold()
    for name in snapshot.names:
        may_link = any(stem in link.target.casefold() or "%" in link.target for link in snapshot.links(name))
        if may_link and name not in (old.name, new.name) and not snapshot.is_excluded(name):
            note = snapshot.note(name)
            if not note or note.is_read_only:
                continue
            if edits := tuple(_repointed(note.document, note.links, name, old.name, new.name)):
                others.append(FileEdit(name, edits))
    return Fix(pieces=(Piece("file", old.document.text),), others=tuple(others), delete_file=True)


def _difference(old: str, new: str) -> Edit:
    """From the first to the last character that differs."""
    head = len(posixpath.commonprefix([old, new]))
    tail = len(posixpath.commonprefix([old[head:][::-1], new[head:][::-1]]))
    return Edit(head, len(old) - tail, new[head : len(new) - tail])


def _relative(name: str, source: str) -> str:
    return posixpath.relpath(f"/store/{name}", posixpath.dirname(f"/store/{source}")).replace(" ", "%20")


def _rebased(document: Document, old: str, new: str) -> Iterator[Edit]:
    """Links in the moved text start from another folder now."""
    top = old.partition("/")[0]
    for link in find_links(document):
        name = spellings(link, old)[0]
        if link.kind != MARKDOWN or "." not in posixpath.basename(name) or name.startswith("../"):
            continue
        # `repos/x.md` in a note under `repos/` starts at the store's root, and `src/app.py` at the project's.
        is_from_a_root = name.startswith(f"{top}/{top}/") or not link.target.endswith(".md")
        if link.target.startswith(".") or not is_from_a_root:
            yield Edit(link.start, link.end, _relative(name, new))


def _repointed(document: Document, links: list[Link], source: str, old: str, new: str) -> Iterator[Edit]:
    done = set()
    for link in links:
        if link.kind == WIKI:
            suffix = "" if link.target.endswith(".md") else ".md"
            is_old = link.target + suffix == old or (
                link.target + suffix == posixpath.basename(old) != posixpath.basename(new)
            )
            target = new.removesuffix(suffix) if is_old else None
        elif old not in (names := spellings(link, source)) or link.kind == RELATED:
            target = None
        else:
            target = _relative(new, source) if names[0] == old and (link.kind == MARKDOWN or "/" in source) else new
        if target and link.start not in done and not overlaps(document.code_blocks, link.start, link.end):
            done.add(link.start)
            # An index may name a note in backticks.
            yield (CodeEdit if link.kind == MENTION else Edit)(link.start, link.end, target)
    frontmatter = document.frontmatter
    related = {link.target for link in links if link.kind == RELATED and old in spellings(link, source)}
    if frontmatter and related:
        paths = [
            new + path[len(path.partition("#")[0]) :] if path.partition("#")[0] in related else path
            for path in frontmatter.texts("related")
        ]
        kept = [path for path in dict.fromkeys(paths) if path != source]
        if len(kept) == len(paths):
            yield from (
                Edit(link.start, link.end, new) for link in links if link.kind == RELATED and link.target in related
            )
        else:
            yield set_value(document.text, frontmatter.places["related",], flow_list(kept))
