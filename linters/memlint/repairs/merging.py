"""Merge one note into another: every entry of both, once, each in its section."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise

from memlint.classify.stamps import bare_text, is_receipt, is_stamped
from memlint.document.blocks import Block, Kind, wording
from memlint.document.dates import date_or_none
from memlint.document.document import Document
from memlint.document.edits import Edit, apply_edits
from memlint.document.frontmatter import Frontmatter, field_lines
from memlint.repairs.insertion import last_safe_block
from memlint.repairs.receipts import keep_receipts
from memlint.repairs.sections import Addition, place_in_sections, section_key, section_of
from memlint.repairs.yaml_text import flow_list, set_value

_IMPORTANCE = ("low", "medium", "high")
_PICK_DATE = {"created": min, "updated": max, "last_accessed": max}
_SENTENCE_BYTES = 15
_LONG_PHRASE_BYTES = 75
_CONTAINERS = "(?:details|div|table|section)\\b"


def merged(target: Document, source: Document) -> str:
    """The text of `target` with all of `source` in it. The frontmatter of both must be sound, or absent."""
    source = _with_fence_closed(source)
    result = _edited(target, place_in_sections(target, _additions(target, source)))
    result = _edited(result, place_in_sections(result, _other_descriptions(result, source)))
    if source.frontmatter and result.frontmatter:
        result = _edited(result, list(_field_edits(result.text, result.frontmatter, source.text, source.frontmatter)))
    elif source.frontmatter:
        result = _edited(result, [Edit(0, 0, source.text[source.frontmatter.fences.start : source.body_start] + "\n")])
    return _edited(result, keep_receipts(source.text, result)).text


def _with_fence_closed(document: Document) -> Document:
    """Code that runs to the end of its own file would swallow the rest of the other."""
    last = document.blocks[-1:]
    if last and last_safe_block(document, last) is not last[0] and (fence := re.match(r" *(`+|~+)", last[0].text)):
        return _edited(document, [Edit(last[0].end, last[0].end, f"\n{fence[1]}")])
    return document


def _edited(document: Document, edits: list[Edit]) -> Document:
    return Document.from_text(apply_edits(document.text, edits)) if edits else document


def _identity(block: Block) -> str:
    """Code and receipts must match exactly; other entries whatever their stamp."""
    if block.has_code or is_receipt(block.text):
        return block.text
    return wording(bare_text(block.text) if block.is_entry else block.text)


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


def _additions(target: Document, source: Document) -> Iterator[Addition]:
    """What `target` lacks."""
    present = {(section_key(section_of(target, block)), _identity(block)) for block in target.blocks}
    anywhere = {identity for _, identity in present}
    sections = {section for section, _ in present}

    def is_here(block: Block) -> bool:
        return (section_key(section_of(source, block)), _identity(block)) in present

    def is_new(block: Block) -> bool:
        return not (is_here(block) or (_identity(block) in anywhere and _stands_alone(block, source)))

    blocks = [block for block in source.blocks if block.kind not in (Kind.RECEIPTS, Kind.SEPARATOR)]
    filled = {block.heading for block in blocks}
    for heading, group in groupby(blocks, key=lambda block: block if block.kind is Kind.HEADING else block.heading):
        section = section_of(source, heading) if heading else ()
        loose: list[Block] = []
        for unit in _units([block for block in group if block is not heading]):
            lead, *items = unit
            is_plain_list = bool(items) and all(b.kind is Kind.ITEM and not b.is_numbered for b in items)
            if is_plain_list and items[0].lead_in is lead and is_here(lead):
                if new := list(filter(is_new, items)):
                    yield Addition(section, lead.text, _written(source, new))
            elif is_plain_list and items[0].lead_in is None and lead.is_entry and not lead.is_numbered:
                loose += filter(is_new, unit)
            elif any(map(is_new, unit)):
                loose += unit
        if loose:
            yield Addition(section, "", _written(source, loose))
        elif heading not in filled and section and section_key(section) not in sections:
            yield Addition(section, "", "")


def _stands_alone(block: Block, document: Document) -> bool:
    """A phrase completes its heading or lead-in, so under "Never" and under "Always" it says two things."""
    size = len(_identity(block).encode())
    is_sentence = block.text.rstrip().endswith((".", "。", "!", "！")) or is_stamped(block.text)
    has_context = block.lead_in is not None or bool(section_of(document, block))
    return size >= (_SENTENCE_BYTES if is_sentence or not has_context else _LONG_PHRASE_BYTES)


def _units(blocks: list[Block]) -> list[list[Block]]:
    """Blocks that only make sense together: an introduction and what it introduces, steps, or an HTML element."""
    units: list[list[Block]] = []
    open_elements = 0
    for block in blocks:
        previous = units[-1][-1] if units else None
        steps = previous is not None and previous.is_numbered and block.is_numbered
        is_bound = block.lead_in or steps or open_elements > 0
        if previous and (is_bound or previous.introduces or previous.kind is Kind.COMMENT):
            units[-1].append(block)
        else:
            units.append([block])
        if block.kind is Kind.HTML:
            open_elements += len(re.findall(f"<{_CONTAINERS}", block.text))
            open_elements -= len(re.findall(f"</{_CONTAINERS}", block.text))
    return units


def _written(source: Document, blocks: list[Block]) -> str:
    """Neighbours keep the gap that they had."""
    parts = [blocks[0].text]
    for before, block in pairwise(blocks):
        gap = source.text[before.end : block.start]
        parts += [gap if not gap.strip() else "\n" if before.kind is block.kind is Kind.ITEM else "\n\n", block.text]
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
