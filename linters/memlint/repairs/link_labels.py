"""Keep each link label and footnote with its own target when two notes become one."""

import re
from collections.abc import Iterator
from itertools import count

from memlint.document.document import Document
from memlint.document.edits import Edit

_LABEL = r"(?<!\\)\[((?:[^\[\]\\]|\\.){1,999}+)\]"
_DEFINITION = r"(?m)^(?:[ \t>]|[-*+] |\d{1,9}[.)] )*+\[((?:[^\[\]\\\n]|\\.){1,999}+)\]:"
# A footnote runs on over its paragraph and the indented ones below; a link has a target, and maybe a title.
_FOOTNOTE_TEXT = r"(?:.|\n(?![ \t]*+(?:\n|\[.*\]:))|\n\s*\n(?=    |\t))*+"
_LINK_TARGET = r"\s*+.*+(?:\n[ \t]*+[\"'(].*+)?"


def relabelled(source: Document, target: Document) -> Iterator[Edit]:
    """Edits to `source` for each label that means something else in `target`. The first definition would win."""
    ours, theirs = _definitions(source), _definitions(target)
    if not ours and not theirs:
        return
    labels = list(re.finditer(_LABEL, source.prose))
    used = {_key(target, label) for label in re.finditer(_LABEL, target.prose)}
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


def is_definition(text: str) -> bool:
    return bool(re.match(_DEFINITION, text))


def _key(document: Document, label: re.Match[str]) -> str:
    return " ".join(document.text[label.start(1) : label.end(1)].casefold().split())


def _definitions(document: Document) -> dict[str, str]:
    found: dict[str, str] = {}
    for match in re.finditer(_DEFINITION, document.prose) if "]:" in document.text else ():
        rest = re.compile(_FOOTNOTE_TEXT if match[1][0] == "^" else _LINK_TARGET).match(document.text, match.end())
        found.setdefault(_key(document, match), " ".join(rest[0].split()) if rest else "")
    return found
