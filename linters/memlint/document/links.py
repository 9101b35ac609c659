"""The places where a note names another file."""

import re
from typing import NamedTuple

from memlint.document.document import Document
from memlint.document.source import Edit, apply_edits

MARKDOWN, WIKI, RELATED, MENTION = "markdown", "wiki", "related", "mention"
ROOTED = "rooted"  # its target is a name in the store, however the text spells it

_INLINE = r"\]\([ \t]*+(?:<([^<>\n]{1,500}+)>|((?:[^()\n\"]|\([^()\n]{0,100}+\)){1,500}+))"
_DEFINITION = r"(?m)^ {0,3}\[(?!\^)[^\]\n]{1,200}+\]:[ \t]*+<?([^\s<>]{1,500}+)"
_WIKI = r"\[\[([^\[\]\n|#\x1a]{1,200}+)(?:[|#][^\[\]\n]{0,200}+)?\]\](?!\()"
_MENTION = r"(?<![\w./-])[\w./-]{1,300}+"
_ELSEWHERE = r"[A-Za-z][A-Za-z0-9+.-]*:|[/\\~#$]|www\."


class Link(NamedTuple):
    kind: str
    target: str  # as written, without an anchor
    start: int
    end: int


def find_links(document: Document, mentions: bool = False) -> list[Link]:
    """Relative links outside code. With `mentions`, bare and backticked `name.md` too, as some indexes have."""
    text = document.text
    links = listed_links(document, "related")
    if "](" in text or "]:" in text or "[[" in text:
        prose = apply_edits(document.prose, (Edit(a, b, " " * (b - a)) for a, b, _ in document.comments))
        for kind, pattern in ((MARKDOWN, _INLINE), (MARKDOWN, _DEFINITION), (WIKI, _WIKI)):
            for match in re.finditer(pattern, prose):
                start, end = match.span(match.lastindex or 1)
                target = text[start:end].partition("#")[0].partition(" '")[0].rstrip("\\ \t")
                links.append(Link(kind, target, start, start + len(target)))
    if mentions and ".md" in text:
        words = ((word[0].rstrip("."), word.start()) for word in re.finditer(_MENTION, text))
        links += [Link(MENTION, word, start, start + len(word)) for word, start in words if word.endswith(".md")]
    return [link for link in links if link.target and (link.kind == WIKI or not _leads_elsewhere(link.target))]


def _leads_elsewhere(target: str) -> bool:
    """A URL, an absolute path or a variable."""
    return (":" in target or target[0] in "/\\~#$w") and bool(re.match(_ELSEWHERE, target))


def listed_links(document: Document, key: str) -> list[Link]:
    """The paths that a key of the frontmatter lists."""
    frontmatter = document.frontmatter
    if not frontmatter or not isinstance(targets := frontmatter.values.get(key), list):
        return []
    links = []
    for number, target in enumerate(targets):
        place = frontmatter.places.get((key, number))
        if place and isinstance(target, str) and (start := document.text.find(target, place.start, place.end)) >= 0:
            path = target.partition("#")[0]
            links.append(Link(RELATED, path, start, start + len(path)))
    return links
