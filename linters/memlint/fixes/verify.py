"""Check that a fix damages neither code nor frontmatter.

Code is what either memlint's scanner or CommonMark takes for it. Only a run that changes a note imports this.
"""

import re
import warnings
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from memlint.document.document import Document
from memlint.document.frontmatter import Frontmatter
from memlint.document.source import CodeEdit, Edit, line_end
from memlint.document.yaml_reader import readable
from memlint.store.note import overlaps
from memlint.text.code import Span, paragraph_code_spans

# Without one of these, the only code is spans within a line, on which the two readings agree.
_NEEDS_COMMONMARK = r"(?m)``|~~~|    |\t|\\`|^(?:[^`\n]*+`[^`\n]*+`)*+[^`\n]*+`"


class _Code(NamedTuple):
    start: int
    end: int
    text: str
    is_block: bool


def edits_that_change_code(before: Document, after: Document, edits: Iterable[Edit]) -> list[Edit]:
    """The edits that changed code. Code may be added or removed whole, and a `CodeEdit` may change it."""
    change = _Change(before, after, edits)
    harmful = set(change.harmful_edits(_scanned(before), _scanned(after)))
    if _needs_commonmark([before, after]):
        harmful.update(change.harmful_edits(_commonmark(before), _commonmark(after)))
    return sorted(harmful)


def code_survives_move(
    before: Mapping[str, Document], after: Mapping[str, Document], edits: Mapping[str, Sequence[Edit]], archived: str
) -> bool:
    """For a fix that moves text between files: the same code is in them afterwards, unless it is in `archived`."""
    intended = dict(before)
    for name, its_edits in edits.items():
        if on_purpose := [edit for edit in its_edits if isinstance(edit, CodeEdit)]:
            intended[name] = before[name].edited(on_purpose)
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


def frontmatter_survives(before: Document, after: Document) -> bool:
    """Whether the frontmatter still parses, keeps its data, and means the same to other YAML readers."""
    old, new = before.frontmatter, after.frontmatter
    if new is None:
        return old is None
    block = _block(after, new)
    if old is not None and _block(before, old) == block and bool(old.stacked) >= bool(new.stacked):
        return True
    gained_second_block = new.stacked is not None and not (old and old.stacked)
    if new.fault or not new.fences.closed or gained_second_block:
        return False
    # The reader puts this sign in place of control characters, and it must not reach the file.
    if "\ufffd" in block and "\ufffd" not in before.text:
        return False
    if old is None or old.fault:
        return _other_readers_agree(block, new)
    keeps_data = _keeps_data(before.text, old, after.text, new)
    return keeps_data and (_other_readers_agree(block, new) or not _other_readers_agree(_block(before, old), old))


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

    def harmful_edits(self, old: list[_Code], new: list[_Code]) -> Iterator[Edit]:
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


def _keeps_data(old_text: str, old: Frontmatter, new_text: str, new: Frontmatter) -> bool:
    """A field that is written as before has its old value, also through an alias. No value or tag disappears."""
    names = {key.casefold() for key in new.values}
    for key, value in old.values.items():
        if key not in new.values:
            if value != "" and key.casefold() not in names:
                return False
        elif new.values[key] != value and _written(old_text, old, key) == _written(new_text, new, key):
            return False
    # A comma in a value would start a new key inside `{...}`.
    added = (new.places.get((key,)) for key in new.values if key not in old.values and new.values[key] == "")
    if any(place and new_text[place.key_start - 1] != "\n" for place in added):
        return False
    # An alias that comes from a twin's block must not fall to an anchor of the same name here.
    before, after = old_text[: old.end], new_text[: new.end]
    if any(after.count(f"*{name}") > before.count(f"*{name}") for name in set(re.findall(r"\s&(\S+)", before))):
        return False
    return _tags(old) <= _tags(new)


def _written(text: str, frontmatter: Frontmatter, key: str) -> str | None:
    place = frontmatter.places.get((key,))
    return text[place.start : place.end] if place else None


def _tags(frontmatter: Frontmatter) -> Counter[str]:
    return Counter(place.tag for place in frontmatter.places.values() if place.tag)


def _has_plain_keys(value: object) -> bool:
    if isinstance(value, dict):
        return all(isinstance(key, str) and key != "<<" and _has_plain_keys(item) for key, item in value.items())
    return not isinstance(value, list) or all(map(_has_plain_keys, value))


def _block(document: Document, frontmatter: Frontmatter) -> str:
    return document.text[frontmatter.fences.inner_start : frontmatter.fences.end]


def _other_readers_agree(block: str, frontmatter: Frontmatter) -> bool:
    """ruamel.yaml stands for YAML 1.2 readers, and python-frontmatter for the scripts that people write."""
    import frontmatter as python_frontmatter
    import ruamel.yaml.constructor
    import ruamel.yaml.error
    import yaml

    fences = frontmatter.fences
    inner = readable(block[: fences.inner_end - fences.inner_start]).replace(":\t", ": ")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            strict = ruamel.yaml.YAML(typ="base", pure=True).load(inner) or {}
    except (ruamel.yaml.constructor.ConstructorError, TypeError):  # It parses, but has a key that Python cannot hold.
        return True
    except ruamel.yaml.error.YAMLError:
        return False
    if not _has_plain_keys(strict):
        return True
    if strict != frontmatter.values:
        return False
    try:
        common, _ = python_frontmatter.parse(f"---\n{inner}---\n")
    except (ValueError, yaml.constructor.ConstructorError):  # It parses, but has an impossible date or a tag.
        return True
    except yaml.YAMLError:
        return False
    return len(common) == len(frontmatter.values)
