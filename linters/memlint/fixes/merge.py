"""Merge a note into its twin, and point every link at the result."""

import posixpath
import re
from collections import defaultdict, deque
from collections.abc import Hashable, Iterator
from itertools import count, groupby, pairwise
from typing import NamedTuple

from memlint.classify.receipts import is_receipt
from memlint.document.blocks import Block, Kind, structure, wording
from memlint.document.document import Document
from memlint.document.frontmatter import Frontmatter, field_lines
from memlint.document.links import MARKDOWN, MENTION, RELATED, WIKI, Link, find_links
from memlint.document.source import CodeEdit, Edit, common_prefix_length
from memlint.fixes.fix import FileEdit, Fix, Piece
from memlint.fixes.frontmatter import displaced_block
from memlint.fixes.outline import (
    Addition,
    Outline,
    gap_between,
    keep_receipts,
    last_safe_block,
    section_key,
    section_of,
)
from memlint.fixes.yaml_syntax import diagnose
from memlint.fixes.yaml_values import flow_list, set_value, united_list
from memlint.store.links import spellings
from memlint.store.note import Note, overlaps
from memlint.store.snapshot import Snapshot
from memlint.text.code import LIST_MARKER
from memlint.text.dates import read_date
from memlint.text.stamps import bare_text

_IMPORTANCE = ("low", "medium", "high")
_PICK_DATE = {"created": min, "updated": max, "last_accessed": max}
_LABEL = r".{0,59}[^.!?。！？\n]"
_CONTAINERS = "(?:details|div|table|section)\\b"

_LINK_LABEL = r"(?<!\\)\[((?:[^\[\]\\]|\\.){1,999}+)\]"
_DEFINITION = rf"(?m)^(?:[ \t>]|{LIST_MARKER} )*+\[((?:[^\[\]\\\n]|\\.){{1,999}}+)\]:"
# A footnote runs on over its paragraph and the indented ones below; a link has a target, and maybe a title.
_FOOTNOTE_TEXT = r"(?:.|\n(?![ \t]*+(?:\n|\[.*\]:))|\n\s*\n(?=    |\t))*+"
_LINK_TARGET = r"\s*+.*+(?:\n[ \t]*+[\"'(].*+)?"


def merge_into(snapshot: Snapshot, old: Note, new: Note) -> Fix | None:
    """The fix that moves `old` into `new`. None if either has damage that a person must repair."""
    source, target = mended(old), mended(new)
    if source is None or target is None:
        return None
    moved = source.edited(_rebased(source, old.name, new.name))
    result = Document.from_text(merged(target, moved, new.stem))
    result = result.edited(_repointed(snapshot, result, find_links(result), new.name, old.name, new.name))
    others = [FileEdit(new.name, (_difference(new.document.text, result.text),), trades_with=old.name)]
    stem = old.stem.casefold()
    for name in snapshot.names:
        may_link = any(stem in link.target.casefold() or "%" in link.target for link in snapshot.links(name))
        if may_link and name not in (old.name, new.name) and not snapshot.is_excluded(name):
            note = snapshot.note(name)
            if not note or note.is_read_only:
                continue
            if edits := tuple(_repointed(snapshot, note.document, note.links, name, old.name, new.name)):
                others.append(FileEdit(name, edits))
    return Fix(pieces=(Piece("file", old.document.text),), others=tuple(others), delete_file=True)


def mended(note: Note) -> Document | None:
    """The note with its frontmatter repaired, or None if only a person can repair it."""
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
    repaired = document.edited(fix.edits) if fix else None
    return repaired if repaired and repaired.frontmatter and repaired.frontmatter.is_sound else None


def merged(target: Document, source: Document, name: str) -> str:
    """The text of `target` with all of `source` in it. The frontmatter of both must be sound, or absent."""
    source = _with_fence_closed(source.edited(_relabelled(source, target)))
    titles = [document.title.title.casefold() for document in (target, source) if document.title]
    names = [name.casefold(), *(titles if len(titles) == 2 and titles[0] == titles[1] else ())]
    source, result = _with_true_title(source, names), _with_true_title(_with_fence_closed(target), names)
    additions, insertions = _additions(result, source)
    edits = Outline(result, _lead_ins(result)).add(additions) + insertions
    result = _with_true_title(result.edited(edits), names)
    result = result.edited(Outline(result, _lead_ins(result)).add(_other_descriptions(result, source)))
    if source.frontmatter and result.frontmatter:
        result = result.edited(_field_edits(result.text, result.frontmatter, source.text, source.frontmatter))
    elif source.frontmatter:
        result = result.edited([Edit(0, 0, source.text[source.frontmatter.fences.start : source.body_start] + "\n")])
    return result.edited(keep_receipts(source.text, result)).text


