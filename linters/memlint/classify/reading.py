"""An entry or heading as words and their tags."""

from memlint.classify.grammar import GRAMMAR
from memlint.classify.tokens import prose, tokens


class Reading:
    __slots__ = ("form", "tags", "words")

    def __init__(self, text: str, form: str) -> None:
        self.words = tokens(prose(text))
        self.tags = GRAMMAR.tags(self.words)
        self.form = form
        """`x` for a ticked box, `-` for a bullet, `1` for a step, `p` for a paragraph, `h` for a heading."""


def read_entry(text: str, stamp: str, body: str) -> Reading:
    form = "-" if text[:2] in ("- ", "* ", "+ ") else "1" if text[:1].isdigit() and text != body else "p"
    if body[:3] in ("[x]", "[X]"):
        form, body = "x", body[3:]
    return Reading(f"{stamp} {body}" if stamp else body, form)


def read_heading(line: str) -> Reading:
    return Reading(line.lstrip("# "), "h" if line.startswith("#") else "p")
