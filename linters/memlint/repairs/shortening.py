"""Bring an over-long `tags` or `summary` under its limit, giving up the least first."""

import re
from collections import Counter
from itertools import accumulate, takewhile

from memlint.classify.changelog import Kind, judge
from memlint.classify.metrics import is_only_metrics
from memlint.classify.sentences import sentences
from memlint.classify.terms import terms


def shorter_tags(tags: list[str], body: str, limit: int) -> list[str]:
    """Repeats and changelog go, then the tags that the body uses least. The order stays."""
    unique = list({tag.casefold(): tag for tag in reversed(tags)}.values())[::-1]
    first_place = {tag: place for place, tag in reversed(list(enumerate(tags)))}
    kept = sorted((tag for tag in unique if not _is_changelog_tag(tag)), key=first_place.__getitem__)
    counts, lowered = Counter(terms(body)), body.casefold()

    def uses(tag: str) -> tuple[int, int]:
        as_written = lowered.count(tag.casefold()) if len(kept) * len(body) < 10**9 else 0
        return as_written, min((counts[term] for term in terms(tag)), default=0)

    ranked = sorted((tag for tag in kept if len(tag) < limit), key=uses, reverse=True)
    lengths = accumulate(len(tag) + 2 for tag in ranked)
    fitting = set(ranked[: len(list(takewhile(lambda length: length < limit, lengths)))] or ranked[:1])
    return [tag for tag in kept if tag in fitting]


def shorter_summary(summary: str, limit: int) -> str:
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
