"""Turn the user's text into one list item, without changing it."""

import re
import textwrap

from memlint.classify.metrics import find_metrics, is_only_metrics
from memlint.document.blocks import Entry, Kind
from memlint.document.document import Document
from memlint.errors import MemlintError
from memlint.text.code import CONTROL_CHARACTER
from memlint.text.sentences import sentences

# A sign before a small letter may be what the text is about, as in "* matches any host".
_BULLET = r"[-*+•][ \t]+(?=[^\W\d_]|[`\[]|\*\*\w)"
# These mean what they do only at the start of a line.
_BLOCK_OPENER = r"```|~~~|\||>|#{1,6} |[-*+•] |\d{1,9}[.)] "
_LINK_DEFINITION = r"(?m)^ *\[[^\]\n]+\]:"
_INDENT = "  "


def trimmed(text: str) -> str:
    """The text with LF line ends, and without the space around it or a bullet of its own."""
    text = re.sub(r"\r+\n?", "\n", text.removeprefix("\ufeff"))
    text = textwrap.dedent(text).lstrip("\n").rstrip()
    if not text.strip("-*+• "):
        raise MemlintError("the text is empty; pass it as an argument or on stdin")
    first, _, rest = text.partition("\n")
    bullet = re.match(_BULLET, first)
    is_one_item = all(line.startswith(_INDENT) for line in rest.split("\n") if line)
    if bullet and is_one_item and not first[bullet.end()].islower():
        return text[bullet.end() :].replace(f"\n{_INDENT}", "\n")
    return text


def control_character(text: str) -> str | None:
    """The first character that is no text, or that hides or reorders text, as `U+001B`."""
    found = re.search(CONTROL_CHARACTER, text)
    return f"U+{ord(found[0]):04X}" if found else None


def split_figures(text: str) -> tuple[str, str]:
    """A line of text, and the sentences at its end that are nothing but figures from one run.

    Earlier sentences stay, since what follows may be about them.
    """
    if "\n" in text:
        return text, ""
    figures = find_metrics(Entry.from_text(text))
    cut = len(text)
    for start, end in reversed(sentences(text)):
        if not (any(start <= figure.start < end for figure in figures) and is_only_metrics(text[start:end])):
            break
        cut = start
    return text[:cut].rstrip(), text[cut:]


def as_item(text: str, stamp: str = "", keeps_marker: bool = True) -> str:
    """The text as one list item. If Markdown would hide some of it, or let it spill out, it goes in a code block.

    `keeps_marker` is false where the file takes the item without its marker, so the text's own dash cannot be that.
    """
    is_item = keeps_marker and not stamp and "\n" not in text and re.match(r"- \w", text)
    item = text if is_item else _item(text, stamp)
    if _stays_text(item):
        return item
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", text)))
    return _item(f"{fence}\n{text}\n{fence}", stamp)


def without_marker(item: str) -> str:
    """An item of `as_item`, for a file whose entries are no list."""
    return item.removeprefix("- ").replace(f"\n{_INDENT}", "\n")


def _item(text: str, stamp: str) -> str:
    if stamp:
        needs_own_line = "\n" in text and (re.match(_BLOCK_OPENER, text) or text[0].isspace())
        text = f"{stamp}\n{text}" if needs_own_line else f"{stamp} {text}"
    first, *rest = text.split("\n")
    return "\n".join([f"- {first}", *(_INDENT + line if line else "" for line in rest)])


def _stays_text(item: str) -> bool:
    """Whether it is one item, with no open fence, comment or link definition."""
    document = Document.from_text(f"{item}\n- next\n")
    if [(block.kind, block.text) for block in document.blocks] != [(Kind.ITEM, item), (Kind.ITEM, "- next")]:
        return False
    return not (document.unclosed_fences or "<!--" in document.prose or re.search(_LINK_DEFINITION, document.prose[2:]))
