"""Merge one note into another: every entry of both, once, each in its section."""

from collections.abc import Iterator
from itertools import groupby, pairwise

from memlint.classify.stamps import bare_text, is_receipt
from memlint.document.blocks import Block, Kind, wording
from memlint.document.dates import date_or_none
from memlint.document.document import Document
from memlint.document.edits import Edit, apply_edits
from memlint.document.frontmatter import Frontmatter, field_lines
from memlint.repairs.insertion import place_in_section
from memlint.repairs.receipts import keep_receipts
from memlint.repairs.yaml_text import flow_list, set_value

_IMPORTANCE = ("low", "medium", "high")
_PICK_DATE = {"created": min, "updated": max, "last_accessed": max}
# Shorter entries, such as "none" or "done", mean something else under another heading.
_SELF_CONTAINED_CHARACTERS = 15


def merged(target: Document, source: Document) -> str:
    """The text of `target` with all of `source` in it. The frontmatter of both must be sound, or absent."""
    result = target
    for section, lead_in, text in _additions(target, source):
        result = _edited(result, [place_in_section(result, section, lead_in, text)])
    if source.frontmatter and result.frontmatter:
        result = _edited(result, list(_field_edits(result.text, result.frontmatter, source.text, source.frontmatter)))
    elif source.frontmatter:
        result = _edited(result, [Edit(0, 0, source.text[source.frontmatter.fences.start : source.body_start] + "\n")])
    return _edited(result, keep_receipts(source.text, result)).text


def _edited(document: Document, edits: list[Edit]) -> Document:
    return Document.from_text(apply_edits(document.text, edits)) if edits else document


def _identity(block: Block) -> str:
    """Code and receipts must match exactly; other entries whatever their stamp."""
    if block.has_code or is_receipt(block.text):
        return block.text
    return wording(bare_text(block.text) if block.is_entry else block.text)


def _additions(target: Document, source: Document) -> Iterator[tuple[tuple[str, ...], str, str]]:
    """What `target` lacks, as (section, lead-in, text)."""
    ours, theirs = target.frontmatter, source.frontmatter
    top = (f"# {target.title.title}",) if target.title else ()
    for key in ("summary", "title"):
        value = " ".join((theirs.text(key) or "").split()) if ours and theirs and key in ours.values else ""
        if value and value.casefold() not in " ".join(target.text.casefold().split()):
            yield top, "", f"Other {key}: {value}"
    present = {(_place(block, target), _identity(block)) for block in target.blocks}
    anywhere = {identity for _, identity in present if len(identity) >= _SELF_CONTAINED_CHARACTERS}
    headings = {_place(block, target) for block in target.blocks if block.kind is Kind.HEADING}

    def is_new(block: Block) -> bool:
        return _identity(block) not in anywhere and (_place(block, source), _identity(block)) not in present

    blocks = [block for block in source.blocks if block.kind not in (Kind.RECEIPTS, Kind.SEPARATOR)]
    filled = {block.heading for block in blocks}
    for heading, group in groupby(blocks, key=lambda block: block if block.kind is Kind.HEADING else block.heading):
        path = [h for h in (*heading.headings, heading) if h is not source.title] if heading else []
        section = top + tuple(f"{'#' * h.level} {h.title}" for h in path)
        loose: list[Block] = []
        for unit in _units([block for block in group if block is not heading]):
            lead, *items = unit
            is_plain_list = bool(items) and all(b.kind is Kind.ITEM and not b.is_numbered for b in items)
            if is_plain_list and items[0].lead_in is lead and (_place(lead, source), _identity(lead)) in present:
                if new := list(filter(is_new, items)):
                    yield section, lead.text, _written(source, new)
            elif is_plain_list and items[0].lead_in is None and not lead.is_numbered:
                loose += filter(is_new, unit)
            elif any(map(is_new, unit)):
                loose += unit
        if loose:
            yield section, "", _written(source, loose)
        elif heading and path and heading not in filled and _place(heading, source) not in headings:
            yield section[:-1], "", section[-1]


def _place(block: Block, document: Document) -> tuple[str, ...]:
    headings = (*block.headings, block) if block.kind is Kind.HEADING else block.headings
    return tuple(heading.title.casefold() for heading in headings if heading is not document.title)


def _units(blocks: list[Block]) -> list[list[Block]]:
    """Blocks that only make sense together: an introduction and what it introduces, or numbered steps."""
    units: list[list[Block]] = []
    for block in blocks:
        previous = units[-1][-1] if units else None
        steps = previous is not None and previous.is_numbered and block.is_numbered
        if previous and (block.lead_in or previous.introduces or steps or previous.kind is Kind.COMMENT):
            units[-1].append(block)
        else:
            units.append([block])
    return units


def _written(source: Document, blocks: list[Block]) -> str:
    """Neighbours keep the gap that they had."""
    parts = [blocks[0].text]
    for before, block in pairwise(blocks):
        gap = source.text[before.end : block.start]
        parts += [gap if not gap.strip() else "\n" if before.kind is block.kind is Kind.ITEM else "\n\n", block.text]
    return "".join(parts)


def _field_edits(text: str, ours: Frontmatter, source_text: str, theirs: Frontmatter) -> Iterator[Edit]:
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
    """The value that says both, or None if there is none."""
    values = [ours.values[key], theirs.values[key]]
    if all(isinstance(value, list) and all(isinstance(item, str) for item in value) for value in values):
        return flow_list(dict.fromkeys(ours.texts(key) + theirs.texts(key)))
    texts = [ours.text(key) or "", theirs.text(key) or ""]
    dates = [date for date in map(date_or_none, texts) if date]
    if key in _PICK_DATE and len(dates) == 2:
        return _PICK_DATE[key](dates).isoformat()
    if key == "importance" and set(texts) <= set(_IMPORTANCE):
        return max(texts, key=_IMPORTANCE.index)
    if key == "access_count" and all(count.isdecimal() and len(count) < 19 for count in texts):
        return str(sum(map(int, texts)))
    return None
