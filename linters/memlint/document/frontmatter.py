"""Find a file's frontmatter block, also when it is unclosed or stands twice, and read it."""

import re
from typing import Any, NamedTuple

from memlint import errors
from memlint.document.source import after_line, line_start
from memlint.document.yaml_reader import Fault, FieldSpan, Path, read_fields
from memlint.errors import Unreadable
from memlint.text.code import Span

# Keys that tell a frontmatter block from prose that happens to sit under a horizontal rule.
USUAL_KEYS = frozenset(
    {"title", "tags", "summary", "created", "updated", "importance", "related", "source", "source_date"}
    | {"last_accessed", "access_count", "name", "description", "type", "metadata", "modified", "date", "aliases"}
)
KEY = r"""[ \t]*+(["']?)(\w[\w.-]*+(?: [\w.-]++){0,3}+)\1[ \t]*+(?::(?!//)|：)"""
# `? key`, or a key that is quoted, bracketed, anchored, tagged or holds symbols.
ODD_KEY = r"""\?\s|(?:[&!]\S*+ ++)*+(?:"[^"]*+"|'[^']*+'|\[[^\]]*+\]|\{[^}]*+\}|\*?[^\s#`*:]++) *+:\s"""
_OPENS_LIST = r":(?: ++[&!]\S++)*+$"
_OPENER = r"(?:[ \t\ufeff]*+(?:<!--[^\n]{0,500}?-->[ \t]*+)?\n)*+\ufeff?( {0,3}-{3,}+[ \t]*+\n)"
_OPENS_BLOCK_VALUE = r": [|>]| [|>][\d+-]{0,2} *+(?:#|$)"
_CLOSER = r"(?m)^(?:-{3,}+|\.\.\.)[ \t]*+(?:\n|\Z)"


class Fences(NamedTuple):
    """Where a frontmatter block and its `---` lines are."""

    start: int  # of the opening line
    inner_start: int
    inner_end: int
    end: int  # after the closing line; `inner_end` if there is none
    indented: tuple[int, ...] = ()  # where a fence line starts with a stray indent

    @property
    def closed(self) -> bool:
        return self.end > self.inner_end


class Frontmatter(NamedTuple):
    fences: Fences
    values: dict[str, Any]  # empty if the block has a fault
    places: dict[Path, FieldSpan]
    fault: Fault | None
    stacked: Fences | None  # a second block right below

    @property
    def is_sound(self) -> bool:
        return self.fault is None and self.fences.closed and not self.fences.indented and self.stacked is None

    @property
    def end(self) -> int:
        return (self.stacked or self.fences).end

    def text(self, *path: str) -> str | None:
        """The scalar at `path`, such as `text("metadata", "type")`."""
        value = self._at(path)
        return str(value) if isinstance(value, str) and value else None

    def texts(self, *path: str) -> list[str]:
        """The scalars of the list at `path`."""
        value = self._at(path)
        return [str(item) for item in value if isinstance(item, str)] if isinstance(value, list) else []

    def _at(self, path: tuple[str, ...]) -> object:
        value: object = self.values
        for key in path:
            value = value.get(key) if isinstance(value, dict) else None
        return value


def read_frontmatter(text: str) -> Frontmatter | None:
    fences = find_fences(text)
    if fences is None:
        return None
    fields = read_fields(text[fences.inner_start : fences.inner_end], fences.inner_start)
    return Frontmatter(fences, *fields, _stacked(text, fences))


def field_lines(text: str, place: FieldSpan) -> Span:
    """The whole lines that a key and its value take."""
    return line_start(text, place.key_start), after_line(text, place.end)


def find_fences(text: str, position: int = 0) -> Fences | None:
    """The block at `position`; only blank lines and one-line comments may stand before it."""
    opener = re.compile(_OPENER).match(text, position)
    if not opener:
        return None
    guess = _guess_from_lines(text, opener)
    if position or (guess and guess.closed and not guess.indented):
        return guess
    return _as_valid_yaml(text, opener, guess is not None) or guess


def _as_valid_yaml(text: str, opener: re.Match[str], has_fields: bool) -> Fences | None:
    """Whatever its lines look like, a block that other programs read as a mapping is frontmatter."""
    closer = re.compile(_CLOSER).search(text, opener.end(), opener.end() + errors.FRONTMATTER_CHARACTERS)
    if closer is None or opener[1][0] == " ":
        return None
    inner = text[opener.end() : closer.start()]
    # A heading and then a horizontal rule, each set off by blank lines, are the body below an unclosed block.
    is_body = inner.endswith("\n\n") and re.search(r"(?m)^#+ .*\n\n", inner)
    if is_body or (inner.startswith("\n") and not has_fields):
        return None
    return Fences(opener.start(1), opener.end(), *closer.span()) if read_fields(inner).values else None


