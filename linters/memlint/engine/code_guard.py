"""No fix cuts into code, turns code into prose, or turns prose into code.

Code is what either memlint's scanner or CommonMark takes for it. Only a run that changes a note imports this.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from memlint.document.blocks import paragraph_code_spans
from memlint.document.document import Document
from memlint.document.edits import CodeEdit, Edit, Span, apply_edits, line_end
from memlint.store.note import overlaps

# Without one of these, the only code is spans within a line, on which the two readings agree.
_NEEDS_COMMONMARK = r"(?m)``|~~~|    |\t|\\`|^(?:[^`\n]*+`[^`\n]*+`)*+[^`\n]*+`"


class _Code(NamedTuple):
    start: int
    end: int
    text: str
    is_block: bool


def edits_that_change_code(before: Document, after: Document, edits: Iterable[Edit]) -> list[Edit]:
    """Those of `edits` that are to blame. Code may be added or removed whole, and a `CodeEdit` may change it."""
    change = _Change(before, after, edits)
    guilty = set(change.blamed(_scanned(before), _scanned(after)))
    if _needs_commonmark([before, after]):
        guilty.update(change.blamed(_commonmark(before), _commonmark(after)))
    return sorted(guilty)


def code_survives_move(
    before: Mapping[str, Document], after: Mapping[str, Document], edits: Mapping[str, Sequence[Edit]], archived: str
) -> bool:
    """For a fix that moves text between files: the same code is in them afterwards, unless it is in `archived`."""
    intended = dict(before)
    for name, its_edits in edits.items():
        if on_purpose := [edit for edit in its_edits if isinstance(edit, CodeEdit)]:
            intended[name] = Document(apply_edits(before[name].text, on_purpose).encode(), before[name].separator)
    is_merge = before.keys() != after.keys()
    for read in (_scanned, _commonmark) if _needs_commonmark([*before.values(), *after.values()]) else (_scanned,):
        old = {name: Counter(map(_content, read(document))) for name, document in intended.items()}
        new = {name: Counter(map(_content, read(document))) for name, document in after.items()}
        had, has = sum(old.values(), Counter()), sum(new.values(), Counter())
        if any(text not in archived for _, text in had.keys() - has.keys()):
            return False
        # A span within one line may come with new text, such as a summary.
        if any(is_block or "\n" in text for is_block, text in has - had):
            return False
        if is_merge and any(old[name] - new[name] for name in new):
            return False
    return True


def _content(code: _Code) -> tuple[bool, str]:
    return code.is_block, code.text


class _Change:
    def __init__(self, before: Document, after: Document, edits: Iterable[Edit]) -> None:
        self._before, self._after = before, after
        self._edits = sorted(edits, key=lambda edit: (edit.start, edit.end))
        self._shifts = [0, *accumulate(len(edit.text) - (edit.end - edit.start) for edit in self._edits)]
        self._replaced = [(edit.start, edit.end) for edit in self._edits]
        self._written = [
            (edit.start + shift, edit.start + shift + len(edit.text))
            for edit, shift in zip(self._edits, self._shifts, strict=False)
        ]
        self._on_purpose = [(edit.start - 1, edit.end + 1) for edit in self._edits if isinstance(edit, CodeEdit)]

    def blamed(self, old: list[_Code], new: list[_Code]) -> Iterator[Edit]:
        """For each piece of code that changed, the nearest edit in or above it."""
        unexplained = {code.start: code for code in new}
        # A repair may move the end of the frontmatter, whose lines are not Markdown.
        exempt = [(0, self._moved(self._before.body_start))]
        for code in old:
            start = self._moved(code.start)
            if overlaps(self._on_purpose, code.start, code.end):
                exempt.append((start - 1, self._moved(code.end) + 1))
            elif overlaps(self._replaced, code.start, code.end):
                # A rule that took a block for prose did not mean to remove it.
                is_known = not code.is_block or overlaps(self._before.code_blocks, code.start, code.end)
                if not (start < self._after.body_start or (is_known and _holds(self._replaced, code))):
                    yield self._last_edit(self._replaced, code)
            elif start in unexplained and _content(unexplained[start]) == _content(code):
                del unexplained[start]
            elif start >= self._after.body_start:
                yield self._last_edit(self._replaced, code)
        for code in unexplained.values():
            if not (_holds(self._written, code) or overlaps(exempt, code.start, code.start + 1)):
                first_line = code._replace(end=line_end(self._after.text, code.start))
                yield self._last_edit(self._written, first_line if code.is_block else code)

    def _moved(self, offset: int) -> int:
        return offset + self._shifts[bisect_right(self._replaced, offset, key=lambda span: span[1])]

    def _last_edit(self, spans: list[Span], code: _Code) -> Edit:
        return self._edits[max(0, bisect_left(spans, code.end, key=lambda span: span[0]) - 1)]


def _holds(spans: list[Span], code: _Code) -> bool:
    index = bisect_right(spans, code.start, key=lambda span: span[0]) - 1
    return index >= 0 and code.end <= spans[index][1]


def _needs_commonmark(documents: list[Document]) -> bool:
    bodies = (document.text[document.body_start :] for document in documents if not document.separator)
    return any(re.search(_NEEDS_COMMONMARK, body) for body in bodies)


def _scanned(document: Document) -> list[_Code]:
    found = [_Code(start, end, document.text[start:end], False) for start, end in document.code_spans]
    # A merge closes a fence that its file left open, which changes no code.
    unclosed = set(document.unclosed_fences)
    for start, end in document.code_blocks:
        text = document.text[start:end]
        if (start, end) not in unclosed:
            text = re.sub(r"\n[ \t>]*+(?:`{3,}+|~{3,}+)[ \t]*+\Z", "", text)
        found.append(_Code(start, end, text, True))
    return sorted(found)


@lru_cache(maxsize=2)  # One pass's result is the next one's start.
def _commonmark(document: Document) -> list[_Code]:
    from markdown_it import MarkdownIt

    body = document.text[document.body_start :].replace("\r", " ")
    starts = list(accumulate((len(line) + 1 for line in body.split("\n")), initial=0))
    found = []
    for token in MarkdownIt("commonmark", {"maxNesting": 100}).disable("inline").parse(body):
        if token.map and token.type in ("fence", "code_block", "inline", "html_block"):
            start = document.body_start + starts[token.map[0]]
            lines = body[starts[token.map[0]] : starts[token.map[1]]].rstrip()
            if token.type in ("fence", "code_block"):
                found.append(_Code(start, start + len(lines), f"{token.info}\n{token.content}".rstrip(), True))
            else:
                found += [_Code(start + a, start + b, lines[a:b], False) for a, b in paragraph_code_spans(lines)]
    return found
