"""Shorten `tags`, `summary` or `description`, giving up the least first."""

import re
from collections import Counter
from itertools import accumulate, takewhile

from memlint.classify.changelog import Kind, judge
from memlint.classify.metrics import find_metrics, is_only_metrics
from memlint.classify.terms import terms
from memlint.classify.words import sentences
from memlint.document.edits import Edit, apply_edits
from memlint.document.frontmatter import Frontmatter, field_lines
from memlint.repairs.fix import Fix, Piece
from memlint.repairs.yaml_text import flow_list, scalar, set_value
from memlint.store.note import Note


def shortened_field(note: Note, frontmatter: Frontmatter, key: str) -> Fix:
    """It waits for the other fixes, so that tags are weighed against the body that stays."""
    text, limit = note.document.text, note.settings.max_field_length
    if summary := frontmatter.text(key):
        value = scalar(_shorter_summary(summary, limit) or cut_at_word(frontmatter.text("title") or note.name, limit))
    else:
        value = flow_list(_shorter_tags(frontmatter.texts(key), text[note.document.body_start :], limit))
    return _replaced(text, frontmatter, key, value)._replace(certain=True, waits=True)


def field_without_metrics(note: Note, frontmatter: Frontmatter, key: str) -> Fix:
    value = frontmatter.text(key) or ""
    rest = apply_edits(value, (Edit(*clause.cut) for clause in find_metrics(value) if clause.cut))
    return _replaced(note.document.text, frontmatter, key, scalar(rest))


def _replaced(text: str, frontmatter: Frontmatter, key: str, value: str) -> Fix:
    place = frontmatter.places[key,]
    old = Piece("field", text[slice(*field_lines(text, place))].rstrip("\n"))
    return Fix(edits=(set_value(text, place, value),), pieces=(old,))


def _shorter_tags(tags: list[str], body: str, limit: int) -> list[str]:
    """Repeats and changelog go, then the tags that the body uses least. The order stays."""
    unique: dict[str, str] = {}
    for tag in tags:
        unique.setdefault(tag.casefold(), tag)
    kept = [tag for tag in unique.values() if not _is_changelog_tag(tag)]
    counts, lowered = Counter(terms(body)), body.casefold()

    def uses(tag: str) -> tuple[int, int]:
        as_written = lowered.count(tag.casefold()) if len(kept) * len(body) < 10**9 else 0
        return as_written, min((counts[term] for term in terms(tag)), default=0)

    ranked = sorted((tag for tag in kept if len(tag) < limit), key=uses, reverse=True)
    lengths = accumulate(len(tag) + 2 for tag in ranked)
    fitting = set(ranked[: len(list(takewhile(lambda length: length < limit, lengths)))] or ranked[:1])
    return [tag for tag in kept if tag in fitting]


def _shorter_summary(summary: str, limit: int) -> str:
    """Repeats and changelog go, then sentences from the end. Empty if it was all changelog."""
    parts = list(dict.fromkeys(summary[start:end].strip() for start, end in sentences(summary)))
    verdicts = {part: judge(part).kind for part in parts if not is_only_metrics(part)}
    kept = [part for part, kind in verdicts.items() if kind is not Kind.DUMP]
    if len(" ".join(kept)) >= limit:
        kept = [part for part in kept if verdicts[part] is Kind.KEEP] or kept
    text = ""
    for part in kept:
        longer = text + (" " if text and text[-1] not in "。！？" else "") + part
        if len(longer) >= limit:
            return text or cut_at_word(part, limit)
        text = longer
    return text


def cut_at_word(text: str, limit: int) -> str:
    """For a single sentence that is too long: shorter than `limit`, and marked as cut."""
    if len(text) < limit:
        return text
    head = text[: max(0, limit - 2)]
    end = max(map(head.rfind, " ，；、"))
    return (head[:end] if end > limit // 2 else head).rstrip(" ,;:") + "…"


def _is_changelog_tag(tag: str) -> bool:
    return bool(re.match(r"(?i)(?:pr|issue)[\s#-]{0,2}\d+$", tag)) or (" " in tag and judge(tag).kind is Kind.DUMP)