def _difference(old: str, new: str) -> Edit:
    """From the first to the last character that differs."""
    head = common_prefix_length(old, new)
    tail = common_prefix_length(old[head:][::-1], new[head:][::-1])
    return Edit(head, len(old) - tail, new[head : len(new) - tail])


def _relative(name: str, source: str) -> str:
    return posixpath.relpath(f"/store/{name}", posixpath.dirname(f"/store/{source}")).replace(" ", "%20")


def _rebased(document: Document, old: str, new: str) -> Iterator[Edit]:
    """Rewrite the relative links of text that moves to another folder."""
    top = old.partition("/")[0]
    for link in find_links(document):
        name = spellings(link, old)[0]
        if link.kind != MARKDOWN or "." not in posixpath.basename(name) or name.startswith("../"):
            continue
        # `repos/x.md` in a note under `repos/` starts at the store's root, and `src/app.py` at the project's.
        is_from_a_root = name.startswith(f"{top}/{top}/") or not link.target.endswith(".md")
        if link.target.startswith(".") or not is_from_a_root:
            yield Edit(link.start, link.end, _relative(name, new))


def _repointed(
    snapshot: Snapshot, document: Document, links: list[Link], source: str, old: str, new: str
) -> Iterator[Edit]:
    def meant_by(link: Link) -> list[str]:
        return list(map(snapshot.stored_name, spellings(link, source)))

    done = set()
    for link in links:
        if link.kind == WIKI:
            suffix = "" if link.target.endswith(".md") else ".md"
            is_old = link.target + suffix == old or (
                link.target + suffix == posixpath.basename(old) != posixpath.basename(new)
            )
            target = new.removesuffix(suffix) if is_old else None
        elif old not in (names := meant_by(link)) or link.kind == RELATED:
            target = None
        else:
            target = _relative(new, source) if names[0] == old and (link.kind == MARKDOWN or "/" in source) else new
        if target and link.start not in done and not overlaps(document.code_blocks, link.start, link.end):
            done.add(link.start)
            # An index may name a note in backticks.
            yield (CodeEdit if link.kind == MENTION else Edit)(link.start, link.end, target)
    frontmatter = document.frontmatter
    related = {link.target for link in links if link.kind == RELATED and old in meant_by(link)}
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


def _with_true_title(document: Document, names: list[str]) -> Document:
    """The first of several level-one headings is a section like the others, unless it names the note."""
    title = document.title
    if title and sum(block.level == 1 for block in document.blocks) > 1:
        stated = document.frontmatter.text("title") if document.frontmatter else None
        words = title.title.casefold()
        if words != (stated or "").casefold() and not any(re.search(rf"\b{re.escape(n)}(?!\w)", words) for n in names):
            document = Document(document.data)
            document.title = None
    return document


def _with_fence_closed(document: Document) -> Document:
    """Code that runs to the end of its own file would swallow the rest of the other."""
    last = document.blocks[-1:]
    if last and last_safe_block(document, last) is not last[0] and (fence := re.match(r" *(`+|~+)", last[0].text)):
        return document.edited([Edit(last[0].end, last[0].end, f"\n{fence[1]}")])
    return document


def _identity(block: Block) -> Hashable:
    """Code and receipts must match exactly; other entries whatever their PR, but on the same date."""
    if block.has_code or is_receipt(block):
        return block.text
    if not block.is_entry:
        return wording(block.text), structure(block.text)
    return wording(bare_text(block.text)), structure(block.text), block.is_numbered, block.day


def _other_descriptions(target: Document, source: Document) -> Iterator[Addition]:
    """A note has one summary and one title, so those of `source` go to the body if they say something new."""
    theirs = source.frontmatter if target.frontmatter else None
    offered = [(key, theirs.text(key)) for key in ("summary", "title") if theirs and _has_field(target, key)]
    said = " ".join(target.text.casefold().split())
    for label, text in [*offered, ("title", source.title.title if source.title else None)]:
        if (value := " ".join((text or "").split())) and value.casefold() not in said:
            said += f" {value.casefold()}"
            yield Addition((), "", f"Other {label}: {value}")


def _has_field(document: Document, key: str) -> bool:
    return document.frontmatter is not None and key in document.frontmatter.values


