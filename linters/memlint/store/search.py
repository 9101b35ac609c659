"""Search a store's text for words. That is far quicker than parsing it, and tells which files are worth parsing."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from memlint.document.source import decode
from memlint.errors import Unreadable
from memlint.text.language import language_of

_ASCII_FOLDING = bytes(range(256)).lower().replace(b"_", b"-").replace(b" ", b"-")
_ENTRY_BREAK = r"\n(?=[-*+] )|\n\n(?=\S)"
_LONGEST_WHOLE_STEM = 4


class Query(NamedTuple):
    """Pieces of folded text that one entry must hold, but for `spare` of them."""

    probes: tuple[str, ...]
    spare: int = 0

    def is_in(self, text: str) -> bool:
        spare = self.spare
        for probe in self.probes:
            if probe not in text:
                if not spare:
                    return False
                spare -= 1
        return True


def query_for_stems(stems: Iterable[str], spare: int = 0) -> Query:
    """The query that every text with these stems meets, however it inflects and spells them."""
    probes = [max(_fixed_parts(stem), key=len, default="") for stem in set(stems)]
    return Query(tuple(sorted(filter(None, probes), key=len, reverse=True)), spare)


def _fixed_parts(stem: str) -> list[str]:
    """The runs of characters that every spelling of the stem's words has."""
    if not stem[:1].isalpha():
        return []  # A number may be written as a word.
    language = language_of(stem)
    if stem.isalpha() and not language.is_unspaced:
        # A stem may end otherwise than its word: `tri` is from `try`, `use` from `using`, `possibl` from `possibility`.
        stem = stem[:-1] if len(stem) > _LONGEST_WHOLE_STEM else stem.rstrip("iey")
    fixed = "".join(" " if letter in language.letters_with_variants else letter for letter in stem)
    return re.findall(r"[^\W_]+", fixed)


def folded(text: str) -> str:
    """The text in lower case and without percent-encoding, with `-` for each space and `_`."""
    if "%" in text:
        from urllib.parse import unquote

        text = unquote(text)
    return unicodedata.normalize("NFC", text).lower().replace("_", "-").replace(" ", "-")


def meets_any(data: bytes, queries: list[Query], are_ascii: bool, by_entry: bool) -> bool:
    """Whether a file meets one of the queries. With `by_entry`, the probes must stand in one entry."""
    try:
        if are_ascii and b"\0" not in data and not (b"%" in data and re.search(rb"%[2-7][0-9A-Fa-f]", data)):
            whole = data.translate(_ASCII_FOLDING).decode("latin-1")  # ASCII words show in the bytes as they are.
        else:
            whole = folded(decode(data).text)
        met = [query for query in queries if query.is_in(whole)]
        if not met or not by_entry or any(len(query.probes) <= 1 for query in met):
            return bool(met)
        entries = map(folded, re.split(_ENTRY_BREAK, decode(data).text))
    except Unreadable:
        return False
    return any(query.is_in(entry) for entry in entries for query in met)
