"""Find the code fences that were never closed, and where the writer's code plainly stops."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memlint.document.document import Document
from memlint.document.source import Edit, after_line, line_end, line_start
from memlint.text.language import with_words

_OPENER = r"(`{3,}+|~{3,}+)[ \t]*+([^\s`]*+)"
_MARKDOWN = ("markdown", "md", "mdx", "mdc", "diff", "patch")
# In these a line may well start with a dash, or be a sentence.
_LIKE_PROSE = ("", "text", "txt", "plaintext", "yaml", "yml", "console", "log", "output", "gherkin")
_STAMPED = r"[-*] \[\d{4}-\d\d-\d\d|<{7} "
_ITEM = r"[-*] (?:\S++ ){2}|[-*] [^\x00-\x7f]|\*\*\w[^*\n]{1,80}+\*\*"
_SENTENCE = r"(?:[{capitals}][^\W\dA-Z]*+(?: [^\s=;{}]++){3,}+(?<=[.:])|[^\x00-\x7f][^\n=;{}]{3,}+(?<=[。：]))$"
_WORDS = r"(?m)\n\n(?:[A-Z][a-z]*+ \w++ \w|[^\x00-\x7f]|#{2,6} |[-*>|] |\d+\. )"
_SHORT_SNIPPET = 30


class Unclosed(NamedTuple):
    start: int  # of the fence's line
    end: int  # of all that is read as code
    closing: Edit | None  # None: it is not plain where the code stops


def find_unclosed(document: Document) -> Iterator[Unclosed]:
    """The fences that never close, and those that only the end of a later code block closes."""
    text, never_closed = document.text, set(document.unclosed_fences)
    for start, end in document.code_blocks:
        is_open = (start, end) in never_closed
        if opener := re.compile(_OPENER).match(text, start):
            fence, language = opener[1], opener[2].lower()
            following = re.compile(rf"\n{fence}\w").search(text, start, end)
            # A bare fence may be the end of a block whose start is missing, or of a Markdown sample with code in it.
            # Bare tildes may be meant as an underline.
            is_opener = bool(language) or (fence[0] == "`" and text.find(fence[:3]) == start)
            closing = None
            if (is_open or following) and is_opener and language not in _MARKDOWN:
                closing = _closing(text, start, following.start() if following else end, fence, language)
                closing = closing or (None if following else _closing_at_end(text, start, end, fence))
            if is_open or closing:
                yield Unclosed(start, end, closing)
        elif is_open:  # In a list item or a quote, which ends it.
            yield Unclosed(start, end, None)


def _closing(text: str, start: int, end: int, fence: str, language: str) -> Edit | None:
    first = after_line(text, start)
    if glued := re.compile(rf"(?m)(?<=[^\s{fence[0]}]) ?(?={fence}$)").search(text, first, end):
        # After only a quote or list marker, the fence is nested and opens a block of its own.
        is_nested = not text[line_start(text, glued.start()) : glued.start()].strip(" \t>-*+.)0123456789")
        return None if is_nested else Edit(*glued.span(), "\n")
    heading = rf"#{{1,6}} .++\n++(?:{_STAMPED}|{_ITEM}|{_SENTENCE})|#{{2,6}} .++\n?\Z"
    if language in _LIKE_PROSE:
        prose = rf"\n\n++(?=#{{2,6}} .++\n\n)|\n++(?={_STAMPED}|#{{2,6}} .++\n++{_STAMPED})"
    else:
        prose = rf"\n\n++(?={heading}|{_SENTENCE})|\n++(?={_STAMPED}|{_ITEM}|##(?:{heading}))"
    stop = re.compile(with_words(rf"(?m)(?<!\n)(?:{prose})")).search(text, first, end)
    if stop is None or not _is_whole_code(text[first : stop.start()]):
        return None
    return Edit(stop.start(), stop.start(), f"\n{fence}")


def _closing_at_end(text: str, start: int, end: int, fence: str) -> Edit | None:
    """Close a short snippet that has nothing below it."""
    code = text[line_end(text, start) : end]
    is_snippet = "\n\n" not in code and code.count("\n") <= _SHORT_SNIPPET and _is_whole_code(code)
    has_prose = re.search(with_words(rf"(?m)^(?:{_ITEM}|{_SENTENCE}|#{{2,6}} )"), code)
    return Edit(end, end, f"\n{fence}") if is_snippet and not has_prose else None


def _is_whole_code(code: str) -> bool:
    """Whether the code leaves no bracket, string or here-document open, and holds no prose and no mistyped fence."""
    is_balanced = all(code.count(left) == code.count(right) for left, right in ("{}", "[]", "()"))
    is_open = any(code.count(mark) % 2 for mark in ('"', "`", "'''")) or re.search(r"``|~~~|<<-? ?['\"]?\w", code)
    return bool(code.strip()) and is_balanced and not is_open and not re.search(_WORDS, f"\n{code}")