def _guess_from_lines(text: str, opener: re.Match[str]) -> Fences | None:
    lines, closer_end = _lines_before_closer(text, opener.end())
    length = _count_field_lines(lines, closer_end is not None)
    keys = [match[2] for line in lines[:length] if (match := re.match(KEY, line.lstrip("{")))]
    usual = any(key.lower() in USUAL_KEYS for key in keys)
    inner_end = min(opener.end() + sum(map(len, lines[:length])), len(text))
    if closer_end is not None and length == len(lines):
        fields_only = bool(keys) and bool(lines[0].strip()) and not any(map(_is_prose, lines))
        if not (usual or fields_only or (not lines and opener.start(1) == 0)):
            return None
    elif usual and re.match(KEY, next(line for line in lines if line.strip() and line[0] != "#")):
        closer_end = inner_end
    else:
        return None
    if inner_end - opener.end() > errors.FRONTMATTER_CHARACTERS:
        limit = f"{errors.FRONTMATTER_CHARACTERS:,} characters"
        raise Unreadable(f"the frontmatter is past the limit of {limit}", "Move its long values into the body.")
    lines_at = (opener.start(1), inner_end) if closer_end > inner_end else (opener.start(1),)
    indented = tuple(start for start in lines_at if text[start] in " \t")
    return None if indented and not usual else Fences(opener.start(1), opener.end(), inner_end, closer_end, indented)


def _lines_before_closer(text: str, position: int) -> tuple[list[str], int | None]:
    lines: list[str] = []
    give_up = position + errors.FRONTMATTER_CHARACTERS
    in_block_value = False  # where an indented `---` is text
    while position < len(text) and position <= give_up:
        line = text[position : after_line(text, position)]
        position += len(line)
        mark = line.rstrip()
        dashes = mark if in_block_value else mark.lstrip(" \t")
        if mark == "..." or (dashes.startswith("---") and not dashes.strip("-")):
            return lines, position
        in_block_value = in_block_value or bool(re.search(_OPENS_BLOCK_VALUE, line))
        lines.append(line)
    return lines, None


def _is_prose(line: str) -> bool:
    return line[0] not in " \t\n#-]}?:<\"'" and not (re.match(KEY, line) or re.match(ODD_KEY, line))


def _is_field(line: str) -> bool:
    """Whether the line has a key as people write them in frontmatter, unlike the `Note:` that starts a sentence."""
    match = re.match(KEY, line)
    return bool(match and (match[2].lower() in USUAL_KEYS or (match[2].isascii() and match[2][0].islower())))


def _is_usual(line: str) -> bool:
    match = re.match(KEY, line)
    return bool(match and match[2].lower() in USUAL_KEYS)


def _has_heading(gap: list[str]) -> bool:
    """Unlike a YAML comment, which stands right above its key, a heading has a blank line below it."""
    return not gap[-1].strip() and any(line.startswith("#") for line in gap)


def _count_field_lines(lines: list[str], closed: bool) -> int:
    """How many lines are frontmatter. Fewer than all means that the body starts before any closer."""
    # A closer right below the fields is meant as one, whatever stands between them.
    trusted = closed and bool(lines) and bool(lines[-1].strip())
    if trusted and all(map(str.strip, lines)) and not any(line.startswith("#") for line in lines):
        return len(lines)
    end, after_gap, opens_list = 0, False, False
    for number, line in enumerate(lines):
        if not line.strip() or line[0] == "#":
            after_gap = True
            continue
        if line[0] in " \t]}" or line.startswith(": ") or (opens_list and line[0] == "-"):
            belongs = not after_gap or opens_list or not any(gap[0] == "#" for gap in lines[end:number])
        else:
            belongs = _is_field(line) or (
                not after_gap and (trusted or bool(re.match(KEY, line) or (closed and re.match(ODD_KEY, line))))
            )
            if after_gap and _has_heading(lines[end:number]):
                belongs = _is_field(line) if trusted else _is_usual(line)
            if trusted and not belongs and (re.match(KEY, line) or re.match(ODD_KEY, line)):
                belongs = not any(map(_is_prose, lines[number : number + 200]))
            opens_list = bool(re.search(_OPENS_LIST, line.partition(" #")[0].rstrip()))
        if not belongs:
            return end
        end, after_gap = number + 1, False
    only_blank = not any(map(str.strip, lines[end:]))
    return len(lines) if trusted or (closed and only_blank) else end


def _stacked(text: str, first: Fences) -> Fences | None:
    second = find_fences(text, first.end) if first.closed else None
    if second is None or not second.closed or second.indented:
        return None
    keys = (re.match(KEY, line) for line in text[second.inner_start : second.inner_end].split("\n"))
    return second if any(key and key[2] in USUAL_KEYS for key in keys) else None
