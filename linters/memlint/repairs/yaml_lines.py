"""A frontmatter block as editable lines, for the repairs of a block that no parser can read."""

import re
from typing import NamedTuple

from memlint.document.edits import Edit
from memlint.document.fences import KEY, ODD_KEY, Fences
from memlint.document.frontmatter import read_fields


class Flaw(NamedTuple):
    offset: int
    message: str


class Line:
    """`text` is what the line is to become, with its line end; empty if it goes."""

    def __init__(self, offset: int, text: str) -> None:
        self.offset = offset
        self.original = self.text = text

    @property
    def indent(self) -> str:
        return self.text[: len(self.text) - len(self.text.lstrip(" \t\u00a0\u3000"))]

    @property
    def key(self) -> str | None:
        match = KEY.match(self.text, len(self.indent))
        return match[2] if match else None

    @property
    def value_start(self) -> int:
        """After `key: ` or `- `."""
        match = KEY.match(self.text, len(self.indent)) or re.match(r"\s*- ", self.text)
        end = match.end() if match else 0
        return len(self.text) - len(self.text[end:].lstrip(" \t"))

    @property
    def value(self) -> str:
        return self.text[self.value_start :].strip()

    @property
    def is_filler(self) -> bool:
        return not self.text.strip() or self.text.lstrip().startswith("#")

    def reindent(self, indent: str) -> None:
        self.text = indent + self.text[len(self.indent) :]


def lines_of(text: str, fences: Fences) -> list[Line]:
    inner = text[fences.inner_start : fences.inner_end]
    return [Line(fences.inner_start + match.start(), match[0]) for match in re.finditer(r".+\n?|\n", inner)]


def joined(lines: list[Line]) -> str:
    return "".join(line.text for line in lines)


def line_edits(lines: list[Line]) -> list[Edit]:
    """Line ends stay out of the edits, so that they keep their bytes."""
    edits = []
    for line in lines:
        if line.text != line.original:
            same_end = int(line.text.endswith("\n") and line.original.endswith("\n"))
            edits.append(
                Edit(line.offset, line.offset + len(line.original) - same_end, line.text[: len(line.text) - same_end])
            )
    return edits


def top_level_fields(lines: list[Line]) -> list[list[Line]]:
    """Each key at the margin, with the lines that belong to it."""
    fields: list[list[Line]] = []
    for line in lines:
        if not line.indent and (line.key or ODD_KEY.match(line.text)):
            fields.append([line])
        elif fields and line.text.strip() and line.text[0] != "#":
            fields[-1].append(line)
    return fields


def anchors_in(lines: list[Line]) -> set[str]:
    return set(re.findall(r"(?<![^\s\[{,])&([^\s\[\]{},]+)", joined(lines)))


def is_valid(text: str, anchors: set[str]) -> bool:
    """Whether some fields are YAML on their own, given the anchors that the rest of their block sets."""
    used = [f"&{name} x" for name in re.findall(r"\*([^\s\[\]{},]+)", text) if name in anchors]
    return read_fields(f"(anchors): [{', '.join(used)}]\n{text}" if used else text).fault is None


def valid_lines(lines: list[Line]) -> set[Line]:
    """Those of the fields that are YAML on their own. A fault elsewhere in the block is no reason to change them."""
    anchors = anchors_in(lines)
    return {line for field in top_level_fields(lines) if is_valid(joined(field), anchors) for line in field}