def _additions(target: Document, source: Document) -> tuple[list[Addition], list[Edit]]:
    """What `target` lacks under the same heading and lead-in: text to append, and edits for text that goes higher."""
    present = defaultdict[Hashable, deque[Block]](deque)  # Each copy in `target` stands for one in `source`.
    for section, units in _sections(target):
        for unit in units:
            for key, block in zip(_keys(section, unit), unit.blocks, strict=False):
                present[key].append(block)
    sections = {section_key(section_of(target, block)) for block in target.blocks}
    additions: list[Addition] = []
    insertions: list[Edit] = []

    def collect(new: list[Block], blocks: list[Block], key: Hashable) -> None:
        """Add the blocks to `new`, unless `target` has them.

        An entry that both have may overrule the new ones before it, so it has to stay below them.
        """
        if not present[key]:
            new += blocks
            return
        shared = present[key].popleft()
        if len(blocks) > 1 or not _is_plain(shared) or not any(block.is_entry for block in new):
            return
        if all(_is_plain(block) and block.kind is shared.kind for block in new):
            text = _written(source, new) + gap_between(new[-1], shared)
            insertions.append(Edit(shared.start, shared.start, text))
            new.clear()
        else:
            new += blocks

    for section, units in _sections(source):
        loose: list[Block] = []
        for unit in units:
            keys = _keys(section, unit)
            if not unit.is_list:
                collect(loose, unit.blocks, keys[0])
            elif present[keys[0]]:
                present[keys[0]].popleft()
                items: list[Block] = []
                for item, key in zip(unit.blocks[1:], keys[1:], strict=True):
                    collect(items, [item], key)
                if items:
                    additions.append(Addition(section, unit.blocks[0].text, _written(source, items)))
            else:
                loose += unit.blocks
        if loose:
            additions.append(Addition(section, "", _written(source, loose)))
        elif not units and section and section_key(section) not in sections:
            additions.append(Addition(section, "", ""))
    return additions, insertions


def _is_plain(block: Block) -> bool:
    """Whether it is an entry that means the same beside any other."""
    is_bound = block.introduces or block.is_numbered or block.text.endswith((":", "："))
    return block.is_entry and not (is_bound or block.has_code or _is_definition(block.text))


class _Unit(NamedTuple):
    """Blocks that only make sense together: an introduction and what it introduces, steps, or an HTML element."""

    blocks: list[Block]
    is_list: bool  # a lead-in and its bullets, which merge one by one


def _keys(section: tuple[str, ...], unit: _Unit) -> list[Hashable]:
    """One for the unit; for a list, one for the lead-in and one for each bullet."""
    place, (first, *rest) = section_key(section), map(_identity, unit.blocks)
    if unit.is_list:
        return [(place, first, "list"), *((place, first, "list", item) for item in rest)]
    return [(place, first, *rest)]


def _sections(document: Document) -> Iterator[tuple[tuple[str, ...], list[_Unit]]]:
    lead_ins = _lead_ins(document)
    blocks = [block for block in document.blocks if block.kind not in (Kind.RECEIPTS, Kind.SEPARATOR)]
    for heading, group in groupby(blocks, key=lambda block: block if block.kind is Kind.HEADING else block.heading):
        section = section_of(document, heading) if heading else ()
        yield section, _units([block for block in group if block is not heading], lead_ins)


def _lead_ins(document: Document) -> dict[Block, Block]:
    """A label above a list leads it even without a colon, and so does a bullet that ends in one."""
    found = {}
    lead_in = None
    for previous, block in pairwise(block for block in document.blocks if block.kind is not Kind.COMMENT):
        if block.kind is not Kind.ITEM or previous.kind is not Kind.ITEM:
            is_label = previous.kind is Kind.PARAGRAPH and re.fullmatch(_LABEL, previous.text)
            lead_in = previous if is_label and block.kind is Kind.ITEM and not _is_definition(previous.text) else None
        elif previous.text.endswith((":", "：")):
            lead_in = previous
        if leading := block.lead_in or lead_in:
            found[block] = leading
    return found


def _units(blocks: list[Block], lead_ins: dict[Block, Block]) -> list[_Unit]:
    runs: list[list[Block]] = []
    open_elements = 0
    for block in blocks:
        previous = runs[-1][-1] if runs else None
        steps = previous is not None and previous.is_numbered and block.is_numbered
        is_bound = block in lead_ins or steps or open_elements > 0
        # A sentence above bullets does not need them.
        introduced = previous and previous.introduces and (block.kind is not Kind.ITEM or block.is_numbered)
        if previous and (is_bound or introduced or previous.kind is Kind.COMMENT):
            runs[-1].append(block)
        else:
            runs.append([block])
        if block.kind is Kind.HTML:
            open_elements += len(re.findall(f"<{_CONTAINERS}", block.text))
            open_elements -= len(re.findall(f"</{_CONTAINERS}", block.text))
    return [_Unit(run, _is_led_list(run, lead_ins)) for run in runs]


def _is_led_list(run: list[Block], lead_ins: dict[Block, Block]) -> bool:
    lead_in, *items = run
    are_bullets = all(item.kind is Kind.ITEM and not item.is_numbered for item in items)
    are_led = all(lead_ins.get(item) is lead_in and not item.text.endswith((":", "：")) for item in items)
    return lead_in.kind is Kind.PARAGRAPH and bool(items) and are_bullets and are_led


