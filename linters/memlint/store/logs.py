"""Tells a record that is kept on purpose from a note of knowledge."""

import re
from datetime import date

from memlint.document.blocks import Block, Kind
from memlint.document.document import Document
from memlint.store.profiles import LOG_SECTIONS
from memlint.system.paths import matches
from memlint.text.code import Span
from memlint.text.dates import dates_in
from memlint.text.language import with_words

_LONGEST_LABEL = 200
_LEAST_DATED_SECTIONS = 3
# The word for a record is the label's main noun: "review log" and "log of reviews", but not "log rotation".
_RECORD = r"\b{log: record}[\d ]*+$|{log: record of}"
_ABOUT_LOGS = r"\b{log: subject}"


def declares_a_log(name: str, description: str, category: str) -> bool:
    """Whether a note's own name or frontmatter calls it a record."""
    return any(map(_names_a_record, (_stem_as_words(name), description, category)))


def looks_like_a_log(name: str, document: Document) -> bool:
    """Whether its title or its shape is that of a record: a dated page or review, a saved chat, or dated sections."""
    if "/" in name and re.search(with_words(r"(?i)\b{log: folder}/"), name):
        return True
    stem = _stem_as_words(name)
    title = document.title.title[:_LONGEST_LABEL] if document.title else ""
    if _names_a_record(title) or re.fullmatch(r"20\d\d ?[01]\d ?[0-3]\d[\d t]*", stem):
        return True
    is_dated = re.search(r"\b20\d\d ?[01]\d", stem) or dates_in(title, document.text)
    if is_dated and re.search(with_words(r"\b{log: occasion}\b"), f"{stem} {title.lower()}"):
        return True
    return _is_chat(document) or _is_mostly_dated_sections(document)


def _is_mostly_dated_sections(document: Document) -> bool:
    count = size = end = 0
    for block in document.blocks:
        if block.start >= end and heading_day(document, block):
            end = _section_span(document, block)[1]
            size += end - block.start
            count += 1
    return count >= _LEAST_DATED_SECTIONS and 2 * size > len(document.text) - document.body_start


def heading_day(document: Document, block: Block) -> date | None:
    """The date in a section's heading. The title is none, unless further headings of its level follow."""
    if block.kind is not Kind.HEADING:
        return None
    if block is document.title and document.section_end(block) == len(document.blocks):
        return None
    return max(dates_in(block.title[:_LONGEST_LABEL], document.text), default=None)


def log_sections(name: str, document: Document) -> list[Span]:
    """The sections that are a log in a file that otherwise is none."""
    spans: list[Span] = []
    for glob, words in LOG_SECTIONS.items():
        for block in document.blocks if matches(glob, name) else ():
            inside = spans and block.start < spans[-1][1]
            if block.kind is Kind.HEADING and not inside and re.search(with_words(words), block.title[:_LONGEST_LABEL]):
                spans.append(_section_span(document, block))
    return spans


def _section_span(document: Document, heading: Block) -> Span:
    return heading.start, document.blocks[document.section_end(heading) - 1].end


def _stem_as_words(name: str) -> str:
    return re.sub(r"[-_.]", " ", name.rpartition("/")[2].rpartition(".")[0].lower())


def _names_a_record(label: str) -> bool:
    """Only the label's opening phrase says what the note is. What follows says what it is about."""
    opening = re.split(r"[(（:：,，。;；—–|]|\. | - ", label[:_LONGEST_LABEL].lower(), maxsplit=1)[0].strip(" .*")
    record = re.search(with_words(_RECORD), opening)
    return record is not None and not re.search(with_words(_ABOUT_LOGS), opening[: record.end()])


def _is_chat(document: Document) -> bool:
    """Whether a person and an agent take turns."""
    return _has_turn(document, "{log: agent}") and _has_turn(document, "{log: person}")


def _has_turn(document: Document, speaker: str) -> bool:
    turn = with_words(rf"(?i)\**{speaker}\**[:：]")
    return any(block.kind is Kind.PARAGRAPH and re.match(turn, block.text) for block in document.blocks)