def _written(source: Document, blocks: list[Block]) -> str:
    """Neighbours keep the gap that they had."""
    parts = [blocks[0].text]
    for before, block in pairwise(blocks):
        gap = source.text[before.end : block.start]
        parts += [gap_between(before, block) if gap.strip() else gap, block.text]
    return "".join(parts)


def _field_edits(text: str, ours: Frontmatter, source_text: str, theirs: Frontmatter) -> Iterator[Edit]:
    own_lines = set(text[: ours.end].split("\n"))
    for line in source_text[theirs.fences.inner_start : theirs.fences.inner_end].split("\n"):
        if line.startswith("#") and line not in own_lines:
            yield Edit(ours.fences.inner_end, ours.fences.inner_end, f"{line}\n")
    for key, value in theirs.values.items():
        if (key,) not in theirs.places:
            continue
        lines = source_text[slice(*field_lines(source_text, theirs.places[key,]))]
        if key not in ours.values:
            yield Edit(ours.fences.inner_end, ours.fences.inner_end, lines)
        elif value and ours.values[key] != value and (key,) in ours.places:
            combined = _combined(key, ours, theirs)
            if combined is not None and combined != ours.values[key]:
                yield set_value(text, ours.places[key,], combined)
            elif combined is None and key not in ("summary", "title"):
                comment = "".join(f"# {line}\n" for line in lines.rstrip("\n").split("\n"))
                yield Edit(ours.fences.inner_end, ours.fences.inner_end, comment)


def _combined(key: str, ours: Frontmatter, theirs: Frontmatter) -> str | None:
    """The two values of a key as one, or None if they cannot be combined."""
    values = [ours.values[key], theirs.values[key]]
    if all(isinstance(value, list) and all(isinstance(item, str) for item in value) for value in values):
        return united_list([*values[0], *values[1]])
    texts = [ours.text(key) or "", theirs.text(key) or ""]
    dates = [date for date in map(read_date, texts) if date]
    if key in _PICK_DATE and len(dates) == 2:
        return _PICK_DATE[key](dates).isoformat()
    if key == "importance" and set(texts) <= set(_IMPORTANCE):
        return max(texts, key=_IMPORTANCE.index)
    if key == "access_count" and all(count.isdecimal() and len(count) < 19 for count in texts):
        return str(sum(map(int, texts)))
    return None


def _relabelled(source: Document, target: Document) -> Iterator[Edit]:
    """Edits to `source` for each label that means something else in `target`. The first definition would win."""
    ours, theirs = _definitions(source), _definitions(target)
    if not ours and not theirs:
        return
    labels = list(re.finditer(_LINK_LABEL, source.prose))
    used = {_key(target, label) for label in re.finditer(_LINK_LABEL, target.prose)}
    taken = used | {_key(source, label) for label in labels}
    defining = {match.start(1) for match in re.finditer(_DEFINITION, source.prose)}
    names: dict[str, str] = {}
    link_text = set()  # where the `[text]` of each `[text][label]` starts
    for label, following in zip(labels, [*labels[1:], None], strict=False):
        key, (start, end) = _key(source, label), label.span()
        is_second = source.prose[start - 1 : start] == "]" and start not in link_text
        if following and following.start() == end and "^" not in (key[:1], following[1][0]):
            if is_second:
                link_text.add(end)
            else:
                continue
        is_inline = source.prose[end : end + 1] == "(" and not is_second and key[:1] != "^"
        is_wiki = source.prose[start - 1 : start] == "[" and source.prose[end : end + 1] == "]"
        if key not in used or ours.get(key) == theirs.get(key) or is_inline or is_wiki:
            continue
        if key not in names:
            names[key] = next(f"-{number}" for number in count(2) if f"{key}-{number}" not in taken)
            taken.add(key + names[key])
        written = source.text[start + 1 : end - 1].rstrip()
        if is_second or key[:1] == "^" or label.start(1) in defining:
            yield Edit(start + 1 + len(written), end - 1, names[key])
        elif key not in ours:  # Plain brackets, which would become a link.
            yield Edit(start, start, "\\")
        else:
            yield Edit(end, end + 2 * source.prose.startswith("[]", end), f"[{written}{names[key]}]")


def _is_definition(text: str) -> bool:
    return bool(re.match(_DEFINITION, text))


def _key(document: Document, label: re.Match[str]) -> str:
    return " ".join(document.text[label.start(1) : label.end(1)].casefold().split())


def _definitions(document: Document) -> dict[str, str]:
    found: dict[str, str] = {}
    for match in re.finditer(_DEFINITION, document.prose) if "]:" in document.text else ():
        rest = re.compile(_FOOTNOTE_TEXT if match[1][0] == "^" else _LINK_TARGET).match(document.text, match.end())
        found.setdefault(_key(document, match), " ".join(rest[0].split()) if rest else "")
    return found
